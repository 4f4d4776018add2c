/* The sites' bytes against a model in which a type lives while anything holds it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include "random.h"
#include "shim/core/counters.h"
#include "shim/core/sizes.h"

#include <cmocka.h>

enum {
    SITES = 4,
    TYPES = 16, /* so that none has more outer types than are linked */
    MOST_INNERS = 3,
    UNIT = TW_WIRE_SIZE_UNIT,
};

static struct tw_ledger *const ledger = &tw_ledgers[TW_KIND_DATATYPE];
static struct tw_wire_total totals[SITES];
static struct tw_site sites[SITES];

/* A type's handle is its index. */
static struct type {
    struct tw_site *site; /* NULL unless the program holds it */
    unsigned holders, units, inners[MOST_INNERS];
} types[1 + TYPES];

static int set_up(void **state)
{
    (void)state;
    for (int i = 0; i < SITES; i++)
        sites[i].total = &totals[i];
    return 0;
}

static void create(uintptr_t handle, struct tw_site *site, uint64_t bytes, const unsigned *inners,
                   size_t count)
{
    struct tw_size size = {.site = site, .bytes = bytes};
    assert_true(tw_ledger_create(ledger, handle, site));
    for (size_t i = 0; i < count; i++)
        tw_size_add_inner(&size, inners[i]);
    tw_size_assign(&size, handle);
}

static void release(uintptr_t handle, bool fails)
{
    struct tw_release released = tw_ledger_release(ledger, handle, sites);
    assert_int_equal(released.outcome, TW_RELEASED);
    if (fails)
        assert_true(tw_ledger_restore(ledger, handle, released));
    else
        tw_size_drop(released.site, released.size);
}

static void let_go(struct type *type)
{
    bool is_gone = --type->holders == 0;
    for (int i = 0; is_gone && i < MOST_INNERS; i++)
        if (type->inners[i])
            let_go(&types[type->inners[i]]);
}

static void take_step(uint64_t *seed)
{
    unsigned handle = 1 + random_below(seed, TYPES);
    struct type *type = &types[handle];
    if (type->site) {
        bool fails = random_below(seed, 10) == 0;
        release(handle, fails);
        if (!fails) {
            type->site = NULL;
            let_go(type);
        }
    } else if (!type->holders) {
        *type = (struct type){
            &sites[random_below(seed, SITES)], 1, 16 + random_below(seed, 100000), {0}};
        for (int i = 0; i < MOST_INNERS; i++) {
            unsigned inner = 1 + random_below(seed, TYPES);
            if (inner != handle && types[inner].site)
                types[type->inners[i] = inner].holders++;
        }
        create(handle, type->site, (uint64_t)type->units * UNIT, type->inners, MOST_INNERS);
    }
}

static void every_large_type_counts_once_and_at_a_site_that_holds_something(void **state)
{
    uint64_t seed = 1;
    (void)state;
    for (int step = 0; step < 300000; step++) {
        uint64_t alive = 0, counted = 0, own[SITES] = {0};
        take_step(&seed);
        for (const struct type *type = types; type <= types + TYPES; type++) {
            alive += type->holders ? type->units : 0;
            if (type->site)
                own[type->site - sites] += type->units;
        }
        for (int i = 0; i < SITES; i++) {
            assert_in_range(totals[i].extra_units, own[i], own[i] ? alive : 0);
            counted += totals[i].extra_units;
        }
        assert_int_equal(counted, alive);
    }
    for (unsigned handle = 1; handle <= TYPES; handle++)
        if (types[handle].site)
            release(handle, false);
}

static void a_small_type_counts_in_its_first_outer_type_alone(void **state)
{
    (void)state;
    create(1, &sites[0], 3 * UNIT, NULL, 0);
    create(2, &sites[1], 0, (unsigned[]){1, 1}, 2);
    create(3, &sites[2], 0, (unsigned[]){1}, 1);
    release(1, false);
    assert_int_equal(totals[0].extra_units, 0);
    assert_int_equal(totals[1].extra_units, 3);
    assert_int_equal(totals[2].extra_units, 0);
    release(2, false);
    release(3, false);
    assert_int_equal(totals[1].extra_units, 0);
}

static void a_long_chain_passes_its_bytes_up_and_ends_with_its_last_type(void **state)
{
    const unsigned length = 200000;
    (void)state;
    create(1, &sites[0], 100 * UNIT, NULL, 0);
    for (unsigned handle = 1; handle < length; handle++) {
        create(handle + 1, &sites[1], UNIT, &handle, 1);
        release(handle, false);
    }
    assert_int_equal(totals[0].extra_units, 0);
    assert_int_equal(totals[1].extra_units, 100 + length - 1);
    release(length, false);
    assert_int_equal(totals[1].extra_units, 0);
}

static void a_total_saturates_and_is_right_again_afterwards(void **state)
{
    (void)state;
    create(1, sites, UINT64_C(1) << 62, NULL, 0);
    create(2, sites, 7 * UNIT, NULL, 0);
    assert_int_equal(totals[0].extra_units, UINT32_MAX);
    release(1, false);
    assert_int_equal(totals[0].extra_units, 7);
    release(2, false);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_large_type_counts_once_and_at_a_site_that_holds_something),
        cmocka_unit_test(a_small_type_counts_in_its_first_outer_type_alone),
        cmocka_unit_test(a_long_chain_passes_its_bytes_up_and_ends_with_its_last_type),
        cmocka_unit_test(a_total_saturates_and_is_right_again_afterwards),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
