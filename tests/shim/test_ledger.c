/* The ledger against a model that keeps a plain list of references for every handle. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "random.h"
#include "shim/core/ledger.h"

#include <cmocka.h>

enum {
    SITES = 16,
    MOST_REFERENCES = 6,
    SURELY_REMEMBERED = 4096,
};

struct tw_site {
    char unused;
};

struct model {
    struct {
        struct tw_site *site;
        bool committed;
    } references[MOST_REFERENCES];
    unsigned count, library;
    bool permanent;
    struct tw_site *last_site, *freed_at;
};

static struct tw_site sites[SITES];

static void push(struct model *model, struct tw_site *site)
{
    if (!site) {
        model->library++;
        return;
    }
    model->references[model->count].site = site;
    model->references[model->count++].committed = false;
}

static void check_commit(struct tw_ledger *ledger, uintptr_t handle, struct model *model)
{
    struct tw_site *expected = NULL;
    if (model->count && !model->references[model->count - 1].committed) {
        model->references[model->count - 1].committed = true;
        expected = model->references[model->count - 1].site;
    }
    assert_ptr_equal(tw_ledger_commit(ledger, handle), expected);
}

static void check_stale_release(struct tw_release release, const struct model *model, bool crowded)
{
    if (model->permanent) {
        assert_int_equal(release.outcome, TW_RELEASE_PERMANENT);
    } else if (!model->last_site || (crowded && release.outcome == TW_RELEASE_UNKNOWN)) {
        assert_int_equal(release.outcome, TW_RELEASE_UNKNOWN);
    } else {
        assert_int_equal(release.outcome, TW_RELEASE_REPEATED);
        assert_ptr_equal(release.site, model->last_site);
        assert_ptr_equal(release.freed_at, model->freed_at);
    }
}

static void check_release(struct tw_ledger *ledger, uintptr_t handle, struct model *model,
                          struct tw_site *at, bool fails, bool crowded)
{
    struct tw_release release = tw_ledger_release(ledger, handle, at);
    if (model->count && (at || !model->library)) {
        assert_int_equal(release.outcome, TW_RELEASED);
        assert_ptr_equal(release.site, model->references[model->count - 1].site);
        assert_int_equal(release.committed, model->references[model->count - 1].committed);
        model->last_site = release.site;
        model->freed_at = at;
        model->count -= !fails;
    } else if (model->library) {
        assert_int_equal(release.outcome, TW_RELEASED_LIBRARY_REFERENCE);
        model->library -= !fails;
    } else {
        check_stale_release(release, model, crowded);
    }
    if (fails)
        assert_true(tw_ledger_restore(ledger, handle, release));
}

static void take_step(struct tw_ledger *ledger, uintptr_t handle, struct model *model,
                      uint64_t *seed, bool crowded)
{
    struct tw_site *site = random_below(seed, 5) ? &sites[random_below(seed, SITES)] : NULL;
    unsigned action = random_below(seed, 100);
    if (action < 15) {
        assert_true(tw_ledger_create(ledger, handle, site));
        *model = (struct model){0};
        push(model, site);
    } else if (action < 35 && model->count < MOST_REFERENCES && !model->permanent) {
        assert_true(tw_ledger_retain(ledger, handle, site));
        push(model, site);
    } else if (action < 45) {
        check_commit(ledger, handle, model);
    } else if (action < 48) {
        tw_ledger_disown(ledger, handle);
        model->library -= model->library > 0;
    } else if (action == 48) {
        assert_true(tw_ledger_make_permanent(ledger, handle));
        *model = (struct model){.permanent = true};
    } else {
        check_release(ledger, handle, model, site, action >= 95, crowded);
    }
    assert_ptr_equal(tw_ledger_site(ledger, handle),
                     model->count ? model->references[model->count - 1].site : NULL);
}

static void compare(uint64_t seed, uint32_t handles, uintptr_t first, uintptr_t stride)
{
    struct tw_ledger ledger = {0};
    struct model *models = calloc(handles, sizeof *models);
    assert_non_null(models);
    for (uint32_t step = 0, which = 0; step < 400000; step++) {
        which = random_below(&seed, 3) ? random_below(&seed, handles) : which;
        take_step(&ledger, first + which * stride, &models[which], &seed,
                  handles > SURELY_REMEMBERED);
    }
    free(models);
}

static void agrees_with_the_model(void **state)
{
    (void)state;
    for (uint64_t seed = 1; seed <= 3; seed++) {
        compare(seed, 3, 0x8c000005, 1);
        compare(seed, 3000, 0x8c000005, 1);
        compare(seed, 40000, 0xcc000000, 1);
        compare(seed, 40000, 0x55550000a010, 528);
        compare(seed, 3000, 0x7f0000000000, 1 << 20);
    }
}

static void memory_follows_live_handles_and_not_calls(void **state)
{
    struct tw_ledger ledger = {0};
    (void)state;
    for (uintptr_t handle = 16; handle < 16 * 1000000; handle += 16) {
        assert_true(tw_ledger_create(&ledger, handle, sites));
        assert_true(tw_ledger_retain(&ledger, handle, sites));
        assert_int_equal(tw_ledger_release(&ledger, handle, sites).outcome, TW_RELEASED);
        assert_int_equal(tw_ledger_release(&ledger, handle, sites).outcome, TW_RELEASED);
    }
    assert_in_range(ledger.used, SURELY_REMEMBERED, 2 * SURELY_REMEMBERED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_the_model),
        cmocka_unit_test(memory_follows_live_handles_and_not_calls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
