/* Limits and alerts in words: how long is left, and what is critical. */
#include "text_jobs.h"

/* A running job that leaks communicators toward a limit with these further fields. */
static json_object *heading_for(const char *fields)
{
    json_object *job = running(job_of(1));
    leak(job, TW_KIND_COMMUNICATOR, "split", 412, 9);
    with(job, "'limits': [{'resource': 'communicators', 'limit': 2046, 'used': 412, 'rank': 5,"
              "'level': 'warning', 'growth_per_minute': 9, 'seconds_left': 10900,"
              "'handle': 'communicator', 'site_id': 'split'}]");
    with(row(job, "limits", 0), "%s", fields);
    return job;
}

static void a_limit_says_how_long_is_left_or_why_not(void **state)
{
    (void)state;
    assert_contains(render(tw_text_write_status, heading_for("")),
                    "  limit      412 of 2,046 communicators on rank 5, +9/min, about 3 h left\n");
    assert_contains(render(tw_text_write_report, heading_for("'level': 'critical'")),
                    " ago, CRITICAL\n");
    assert_contains(render(tw_text_write_status, with(heading_for("'after_time_limit': true"),
                                                      "'time_limit': '2026-01-05T12:44:00Z'")),
                    "about 3 h left, but the scheduler ends the job first, in about 40 min\n");
    assert_contains(render(write_closing, heading_for("'limit': null, 'seconds_left': null")),
                    "  limit: 412 communicators on rank 5, +9/min; this MPI's limit is not known "
                    "(set TYPEWATCH_LIMITS)\n");
    assert_contains(
        render(write_closing, with(heading_for("'level': 'critical'"), "'state': 'finished'")),
        "  limit: 412 of 2,046 communicators on rank 5, +9/min\n");
}

static void a_list_of_jobs_tells_critical_from_warning(void **state)
{
    (void)state;
    assert_contains(render(write_listing, heading_for("'level': 'critical'")), " RUNNING-OUT ");
    assert_contains(text, "ocean (about 3 h of communicators left)\n");
    assert_contains(render(write_listing, heading_for("")), " leaking ");
    assert_contains(text, "ocean (about 3 h of communicators left)\n");
    assert_contains(render(write_listing, heading_for("'after_time_limit': true")), " ocean\n");
    json_object *job = heading_for("");
    with(add_row(job, "limits"),
         "'resource': 'memory', 'limit': 9, 'level': 'ok', 'seconds_left': 600");
    assert_contains(render(write_listing, job), "ocean (about 10 min of memory left)\n");
}

/* A clean job with 3 of 4 GiB in use, which has run for 124 minutes. */
static json_object *using_memory(const char *fields)
{
    json_object *job =
        with(job_of(1), "'misuse_count': 0, 'limits': [{'resource': 'memory', 'limit': 4294967296,"
                        "'used': 3221225472, 'source': 'cgroup', 'host': 'n1', 'level': 'ok'},"
                        "{'resource': 'communicators', 'used': 3, 'rank': 0, 'level': 'ok'}]");
    with(row(job, "limits", 0), "%s", fields);
    return job;
}

static void memory_gets_a_line_only_if_it_grows(void **state)
{
    (void)state;
    assert_null(strstr(render(tw_text_write_status, using_memory("")), "limit"));
    const char *slow = "'growth_per_minute': 200000, 'explained': false",
               *fast = "'growth_per_minute': 20971520, 'explained': false";
    render(write_closing, using_memory(slow));
    assert_int_equal(occurrences("\n"), 1);
    assert_contains(render(tw_text_write_report, using_memory(slow)), "about 200 KiB a minute");
    assert_contains(
        render(write_closing, using_memory(fast)),
        ")\n  limit: 3.0 GiB of 4.0 GiB of cgroup memory on n1, growing by about 20 MiB "
        "a minute; leaking handles do not explain the growth\n");
    assert_contains(render(tw_text_write_status,
                           running(using_memory("'growth_per_minute': 20971520, 'explained': true, "
                                                "'level': 'warning', 'seconds_left': 3072"))),
                    "about 20 MiB a minute, about 51 min left\n");
    assert_contains(
        render(write_closing,
               using_memory("'growth_per_minute': 20971520, 'limit': null, 'source': null")),
        "3.0 GiB of memory on n1, growing by about 20 MiB a minute; the limit is not known\n");
}

static void an_alert_that_is_critical_on_any_node_comes_first(void **state)
{
    (void)state;
    json_object *job = running(leaking_job());
    static const char *const places[] = {"pack", "split", "split"};
    for (int i = 0; i < 3; i++)
        with(with_stack(add_row(job, "alerts"), places[i]),
             "'rule': 'leak', 'state': 'firing', 'host': 'n%d', 'level': '%s',"
             "'frame': {'function': '%s'}",
             i, i == 2 ? "critical" : "warning", places[i]);
    assert_contains(render(tw_text_write_status, job),
                    "CRITICAL: leak in split on 2 nodes\n  firing");
    assert_int_equal(occurrences("CRITICAL"), 1);
}

static void what_used_up_a_limit_leads_though_it_has_freed_everything(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    leak(job, TW_KIND_DATATYPE, "pack", 9000, 500);
    json_object *holder = add_site_of(job, TW_KIND_WINDOW, "hoard", 2040, 2040);
    with(job, "'misuse_count': 0, 'limits': [{'resource': 'communicators', 'limit': 2046, 'used': "
              "2046, 'rank': 0,"
              "'level': 'critical', 'reached': true, 'handle': 'window', 'site_id': 'hoard'}]");
    tw_json_set(row(job, "limits", 0), "frame", json_object_get(row(holder, "stack", 0)));
    void (*const views[])(FILE *, json_object *) = {write_closing, tw_text_write_status,
                                                    tw_text_write_report};
    for (size_t i = 0; i < 3; i++) {
        assert_contains(render(views[i], json_object_get(job)), "out of communicators");
        const char *entry =
            "0 windows   MPI_Make   rank 0, all freed since, held up to 2,040 on one rank\n";
        assert_contains(text, entry);
        assert_true(strstr(text, entry) < strstr(text, "9,000 datatypes   "));
        assert_int_equal(occurrences("windows   MPI_Make"), 1);
    }
    assert_contains(render(write_listing, job), "ocean (ran out of communicators)\n");
}

static void an_alert_of_many_nodes_is_one_line(void **state)
{
    (void)state;
    json_object *job = leaking_job();
    for (int i = 0; i < 3; i++)
        with(
            with_stack(add_row(job, "alerts"), "make_column"),
            "'rule': 'leak', 'state': 'firing', 'site_id': 's', 'host': 'n%d', 'rank_ranges': '%d'",
            i, i);
    render(tw_text_write_status, job);
    assert_int_equal(occurrences("firing"), 1);
    assert_contains(text, "leak in make_column (halo.c:9), ranks 0-2 on 3 nodes\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_limit_says_how_long_is_left_or_why_not),
        cmocka_unit_test(a_list_of_jobs_tells_critical_from_warning),
        cmocka_unit_test(memory_gets_a_line_only_if_it_grows),
        cmocka_unit_test(an_alert_that_is_critical_on_any_node_comes_first),
        cmocka_unit_test(what_used_up_a_limit_leads_though_it_has_freed_everything),
        cmocka_unit_test(an_alert_of_many_nodes_is_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
