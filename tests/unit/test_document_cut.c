#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "document/document.h"
#include "merge/summary.h"
#include "model/rank.h"
#include "model/site.h"

enum {
    ROWS = 300
};

/* Each rank has a site of its own, with fewer live than the one before. */
static struct tw_job *make_job(int first_growing, int first_large)
{
    struct tw_job *job = tw_job_create("j", 0, "u", "h", 1);
    enum tw_call call = tw_call_find("MPI_Type_vector");
    for (int i = 0; i < ROWS; i++) {
        struct tw_stack stack = {0};
        tw_stack_push(&stack, &(struct tw_frame){.function = "f", .file = "f.c", .line = i + 1});
        struct tw_site *site = tw_site_obtain(job, call, &stack);
        struct tw_rank *rank = tw_rank_add(job, i + 1, 1, 1, 1);
        struct tw_tally *tally = tw_rank_add_tally(rank, call);
        tw_tally_place(tally, site);
        tw_tally_set(tally,
                     (struct tw_usage){.counts.created = ROWS - i,
                                       .bytes = i >= first_large ? TW_MANY_BYTES + i : 0},
                     0, 0);
        tw_rank_close_batch(rank);
        rank->number = i;
        rank->figures[TW_KIND_DATATYPE].trend.growing = site->trend.growing = i >= first_growing;
    }
    return job;
}

static void assert_cut(int first_growing, int first_large, size_t sites, size_t ranks, int last)
{
    struct tw_job *job = make_job(first_growing, first_large);
    json_object *documents[] = {tw_document_build(job, TW_EXTENT_CUT, NULL, 2),
                                tw_document_build(job, TW_EXTENT_WHOLE, NULL, 2)};
    json_object *whole = documents[1];
    documents[1] = tw_summary(whole, TW_EXTENT_CUT);
    json_object_put(whole);
    for (size_t i = 0; i < 2; i++) {
        json_object *site_rows = tw_json_get(documents[i], "sites");
        json_object *rank_rows = tw_json_get(documents[i], "ranks");
        assert_int_equal(tw_json_length(site_rows), sites);
        assert_int_equal(tw_json_length(rank_rows), ranks);
        assert_int_equal(tw_json_count(tw_json_at(site_rows, sites - 1), "live"), ROWS - last);
        assert_int_equal(tw_json_int(tw_json_at(rank_rows, ranks - 1), "rank"), last);
        assert_int_equal(tw_json_int(tw_json_get(documents[i], "cut"), "sites"), ROWS);
        json_object_put(documents[i]);
    }
    tw_job_destroy(job);
}

static void a_small_leak_on_a_high_rank_survives_the_cut(void **state)
{
    (void)state;
    assert_cut(ROWS - 1, ROWS, 101, 257, ROWS - 1);
}

static void a_few_large_handles_survive_the_cut(void **state)
{
    (void)state;
    assert_cut(ROWS, ROWS - 3, 103, 259, ROWS - 1);
}

static void the_cut_stays_bounded_however_much_grows(void **state)
{
    (void)state;
    assert_cut(260, ROWS, 120, 276, 279);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_leak_on_a_high_rank_survives_the_cut),
        cmocka_unit_test(a_few_large_handles_survive_the_cut),
        cmocka_unit_test(the_cut_stays_bounded_however_much_grows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
