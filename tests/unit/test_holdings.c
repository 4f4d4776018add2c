/* What a stored job can tell about one rank's sites, against what the rank really held. */
#include "curves.h"
#include "document/holding_rows.h"
#include "document/vocabulary.h"

enum {
    RANKS = 24,
    SITES = 20
};

static int64_t held[RANKS][SITES];

/* Each rank has two tallies at site 0, as in an unrolled loop. */
static void play_job(struct virtual_job *run, int ranks, int64_t (*count)(int rank, int site))
{
    start_job(run, ranks, SITES);
    for (int rank = 0; rank < ranks; rank++) {
        tw_tally_place(tw_rank_add_tally(run->job->ranks.items[rank], TW_CALL_Type_vector),
                       site_at(run, 0));
        for (int site = 0; site < SITES; site++)
            set_live(run, rank, site, held[rank][site] = count(rank, site));
        set_live(run, rank, SITES, 3);
        held[rank][0] += 3;
    }
    tick(run, 1);
}

/* Returns how many counts the document could only bound. */
static int check_ranks(struct virtual_job *run, int ranks, bool from_tallies)
{
    json_object *job = document_of(run);
    int unknown = 0;
    for (int rank = 0; rank < ranks; rank++) {
        json_object *own = from_tallies ? tw_rank_counts_by_site(run->job, rank) : NULL;
        json_object *page = tw_json_object();
        tw_json_set(page, "sites", tw_sites_of_rank(job, rank, own));
        for (int site = 0; site < SITES; site++) {
            const json_object *row = tw_block_site(page, site_at(run, site)->id);
            assert_int_equal(row != NULL, held[rank][site] > 0);
            assert_true(tw_json_int(row, "live_at_most") >= held[rank][site]);
            if (tw_json_get(tw_json_get(row, "counts"), "live"))
                assert_int_equal(tw_json_count(row, "live"), held[rank][site]);
            else
                unknown += row != NULL;
        }
        json_object_put(page);
        json_object_put(own);
    }
    json_object_put(job);
    return unknown;
}

static int64_t at_random(int rank, int site)
{
    (void)rank, (void)site;
    return (int64_t)fmax(0, between(-10, 30));
}

static int64_t alike_but_for_one(int rank, int site)
{
    return rank == 17 && site == 5 ? 900 : 20 + site;
}

static void a_count_is_right_or_not_given(void **state)
{
    (void)state;
    for (int seed = 0; seed < seeds; seed++) {
        struct virtual_job run;
        seed_generator(seed);
        play_job(&run, RANKS, at_random);
        assert_int_equal(check_ranks(&run, RANKS, true), 0);
        int unknown = check_ranks(&run, RANKS, false);
        assert_in_range(unknown, 1, RANKS * SITES / 2);
        for (int rank = 0; rank < RANKS; rank += 2)
            end_rank(&run, rank);
        restart_after(&run, 1);
        assert_int_equal(check_ranks(&run, RANKS, false), unknown);
        for (int rank = 1; rank < RANKS; rank += 2)
            end_rank(&run, rank);
        assert_int_equal(check_ranks(&run, RANKS, true), unknown);
        clear_job(&run);
    }
}

static void all_is_known_of_few_ranks_and_of_ranks_that_are_alike(void **state)
{
    (void)state;
    struct virtual_job run;
    seed_generator(0);
    play_job(&run, TW_TOP_COUNT, at_random);
    assert_int_equal(check_ranks(&run, TW_TOP_COUNT, false), 0);
    clear_job(&run);
    play_job(&run, RANKS, alike_but_for_one);
    assert_int_equal(check_ranks(&run, RANKS, false), 0);
    json_object *job = document_of(&run);
    json_object *top = tw_json_get(tw_block_site(job, site_at(&run, 5)->id), "top_ranks");
    assert_int_equal(tw_json_length(top), TW_TOP_COUNT);
    assert_string_equal(tw_json_dump(tw_json_at(top, 0)),
                        "{\"rank\":17,\"host\":\"n1\",\"live\":900}");
    assert_string_equal(tw_json_dump(tw_json_at(top, 1)),
                        "{\"rank\":0,\"host\":\"n1\",\"live\":25}");
    json_object_put(job);
    clear_job(&run);
}

static void a_small_leak_leads_its_ranks_sites(void **state)
{
    (void)state;
    struct virtual_job run;
    play_job(&run, 2, alike_but_for_one);
    for (int site = 1; site < SITES; site++)
        set_live(&run, 1, site, 5000);
    for (int second = 1; second <= 40; second++) {
        set_live(&run, 1, 0, 20 + 10 * (int64_t)second);
        tick(&run, 1);
    }
    json_object *job = document_of(&run), *rows = tw_sites_of_rank(job, 0, NULL);
    struct tw_json_member first = {
        .object = tw_json_get(tw_json_at(tw_json_get(job, "ranks"), 1), "top_sites")};
    assert_true(tw_json_next(&first));
    assert_string_equal(first.key, site_at(&run, 0)->id);
    assert_int_equal(json_object_get_int64(first.value), 423);
    for (size_t i = 0; i < SITES; i++)
        assert_false(tw_json_bool(tw_json_at(rows, i), "growing"));
    assert_string_equal(tw_json_text(tw_json_at(tw_json_get(job, "hosts"), 0), "verdict"),
                        "growing");
    json_object_put(rows);
    json_object_put(job);
    clear_job(&run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_count_is_right_or_not_given),
        cmocka_unit_test(all_is_known_of_few_ranks_and_of_ranks_that_are_alike),
        cmocka_unit_test(a_small_leak_leads_its_ranks_sites),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
