/* A rank with more call paths and findings than the limits allow, and one that is interrupted. */
#include <setjmp.h>
#include <stdarg.h>
#include <unistd.h>

#include "shim/core/findings.h"
#include "shim/core/sites.h"
#include "shim/hello.h"
#include "shim/rank.h"

#include <cmocka.h>

static struct tw_site *add(uint64_t key, enum tw_call call)
{
    const struct tw_wire_frame frame = {.module = TW_WIRE_NONE, .offset = key};
    return tw_site_add(key, &(struct tw_site_description){
                                .call = call, .example = "", .frames = &frame, .depth = 1});
}

static unsigned count_sites(uint16_t flags)
{
    unsigned count = 0;
    for (size_t at = 0; at < tw_journal.used;) {
        const struct tw_wire_site *site = (const struct tw_wire_site *)(tw_journal.bytes + at);
        count += site->header.type == TW_WIRE_SITE && site->flags == (flags | TW_SITE_SIZED);
        at += site->header.length;
    }
    return count;
}

static void past_the_limit_each_call_has_one_overflow_site(void **state)
{
    const uint64_t most = TW_WIRE_MAX_SITES - TW_CALL_COUNT;
    (void)state;
    for (uint64_t key = 0; key < most; key++)
        assert_int_equal(add(key, TW_CALL_Type_vector)->id, key);
    assert_int_equal(tw_journal.process->gaps, 0);
    for (uint64_t key = most; key < most + 1000; key++)
        assert_in_range(add(key, key % TW_CALL_COUNT)->id, most, TW_WIRE_MAX_SITES - 1);
    assert_int_equal(add(7, TW_CALL_Type_vector)->id, 7);
    assert_int_equal(count_sites(0), most);
    assert_int_equal(count_sites(TW_SITE_OVERFLOW), TW_CALL_COUNT);
    assert_int_equal(tw_journal.process->gaps, TW_GAP_SITE_LIMIT);
}

static void past_the_limit_only_known_findings_are_counted(void **state)
{
    struct tw_misuse misuse = {.type = TW_FINDING_INVALID_FREE, .detail = "already freed"};
    (void)state;
    for (uint64_t key = 0; key <= TW_WIRE_MAX_FINDINGS; key++) {
        assert_false(tw_journal.process->gaps & TW_GAP_FINDING_LIMIT);
        misuse.site = add(key, TW_CALL_Type_free);
        assert_int_equal(tw_finding_add(&misuse) != NULL, key < TW_WIRE_MAX_FINDINGS);
    }
    assert_true(tw_journal.process->gaps & TW_GAP_FINDING_LIMIT);
    misuse.site = add(0, TW_CALL_Type_free);
    assert_non_null(tw_finding_add(&misuse));
}

/* What a signal handler meets if it interrupts the shim, and then finalizes and exits. */
static void a_thread_never_waits_for_a_lock_that_it_holds(void **state)
{
    (void)state;
    alarm(60);
    tw_rank_mode = TW_RANK_COUNTING;
    tw_lock();
    assert_false(tw_rank_is_counting());
    tw_rank_finalized();
    tw_rank_last_words();
    tw_unlock();
    assert_true(tw_rank_is_counting());
    assert_int_equal(tw_journal.process->phase, TW_PHASE_FINALIZED);
    tw_rank_mode = TW_RANK_OFF;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(past_the_limit_each_call_has_one_overflow_site),
        cmocka_unit_test(past_the_limit_only_known_findings_are_counted),
        cmocka_unit_test(a_thread_never_waits_for_a_lock_that_it_holds),
    };
    if (tw_journal_open() != 0)
        return 1;
    tw_hello_publish("");
    return cmocka_run_group_tests(tests, NULL, NULL);
}
