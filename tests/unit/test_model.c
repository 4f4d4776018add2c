/* History on a virtual clock, and sets of ranks. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdbool.h>
#include <stdlib.h>

#include "document/restore.h"
#include "model/history.h"
#include "model/ranges.h"
#include "model/site.h"

enum {
    DENSITY = 64,
    MONTH = 30 * 86400,
};

static void add_live(struct tw_history *history, double time, int64_t live)
{
    tw_history_add(history, &(struct tw_sample){time, {.created = live}, live, live, 0});
}

static void a_month_fits_and_gets_coarser_with_age_but_keeps_its_extremes(void **state)
{
    (void)state;
    const int spike = 100003, dip = 700001;
    struct tw_history history = {.density = DENSITY};
    for (int second = 1; second <= MONTH; second++)
        add_live(&history, second, second == spike ? INT32_MAX : second == dip ? 0 : second);
    assert_in_range(history.capacity, 1, 16 * DENSITY);
    assert_true(history.samples[0].time == 1 && history.samples[history.count - 1].time == MONTH);
    for (size_t i = 1; i < history.count; i++) {
        const struct tw_sample *sample = &history.samples[i];
        double gap = sample->time - sample[-1].time, age = MONTH - sample[-1].time;
        assert_true(gap >= 1 && gap <= 1 + 5 * age / DENSITY);
        assert_int_equal(sample->high == INT32_MAX,
                         sample[-1].time < spike && spike <= sample->time);
        assert_int_equal(sample->low == 0, sample[-1].time < dip && dip <= sample->time);
    }
    assert_in_range(tw_history_live_at(&history, 2000000), 2000000 - 1, 2000000);
    tw_history_clear(&history);
}

static void history_stays_bounded_and_in_order_whatever_the_clock_does(void **state)
{
    (void)state;
    struct tw_history history = {.density = 8};
    double far = 1;
    for (int i = 0; i < 3000; i++) {
        far *= 1.2;
        add_live(&history, i < 1000 ? far : i < 2000 ? 5 : -i, i);
        assert_in_range(history.count, 1, 16 * 8);
    }
    for (size_t i = 1; i < history.count; i++)
        assert_true(history.samples[i - 1].time <= history.samples[i].time);
    assert_int_equal(history.samples[history.count - 1].counts.created, 2999);
    tw_history_clear(&history);
}

static void the_live_count_is_interpolated_between_samples_and_level_beyond(void **state)
{
    (void)state;
    struct tw_history history = {.density = DENSITY};
    assert_int_equal(tw_history_live_at(&history, 5), 0);
    add_live(&history, 10, 100);
    add_live(&history, 20, 300);
    assert_null(tw_history_at(&history, 9));
    assert_int_equal(tw_history_live_at(&history, 0), 100);
    assert_int_equal(tw_history_live_at(&history, 15), 200);
    assert_int_equal(tw_history_live_at(&history, 99), 300);
    tw_history_clear(&history);
}

/* Clears the set. */
static void assert_ranges(struct tw_ranges ranges, const char *expected)
{
    char *text = tw_ranges_format(&ranges);
    assert_string_equal(text, expected);
    free(text);
    tw_ranges_clear(&ranges);
}

static struct tw_ranges parse(const char *text)
{
    struct tw_ranges ranges = {0};
    tw_ranges_add_text(&ranges, text);
    return ranges;
}

static void ranges_are_read_as_far_as_they_make_sense(void **state)
{
    (void)state;
    assert_ranges(parse("8,0-2,3,10-11"), "0-3,8,10-11");
    assert_ranges(parse("2147483647,0,2147483646"), "0,2147483646-2147483647");
    assert_ranges(parse("1,5-2,9"), "1");
    assert_ranges(parse("1,99999999999999999999,3"), "1");
    assert_ranges(parse("-1"), "");
    assert_ranges(parse(NULL), "");
}

static void ranges_agree_with_a_plain_table(void **state)
{
    (void)state;
    enum {
        RANKS = 64
    };
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        struct tw_ranges ranges = {0}, absent = {0};
        bool table[RANKS + 4] = {0};
        int64_t size = 0;
        for (int i = rand_r(&seed) % 40; i > 0; i--) {
            int first = rand_r(&seed) % RANKS, last = first + rand_r(&seed) % 4;
            tw_ranges_add(&ranges, first, last);
            for (int rank = first; rank <= last; rank++) {
                size += !table[rank];
                table[rank] = true;
            }
        }
        for (size_t i = 0; i < ranges.count; i++) {
            struct tw_range range = ranges.items[i];
            assert_true(table[range.first] && table[range.last] && !table[range.last + 1]);
            size -= range.last - range.first + 1;
        }
        assert_int_equal(size, 0);
        for (int rank = 0; rank < RANKS; rank++)
            tw_ranges_add(&absent, table[rank] ? -1 : rank, rank);
        char *expected = tw_ranges_format(&absent);
        assert_ranges(tw_ranges_missing(&ranges, RANKS), expected);
        free(expected);
        tw_ranges_clear(&absent);
        tw_ranges_clear(&ranges);
    }
}

static void sites_that_fall_into_one_at_a_restart_add_up(void **state)
{
    (void)state;
    struct tw_job *job = tw_job_create("j", 0, "u", "h", 1);
    json_object *stored =
        json_tokener_parse("{'sites': [{'call': 'MPI_Type_dup', 'calls': 5, 'counts': {'created': "
                           "5}, 'stack': [{'function': 'a'}]},"
                           "{'call': 'MPI_Type_dup', 'calls': 7, 'counts': {'created': 7}, "
                           "'stack': [{'function': 'b'}]}]}");
    job->allowance = &(struct tw_allowance){.bytes = 2, .most_bytes = 1};
    tw_job_restore(job, stored);
    const struct tw_site *overflow = job->sites.items[0];
    assert_true(job->sites.count == 1 && overflow->overflow);
    assert_int_equal(overflow->usage.counts.created, 12);
    assert_int_equal(overflow->usage.calls, 12);
    json_object_put(stored);
    tw_job_destroy(job);
}

static void outages_past_the_limit_are_joined_and_none_is_forgotten(void **state)
{
    (void)state;
    struct tw_outages outages = {0};
    for (int second = 1; second < 10000; second++)
        if (second % 100 < 85)
            tw_outages_measure(&outages, second);
    assert_int_equal(outages.count, TW_MAX_OUTAGES);
    for (int missed = 90; missed < 9900; missed += 100) {
        size_t covers = 0;
        for (size_t i = 0; i < outages.count; i++)
            covers += outages.items[i].from < missed && missed < outages.items[i].to;
        assert_int_equal(covers, 1);
    }
    assert_true(outages.items[0].from == 84);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_that_fall_into_one_at_a_restart_add_up),
        cmocka_unit_test(a_month_fits_and_gets_coarser_with_age_but_keeps_its_extremes),
        cmocka_unit_test(outages_past_the_limit_are_joined_and_none_is_forgotten),
        cmocka_unit_test(history_stays_bounded_and_in_order_whatever_the_clock_does),
        cmocka_unit_test(the_live_count_is_interpolated_between_samples_and_level_beyond),
        cmocka_unit_test(ranges_are_read_as_far_as_they_make_sense),
        cmocka_unit_test(ranges_agree_with_a_plain_table),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
