/* The final judgement in words, and the launches that a site or a finding is blamed on. */
#include "text_jobs.h"

static void hoard(json_object *job, const char *function, int peak)
{
    with(add_site_of(job, TW_KIND_DATATYPE, function, peak, peak),
         "'growing': true, 'growth_per_minute': %d, 'judged': 'hoard'", peak);
    with(of_today(job), "'verdict': 'growing'");
}

static void (*const text_views[])(FILE *, json_object *) = {write_closing, tw_text_write_status,
                                                            tw_text_write_report};

static void a_hoard_is_shown_though_nothing_is_live(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    hoard(job, "gather", 4000);
    for (size_t i = 0; i < 3; i++) {
        const char *entry = strstr(render(text_views[i], json_object_get(job)),
                                   "  0 datatypes   MPI_Make   rank 0, +4,000/min, held up to "
                                   "4,000 on one rank, freed only at exit\n    gather ");
        assert_non_null(entry);
        assert_null(strstr(text, "all freed"));
    }
    for (int i = 0; i < 7; i++)
        hoard(job, (char[]){'a' + i, 0}, 100);
    assert_contains(render(write_closing, job),
                    "\n  and 2 other sites whose handles were freed only at exit\n");
}

static void a_site_that_was_too_short_is_never_called_kept(void **state)
{
    (void)state;
    json_object *job = leaking_job();
    with(add_site(of_today(job), "brief", 4, 0), "'peak': 1, 'judged': 'too_short'");
    for (size_t i = 0; i < 3; i++)
        assert_contains(render(text_views[i], json_object_get(job)),
                        " 4 datatypes   MPI_Type_vector   ranks 0-3, none freed, too short to "
                        "tell if it leaks\n");
    assert_contains(render(write_closing, job), "and 12 datatypes that were made once and kept\n");
}

/* All of its 300 tests keep a few at one site, where the last but two and the last leak. */
static json_object *large_suite(void)
{
    json_object *job = job_of(1);
    leak(job, TW_KIND_DATATYPE, "halo", 2000, 60);
    with(row(job, "sites", 0), "'judged': 'leak', 'launch': 'test_299'");
    for (int i = 0; i < 300; i++) {
        bool leaks = i == 297 || i == 299;
        leave(add_launch(job, tw_text_phrase("test_%d", i).text), "halo", leaks ? i : 2,
              leaks ? "leak" : "");
    }
    return job;
}

static void a_site_names_the_launches_that_leaked_and_no_others(void **state)
{
    (void)state;
    for (size_t i = 0; i < 3; i++) {
        assert_contains(render(text_views[i], large_suite()),
                        " leaked in 'test_299' and 'test_297'\n");
        assert_contains(text, " 300 in all, 2 leaked\n");
    }
    assert_contains(text, "  VERDICT    RANKS    TIME  LEFT           NAME\n"
                          "  leaked         1   0.25s  299 datatypes  test_299\n"
                          "  leaked         1   0.25s  297 datatypes  test_297\n"
                          "  unfreed  ");
    assert_int_equal(occurrences("  unfreed  "), 18);
    assert_contains(text, "  and 280 more: 280 with handles left but no leak\n");
}

static void the_report_names_far_more_launches_that_leaked_than_its_table(void **state)
{
    (void)state;
    json_object *job = large_suite();
    for (size_t i = 0; i < 150; i++)
        with(row(row(job, "launches", i), "sites", 0), "'judged': 'leak', 'growing': true");
    assert_contains(render(tw_text_write_report, job),
                    "\n        leaked in 'test_299', 'test_297', 'test_0', 'test_1', 'test_2', "
                    "'test_3',\n          'test_4', 'test_5', ");
    assert_contains(text, " 'test_97' and 52 more\n");
    assert_contains(text, "  and 280 more: 132 leaked, 148 with handles left but no leak\n");
}

static void a_doubt_is_blamed_on_the_launch_that_was_too_short(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    with(add_site(job, "halo", 908, 0), "'judged': 'too_short', 'launch': 'burst'");
    leave(add_launch(job, "burst"), "halo", 900, "");
    leave(add_launch(job, "brief"), "halo", 8, "too_short");
    assert_contains(render(write_closing, json_object_get(job)), "   left by 'brief'\n");
    assert_contains(render(write_closing, with(job, "'launches': []")), "   left by 'burst'\n");
}

static void a_cut_list_of_launches_gives_its_counts_as_bounds(void **state)
{
    (void)state;
    json_object *whole = large_suite();
    with(row(whole, "sites", 0), "'growing': false, 'judged': null");
    assert_contains(render(write_closing, json_object_get(whole)), "'test_297', ");
    assert_contains(text, " and 295 more\n");
    render(tw_text_write_status, tw_summary(whole, TW_EXTENT_CUT));
    assert_contains(text, " and at least 97 more\n");
    assert_contains(text, " 300 in all, at least 2 leaked\n");
    json_object_put(whole);
}

static void a_launch_that_still_runs_is_named_where_it_leaks(void **state)
{
    (void)state;
    json_object *job = running(job_of(1));
    leak(job, TW_KIND_DATATYPE, "halo", 2000, 60);
    with(row(job, "sites", 0), "'launch': 'long'");
    leave(add_launch(job, "set_up"), "halo", 2, "");
    with(add_launch(job, "long"), "'state': 'running', 'seconds': null");
    with(row(job, "ranks", 0), "'state': 'running', 'growing': true, 'launch_id': 'l2'");
    assert_contains(render(tw_text_write_report, job), " leaking in 'long'\n");
    assert_contains(text, "  leaking        1   2h04m  -            long\n");
    assert_contains(text, "\n  LAUNCH    RANK  NODE");
    assert_contains(text, "\n  long         0  n1");
}

static void findings_of_one_site_do_not_take_each_others_launches(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    with(add_finding(job, "tidy", 3), "'site_id': 'tidy', 'launch': 'a'");
    with(leave(add_launch(job, "a"), "tidy", 0, ""), "'misuses': 1");
    with(leave(add_launch(job, "b"), "tidy", 0, ""), "'misuses': 2");
    assert_contains(render(write_closing, json_object_get(job)), "   in 'a' and 'b'\n");
    with(add_finding(job, "tidy", 1), "'site_id': 'tidy', 'launch': 'b', 'detail': 'null'");
    assert_contains(render(write_closing, of_today(job)), "   in 'a'\n");
    assert_contains(text, "   in 'b'\n");
}

static void a_job_of_one_launch_does_not_name_it(void **state)
{
    (void)state;
    json_object *job = leaking_job();
    with(row(job, "sites", 0), "'judged': 'leak', 'launch': 'only'");
    leave(add_launch(job, "only"), "make_column", 178560, "leak");
    for (size_t i = 0; i < 3; i++) {
        assert_null(strstr(render(text_views[i], json_object_get(job)), "only"));
        assert_null(strcasestr(text, "launch"));
    }
    json_object_put(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hoard_is_shown_though_nothing_is_live),
        cmocka_unit_test(a_site_that_was_too_short_is_never_called_kept),
        cmocka_unit_test(a_site_names_the_launches_that_leaked_and_no_others),
        cmocka_unit_test(the_report_names_far_more_launches_that_leaked_than_its_table),
        cmocka_unit_test(a_doubt_is_blamed_on_the_launch_that_was_too_short),
        cmocka_unit_test(a_cut_list_of_launches_gives_its_counts_as_bounds),
        cmocka_unit_test(a_launch_that_still_runs_is_named_where_it_leaks),
        cmocka_unit_test(findings_of_one_site_do_not_take_each_others_launches),
        cmocka_unit_test(a_job_of_one_launch_does_not_name_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
