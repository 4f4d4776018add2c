/* A job in words: the closing summary, status, the report and their phrases. */
#include "documents.h"

#include "merge/merge.h"
#include "views/text_words.h"

static void write_closing(FILE *out, json_object *job)
{
    tw_text_write_closing(out, job, true);
}

static char text[1 << 16];

/* Takes over `job`. */
static const char *render(void (*view)(FILE *, json_object *), json_object *job)
{
    FILE *out = fmemopen(text, sizeof text, "w");
    job = tw_merge_one(job);
    view(out, job);
    fclose(out);
    json_object_put(job);
    return text;
}

static size_t occurrences(const char *part)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at++)
        count++;
    return count;
}

static json_object *leaking_job(void)
{
    json_object *job = with(node("n1", 0, 4), "'rank_ranges': '0-3', 'rank_count': 4");
    with(add_site(job, "make_column", 178560, 0),
         "'example': 'MPI_Type_vector(64, 1, 64, MPI_DOUBLE)', 'growing': true,"
         "'growth_per_minute': 1440.0");
    with(add_site(job, "a", 4, 0), "'peak': 1");
    with(add_site(job, "b", 4, 0), "'peak': 1");
    with(add_site(job, "c", 4, 0), "'peak': 1");
    return with(job, "'verdict': 'growing', 'state': 'died'");
}

static void a_clean_job_closes_in_one_line(void **state)
{
    (void)state;
    json_object *job = node("n1", 0, 1);
    add_site(job, "halo", 9000, 9000);
    assert_string_equal(render(write_closing, job),
                        "typewatch: ocean finished after 2h04m with no live datatypes "
                        "(9,000 created and freed on 1 rank)\n");
}

static void a_leak_closes_with_its_line_and_harmless_sites_are_folded(void **state)
{
    (void)state;
    assert_string_equal(
        render(write_closing, leaking_job()),
        "typewatch: ocean died after 2h04m with 178,572 live datatypes, leaking 1,440 datatypes a "
        "minute in make_column (halo.c:9) on ranks 0-3\n"
        "  178,560  MPI_Type_vector(64, 1, 64, MPI_DOUBLE)   ranks 0-3, +1,440/min, none freed\n"
        "           make_column (halo.c:9) <- main (main.c:88)\n"
        "       12  from 3 sites that each made one type a rank and kept it\n"
        "  full report: typewatch report 7f3a9c\n");
}

static json_object *troubled_job(unsigned seed)
{
    json_object *job = node("n1", 0, 1);
    int64_t ignored = 0;
    for (int sites = rand_r(&seed) % 20; sites >= 0; sites--) {
        json_object *site =
            add_site(job, (char[]){'a' + rand_r(&seed) % 16, 0}, 1 + rand_r(&seed) % 3, 0);
        with(site, "'peak': %d", (int)tw_json_count(site, "live"));
        if (rand_r(&seed) % 8 == 0)
            ignored += tw_json_count(with(site, "'ignored': true"), "live");
    }
    for (int findings = rand_r(&seed) % 5; findings > 0; findings--)
        add_finding(job, (char[]){'a' + findings, 0}, 1);
    for (int reasons = rand_r(&seed) % 5; reasons > 0; reasons--)
        tw_json_append(tw_json_get(job, "incomplete_reasons"), json_object_new_string("Why."));
    for (int notes = rand_r(&seed) % 5; notes > 0; notes--)
        tw_json_append(tw_json_get(job, "notes"), json_object_new_string("Advice."));
    return with(job, "'ignored_live': %d, 'complete': %s", (int)ignored,
                rows(job, "incomplete_reasons") ? "false" : "true");
}

static void any_closing_fits_15_lines_and_its_counts_add_up(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 500; seed++) {
        json_object *job = troubled_job(seed);
        int64_t expected = tw_json_count(job, "live") + tw_json_int(job, "finding_count"), sum = 0;
        render(write_closing, job);
        for (const char *line = text; (line = strchr(line, '\n')); line++)
            sum += strtol(line + 1, NULL, 10);
        if (occurrences("\n") > 15 || sum != expected)
            fail_msg("seed %u, of %d in all:\n%s", seed, (int)expected, text);
    }
}

static void a_slow_leak_comes_before_a_large_steady_site(void **state)
{
    (void)state;
    json_object *job = node("n1", 0, 1);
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
    json_object *job = node("n1", 0, 1);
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
    json_object *job = node("n1", 0, 1);
    add_site(job, "cache", 5000, 0);
    with(add_site(job, "emptied", 30, 30), "'growing': true");
    assert_contains(render(tw_text_write_report, job), "cache  /src/halo.c:9");
}

static void the_users_own_frame_leads(void **state)
{
    (void)state;
    json_object *job = node("n1", 0, 1);
    with(add_site(job, "x", 50, 0),
         "'stack': [{'object': '/lib/libhdf5.so', 'offset': '0x1a2b'},"
         "{'function': 'H5Dwrite', 'object': '/lib/libhdf5.so'},"
         "{'function': 'save', 'file': '/src/io.c', 'line': 12, 'user': true}]");
    render(write_closing, json_object_get(job));
    assert_contains(text, "via H5Dwrite\n      save (io.c:12)\n");
    render(tw_text_write_report, job);
    assert_contains(text, "/lib/libhdf5.so+0x1a2b\n");
    assert_contains(text, "> save      /src/io.c:12\n");
}

static void the_commonest_misuse_leads_and_ignored_ones_stay_out(void **state)
{
    (void)state;
    json_object *job = node("n1", 0, 1);
    with(add_finding(job, "vendor", 900), "'ignored': true");
    add_finding(job, "rare", 1);
    add_finding(job, "seldom", 2);
    add_finding(job, "common", 40);
    render(write_closing, json_object_get(job));
    assert_contains(text, "43 misuses, 40 of them in common (halo.c:9) on rank 0\n"
                          "   40  MISUSE invalid free: already freed   rank 0\n");
    assert_contains(text, " 1  MISUSE elsewhere\n");
    assert_null(strstr(text, "vendor"));
    assert_contains(render(tw_text_write_report, job), "rank 0, ignored\n");
    assert_contains(text, "with no live datatypes, and 43 misuses");
}

static void an_unseen_job_is_explained_and_never_called_clean(void **state)
{
    (void)state;
    render(write_closing,
           with(node("n1", 0, 1), "'verdict': 'unseen', 'rank_count': 0, 'ranks': []"));
    assert_contains(text, "no MPI process was seen");
    assert_contains(text, "LD_PRELOAD");
    assert_null(strstr(text, "no live"));

    render(write_closing,
           with(node("n1", 0, 1), "'verdict': 'unseen', 'incomplete_reasons': ['Unknown MPI.']"));
    assert_contains(text, "its MPI calls could not be watched\n  incomplete: Unknown MPI.\n");
    assert_null(strstr(text, "LD_PRELOAD"));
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

static void rows_that_would_look_the_same_are_one(void **state)
{
    (void)state;
    json_object *job = node("n1", 0, 1);
    for (int depth = 30; depth < 34; depth++) {
        json_object *stack = tw_json_get(add_site(job, "descend", 10, 0), "stack");
        for (int i = 0; i < depth; i++)
            json_object_array_put_idx(stack, i, tw_json_copy(tw_json_at(stack, 0)));
    }
    with(add_finding(job, "tidy", 1), "'created_stack': [{'function': 'make_face'}]");
    with(add_finding(job, "tidy", 5), "'created_stack': [{'function': 'make_edge'}]");
    render(write_closing, job);
    assert_int_equal(occurrences("MPI_Type_vector"), 1);
    assert_contains(text, "40  MPI_Type_vector   rank 0, none freed, 4 call paths\n");
    assert_contains(text, "5  MISUSE invalid free: already freed   rank 0, made in make_edge\n");
    assert_contains(text, "1  MISUSE invalid free: already freed   rank 0, made in make_face\n");
}

static void write_json(FILE *out, json_object *job)
{
    tw_text_write_json(out, job);
    assert_false(tw_allocation_failed());
}

static void no_view_passes_on_a_control_character(void **state)
{
    (void)state;
    const char *name = "a\\u001b[2J\\u009b\\r\\u007fz";
    json_object *job = with(node(name, 0, 1), "'name': '%s', 'command': ['%s'], 'notes': ['%s']",
                            name, name, name);
    with(add_site(job, name, 5, 0), "'example': '%s', 'type_name': '%s'", name, name);
    add_finding(job, name, 1);
    void (*const views[])(FILE *, json_object *) = {write_closing, tw_text_write_status,
                                                    tw_text_write_report, write_json};
    for (size_t i = 0; i < 4; i++) {
        assert_contains(render(views[i], json_object_get(job)), "[2J");
        assert_null(strpbrk(text, "\x1b\x9b\r\x7f"));
    }
    json_object *again = tw_json_parse(text, strlen(text), NULL);
    assert_true(json_object_equal(job, again));
    json_object_put(again);
    json_object_put(job);
}

static void phrases_stay_short(void **state)
{
    (void)state;
    assert_string_equal(tw_text_ranks("").text, "");
    assert_string_equal(tw_text_ranks("3").text, "rank 3");
    assert_string_equal(tw_text_ranks("0,2,4,6,8,10,12,14,16,18,20,22,24").text,
                        "13 ranks (0,2,4,6,8,10,12,...)");
    assert_string_equal(tw_text_growth(1440.4).text, "+1,440/min");
    assert_string_equal(tw_text_growth(-0.25).text, "-0.25/min");
    assert_string_equal(tw_text_frame(NULL).text, "an unknown place");
    json_object *site = with_stack(json_object_new_object(),
                                   "Grid<std::vector<double, std::allocator<double> >, 3>::"
                                   "exchange(std::vector<int> const&)");
    assert_string_equal(tw_text_stack(tw_json_get(site, "stack"), 0, 40).text,
                        "Grid<>::exchange() (halo.c:9) <- main (main.c:88)");
    with(site,
         "'stack': [{'function': 'a'}, {'function': 'b'}, {'function': 'c'}, {'function': 'd'}]");
    assert_string_equal(tw_text_stack(tw_json_get(site, "stack"), 0, 8).text, "a <- b <- c <- ...");
    json_object_put(site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_clean_job_closes_in_one_line),
        cmocka_unit_test(a_leak_closes_with_its_line_and_harmless_sites_are_folded),
        cmocka_unit_test(any_closing_fits_15_lines_and_its_counts_add_up),
        cmocka_unit_test(a_slow_leak_comes_before_a_large_steady_site),
        cmocka_unit_test(a_leak_that_no_site_shows_is_named_by_its_alert),
        cmocka_unit_test(a_site_that_was_emptied_hides_no_other),
        cmocka_unit_test(the_users_own_frame_leads),
        cmocka_unit_test(the_commonest_misuse_leads_and_ignored_ones_stay_out),
        cmocka_unit_test(an_unseen_job_is_explained_and_never_called_clean),
        cmocka_unit_test(an_alert_of_many_nodes_is_one_line),
        cmocka_unit_test(rows_that_would_look_the_same_are_one),
        cmocka_unit_test(no_view_passes_on_a_control_character),
        cmocka_unit_test(phrases_stay_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
