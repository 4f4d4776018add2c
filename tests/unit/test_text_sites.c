/* Sites in words: their order, their sizes, which are one entry, and how they divide among ranks.
 */
#include "text_jobs.h"

static void weigh(json_object *job, enum tw_kind kind, json_object *site, int64_t bytes)
{
    tw_json_set_int(site, "bytes", bytes);
    json_object *block = block_of(job, kind);
    const char *key = kind == TW_KIND_DATATYPE ? "datatype_bytes" : "bytes";
    tw_json_set_int(block, key, tw_json_int(block, key) + bytes);
    tw_json_set_int(job, "bytes", tw_json_int(job, "bytes") + bytes);
}

static json_object *job_of_all_sizes(void)
{
    json_object *job = with(job_of(1), "'misuse_count': 0");
    weigh(job, TW_KIND_GROUP, add_site_of(job, TW_KIND_GROUP, "refer", 1000000, 0), 0);
    weigh(job, TW_KIND_DATATYPE, add_site_of(job, TW_KIND_DATATYPE, "small", 2000, 0), 1200000);
    weigh(job, TW_KIND_DATATYPE, add_site_of(job, TW_KIND_DATATYPE, "huge", 12, 0), 400 << 20);
    weigh(job, TW_KIND_INFO, add_site_of(job, TW_KIND_INFO, "hints", 70, 70), 0);
    return job;
}

static void sites_and_kinds_are_ordered_by_their_size_and_say_it(void **state)
{
    (void)state;
    void (*const views[])(FILE *, json_object *) = {write_closing, tw_text_write_status,
                                                    tw_text_write_report};
    for (size_t i = 0; i < 3; i++) {
        const char *at = render(views[i], job_of_all_sizes());
        assert_non_null(at = strstr(at, " 12 datatypes, about 400 MiB   MPI_Make"));
        assert_non_null(at = strstr(at, " 2,000 datatypes, about 1.1 MiB   MPI_Make"));
        assert_contains(at, " 1,000,000 groups, about 0 B   MPI_Make");
    }
    assert_contains(text, "2,012 live datatypes, about 400 MiB (2,012 created");
    assert_contains(text, "  70 infos   MPI_Make");
    assert_contains(render(write_listing, job_of_all_sizes()), " ABOUT  NAME\n");
    assert_contains(text, " 2,012 datatypes  400 MiB  ocean\n");
}

static void sites_that_are_folded_keep_a_large_size(void **state)
{
    (void)state;
    json_object *job = job_of_all_sizes();
    weigh(job, TW_KIND_WINDOW,
          with(add_site_of(job, TW_KIND_WINDOW, "vendor", 3, 0), "'ignored': true"), 90 << 20);
    with(block_of(job, TW_KIND_WINDOW), "'ignored_live': 3, 'ignored_bytes': %d", 90 << 20);
    weigh(job, TW_KIND_OP, add_site_of(job, TW_KIND_OP, "set_up", 1, 0), 100);
    assert_contains(render(write_closing, job),
                    "  and 1 op that was made once and kept\n"
                    "  and 3 windows from ignored sites, about 90 MiB\n");
}

static void a_released_document_shows_no_size(void **state)
{
    (void)state;
    assert_null(strstr(render(tw_text_write_report, leaking_job()), "about"));
    assert_null(strstr(render(write_listing, leaking_job()), "0 B"));
}

static void a_librarys_sites_for_one_line_are_one_entry(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    static const char *const calls[] = {"MPI_Comm_dup", "MPI_Comm_split", "MPI_Comm_split",
                                        "MPI_Info_dup"};
    for (int i = 0; i < 4; i++)
        with(add_site_of(job, i < 3 ? TW_KIND_COMMUNICATOR : TW_KIND_INFO, calls[i], 10 - i, 0),
             "'id': 's%d', 'call': '%s', 'via': 'libhdf5', 'stack': ["
             "{'function': 'inner%d', 'object': '/lib/libhdf5.so'},"
             "{'function': 'save', 'file': '/src/io.c', 'line': 12, 'user': true}]",
             i, calls[i], i);
    assert_contains(
        render(write_closing, json_object_get(job)),
        "  27 communicators   MPI_Comm_dup and MPI_Comm_split   rank 0, none freed, 3 call paths\n"
        "     save (io.c:12) via libhdf5\n"
        "   7 infos   MPI_Info_dup   rank 0, none freed\n");
    render(tw_text_write_report, job);
    assert_int_equal(occurrences("/src/io.c:12 via libhdf5\n"), 4);
}

static void a_slow_leak_comes_before_a_large_steady_site(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    add_site(job, "cache", 5000, 0);
    with(add_site(job, "drip", 30, 0), "'growing': true, 'growth_per_minute': 0.5");
    render(tw_text_write_status, with(job, "'verdict': 'growing', 'state': 'running'"));
    assert_ptr_equal(
        strstr(text, "ocean is leaking 0.5 datatypes a minute in drip (halo.c:9) on rank 0\n"),
        text);
    assert_true(strstr(text, "drip (halo.c:9) <-") < strstr(text, "cache (halo.c:9) <-"));
}

static void a_leak_that_no_site_shows_is_named_by_its_alert(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    add_site(job, "cache", 5000, 0);
    with(with_stack(add_row(job, "alerts"), "drip"),
         "'rule': 'leak', 'handle': 'datatype', 'state': 'firing'");
    assert_contains(
        render(tw_text_write_status, with(job, "'verdict': 'growing', 'growth_per_minute': 12.0")),
        "leaking 12 datatypes a minute in drip (halo.c:9)\n");
}

static void a_site_that_was_emptied_hides_no_other(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    add_site(job, "cache", 5000, 0);
    with(add_site(job, "emptied", 30, 30), "'growing': true");
    assert_contains(render(tw_text_write_report, job), "cache  /src/halo.c:9");
}

static void the_users_own_frame_leads(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    with(add_site(job, "x", 50, 0),
         "'stack': [{'object': '/lib/libhdf5.so', 'offset': '0x1a2b'},"
         "{'function': 'H5Dwrite', 'object': '/lib/libhdf5.so'},"
         "{'function': 'save', 'file': '/src/io.c', 'line': 12, 'user': true}]");
    render(write_closing, json_object_get(job));
    assert_contains(text, "none freed\n     save (io.c:12) via libhdf5\n");
    render(tw_text_write_report, job);
    assert_contains(text, "/lib/libhdf5.so+0x1a2b\n");
    assert_contains(text, "> save      /src/io.c:12 via libhdf5\n");
}

static void rows_that_would_look_the_same_are_one(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    for (int depth = 30; depth < 34; depth++) {
        json_object *stack = tw_json_get(add_site(job, "descend", 10, 0), "stack");
        for (int i = 0; i < depth; i++)
            json_object_array_put_idx(stack, i, tw_json_copy(tw_json_at(stack, 0)));
    }
    with(add_finding(job, "tidy", 1), "'created_stack': [{'function': 'make_face'}]");
    with(add_finding(job, "tidy", 5), "'created_stack': [{'function': 'make_edge'}]");
    render(write_closing, job);
    assert_int_equal(occurrences("MPI_Type_vector"), 1);
    assert_contains(text, "40 datatypes   MPI_Type_vector   rank 0, none freed, 4 call paths\n");
    assert_contains(
        text, "5 MISUSE invalid free: already freed (datatype)   rank 0, made in make_edge\n");
    assert_contains(
        text, "1 MISUSE invalid free: already freed (datatype)   rank 0, made in make_face\n");
}

/* `lives` has a count for each of the ranks from 0 on, most first. */
static json_object *dividing(json_object *job, const char *function, const int *lives, int ranks)
{
    int live = 0;
    for (int rank = 0; rank < ranks; rank++)
        live += lives[rank];
    json_object *site = with(add_site(job, function, live, 0), "'top_ranks': []");
    for (int rank = 0; rank < ranks && rank < TW_TOP_COUNT; rank++)
        with(add_row(site, "top_ranks"), "'rank': %d, 'live': %d", rank, lives[rank]);
    return with(site, "'rank_ranges': '0-%d'", ranks - 1);
}

static void a_site_says_how_it_divides_unless_that_is_even(void **state)
{
    (void)state;
    static const struct {
        int ranks, lives[12];
        const char *words;
    } cases[] = {
        {1, {9}, ""},
        {4, {100, 99, 98, 95}, ""},
        {12, {5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5}, ""},
        {3, {412, 400, 20}, "400 to 412 each on ranks 0-1, 20 on rank 2"},
        {12, {90, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5}, "90 on rank 0, 5 each on 11 other ranks"},
        {12, {9, 9, 9, 9, 9, 9, 9, 9, 9, 1, 1, 1}, "9 each on ranks 0-7, 12 on 4 other ranks"},
        {5, {50, 40, 30, 20, 10}, "50 on rank 0, 40 on rank 1, 30 on rank 2, 30 on 2 other ranks"},
    };
    json_object *job = job_of(12);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_string_equal(
            tw_text_division(dividing(job, "f", cases[i].lives, cases[i].ranks)).text,
            cases[i].words);
    json_object_put(job);
}

static void an_entry_divides_as_its_sites_do_together(void **state)
{
    (void)state;
    json_object *job = job_of(12);
    dividing(job, "f", (int[]){90, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5, 5}, 12);
    dividing(job, "f", (int[]){70, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2}, 12);
    json_object *entries = tw_text_entries(job, NULL, SIZE_MAX);
    assert_string_equal(tw_text_division(tw_json_at(entries, 0)).text,
                        "160 on rank 0, 7 each on 11 other ranks");
    json_object_put(entries);
    json_object_put(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sites_and_kinds_are_ordered_by_their_size_and_say_it),
        cmocka_unit_test(sites_that_are_folded_keep_a_large_size),
        cmocka_unit_test(a_released_document_shows_no_size),
        cmocka_unit_test(a_librarys_sites_for_one_line_are_one_entry),
        cmocka_unit_test(a_slow_leak_comes_before_a_large_steady_site),
        cmocka_unit_test(a_leak_that_no_site_shows_is_named_by_its_alert),
        cmocka_unit_test(a_site_that_was_emptied_hides_no_other),
        cmocka_unit_test(the_users_own_frame_leads),
        cmocka_unit_test(rows_that_would_look_the_same_are_one),
        cmocka_unit_test(a_site_says_how_it_divides_unless_that_is_even),
        cmocka_unit_test(an_entry_divides_as_its_sites_do_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
