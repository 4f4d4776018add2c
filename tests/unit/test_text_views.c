/* A job in words: the closing summary, kinds, misuse, caveats, and what no view may write. */
#include "text_jobs.h"

static void a_clean_job_closes_in_one_line(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    add_site(job, "halo", 9000, 9000);
    assert_string_equal(render(write_closing, job),
                        "typewatch: ocean finished after 2h04m with no live handles "
                        "(9,000 created and freed on 1 rank)\n");
}

static void a_leak_closes_with_its_line_and_harmless_sites_are_folded(void **state)
{
    (void)state;
    assert_string_equal(
        render(write_closing, leaking_job()),
        "typewatch: ocean died after 2h04m with 178,572 live datatypes, leaking 1,440 datatypes a "
        "minute in make_column (halo.c:9) on ranks 0-3\n"
        "  178,560 datatypes   MPI_Type_vector(64, 1, 64, MPI_DOUBLE)   ranks 0-3, +1,440/min, "
        "none freed\n"
        "          make_column (halo.c:9) <- main (main.c:88)\n"
        "  and 12 datatypes that were made once and kept\n"
        "  full report: typewatch report 7f3a9c\n");
}

static json_object *troubled_job(unsigned seed)
{
    json_object *job = job_of(1);
    int kinds = 1 + rand_r(&seed) % TW_KIND_COUNT;
    for (int sites = rand_r(&seed) % 30; sites >= 0; sites--) {
        enum tw_kind kind = rand_r(&seed) % kinds;
        json_object *site =
            add_site_of(job, kind, (char[]){'a' + rand_r(&seed) % 16, 0}, 1 + rand_r(&seed) % 3, 0);
        with(site, "'id': 's%d'", sites);
        if (rand_r(&seed) % 8 == 0)
            tw_json_set_int(block_of(job, kind), "ignored_live",
                            tw_json_int(block_of(job, kind), "ignored_live") +
                                tw_json_count(with(site, "'ignored': true"), "live"));
    }
    for (int findings = rand_r(&seed) % 5; findings > 0; findings--) {
        json_object *block = block_of(job, rand_r(&seed) % kinds);
        add_finding(block, (char[]){'a' + findings, 0}, 1);
        tw_json_set_int(block, "misuse_count", tw_json_int(block, "finding_count"));
    }
    for (int reasons = rand_r(&seed) % 5; reasons > 0; reasons--)
        tw_json_append(tw_json_get(job, "incomplete_reasons"),
                       json_object_new_string((char[]){'A' + reasons, 0}));
    for (int notes = rand_r(&seed) % 5; notes > 0; notes--)
        tw_json_append(tw_json_get(job, "notes"), json_object_new_string((char[]){'A' + notes, 0}));
    if (rand_r(&seed) % 2)
        with(job, "'launch_count': 2");
    return with(job,
                "'complete': %s, 'misuse_count': %d,"
                "'limits': [{'resource': 'communicators', 'limit': 100, 'used': %d},"
                "{'resource': 'files', 'limit': 100, 'used': %d}]",
                rows(job, "incomplete_reasons") ? "false" : "true",
                (int)tw_json_int(job, "finding_count"), rand_r(&seed) % 20,
                (int)rows(job, "sites") * 4);
}

/* The count that begins a line, or all those of a line that folds sites. */
static long counts_in(const char *line)
{
    if (strncmp(line, "  and ", 6) != 0 && (line[2] == ' ' || strstr(line, "   ")))
        return strtol(line, NULL, 10);
    long sum = 0;
    for (char *at = (char *)line; *at && *at != ':' && strncmp(at, " from ", 6) != 0; at++)
        if (*at >= '0' && *at <= '9')
            sum += strtol(at, &at, 10);
    return sum;
}

static void any_closing_fits_15_lines_and_its_counts_add_up(void **state)
{
    (void)state;
    for (unsigned seed = 1; seed <= 2000; seed++) {
        json_object *job = troubled_job(seed);
        int64_t expected = tw_text_total(job, "live") + tw_text_total(job, "finding_count"),
                sum = 0;
        render(write_closing, job);
        for (const char *end = text; (end = strchr(end, '\n')) && *++end;)
            sum += counts_in(tw_text_phrase("%.*s", (int)strcspn(end, "\n"), end).text);
        if (occurrences("\n") > 15 || sum != expected)
            fail_msg("seed %u, of %d in all:\n%s", seed, (int)expected, text);
    }
}

static json_object *job_of_many_kinds(void)
{
    json_object *job =
        with(job_of(1), "'misuse_count': 0, 'limits': ["
                        "{'resource': 'datatypes', 'limit': 8388608, 'used': 9012},"
                        "{'resource': 'communicators', 'limit': 2046, 'used': 150, 'rank': 0}]");
    for (int i = 0; i < 12; i++)
        add_site_of(job, TW_KIND_DATATYPE, (char[]){'a' + i, 0}, 1, 0);
    add_site_of(job, TW_KIND_GROUP, "row", 1, 0);
    add_site_of(job, TW_KIND_GROUP, "column", 1, 0);
    add_site_of(job, TW_KIND_INFO, "hints", 70, 70);
    leak(job, TW_KIND_DATATYPE, "pack", 9000, 500);
    leak(job, TW_KIND_COMMUNICATOR, "read_forcing", 150, 9);
    return job;
}

static void all_kinds_make_one_answer_with_the_worst_first(void **state)
{
    (void)state;
    assert_string_equal(render(write_closing, job_of_many_kinds()),
                        "typewatch: ocean finished after 2h04m with 150 live communicators, "
                        "leaking 9 communicators a minute in read_forcing (halo.c:9) on rank 0\n"
                        "    150 communicators   MPI_Make   rank 0, +9/min, none freed\n"
                        "        read_forcing (halo.c:9) <- main (main.c:88)\n"
                        "  9,000 datatypes   MPI_Make   rank 0, +500/min, none freed\n"
                        "        pack (halo.c:9) <- main (main.c:88)\n"
                        "  and 12 datatypes and 2 groups that were made once and kept\n"
                        "  limit: 150 of 2,046 communicators on rank 0\n"
                        "  full report: typewatch report 7f3a9c\n");
    render(tw_text_write_status, job_of_many_kinds());
    assert_contains(text, "  handles    150 live communicators, +9/min (150 created, 0 freed)\n");
    assert_contains(text, "  all freed  70 infos\n");
    assert_null(strstr(text, "8,388,608"));
    render(tw_text_write_report, job_of_many_kinds());
    assert_true(strstr(text, "read_forcing  /src") < strstr(text, "pack  /src"));
    assert_contains(strstr(text, "\nMade once and kept\n"), "1 group   MPI_Make");
    assert_contains(text, "Made and all freed again\n  70 infos   MPI_Make");
}

static void a_kind_that_was_never_used_takes_no_room(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    leak(job, TW_KIND_COMMUNICATOR, "split", 40, 9);
    void (*const views[])(FILE *, json_object *) = {write_closing, tw_text_write_status,
                                                    tw_text_write_report, write_listing};
    for (size_t i = 0; i < 4; i++) {
        assert_contains(render(views[i], json_object_get(job)), " 40 communicators  ");
        assert_null(strstr(text, "datatype"));
    }
    json_object_put(job);
}

static void misuse_of_any_kind_comes_before_what_was_kept(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    add_site_of(job, TW_KIND_DATATYPE, "set_up", 1, 0);
    with(add_finding(with(block_of(job, TW_KIND_GROUP), "'misuse_count': 2"), "tidy", 2),
         "'created_stack': [{'function': 'make_row'}]");
    assert_contains(
        render(write_closing, json_object_get(job)),
        "on rank 0\n  2 MISUSE invalid free: already freed (group)   rank 0, made in make_row\n"
        "    tidy (halo.c:9) <- main (main.c:88)\n"
        "  1 datatype that was made once and kept\n");
    assert_contains(render(tw_text_write_report, job), "the group was made in\n");
}

static void what_was_not_counted_is_said(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    with(block_of(job, TW_KIND_KEYVAL), "'incomplete_reasons': ['Fortran makes keyvals unseen.']");
    assert_contains(render(write_closing, job), "\n  incomplete: Fortran makes keyvals unseen.\n");
    assert_null(strstr(text, "watched"));
    uint32_t two = TW_KIND_BIT(TW_KIND_DATATYPE) | TW_KIND_BIT(TW_KIND_GROUP);
    assert_contains(render(write_closing, watching(job_of(1), two)),
                    "\n  note: Only datatypes and groups were watched.\n");
    assert_contains(render(tw_text_write_status, watching(job_of(1), TW_DEFAULT_KINDS & ~two)),
                    "\n  note: The job's datatypes and groups were not watched.\n");
}

static void the_commonest_misuse_leads_and_ignored_ones_stay_out(void **state)
{
    (void)state;
    json_object *job = job_of(1);
    with(add_finding(job, "vendor", 900), "'ignored': true");
    add_finding(job, "rare", 1);
    add_finding(job, "seldom", 2);
    add_finding(job, "common", 40);
    render(write_closing, json_object_get(job));
    assert_contains(text, "43 misuses, 40 of them in common (halo.c:9) on rank 0\n"
                          "   40 MISUSE invalid free: already freed (datatype)   rank 0\n");
    assert_contains(text, " 1 MISUSE elsewhere\n");
    assert_null(strstr(text, "vendor"));
    assert_contains(render(tw_text_write_report, job), "rank 0, ignored\n");
    assert_contains(text, "with no live handles, and 43 misuses");
}

static void an_unseen_job_is_explained_and_never_called_clean(void **state)
{
    (void)state;
    render(write_closing, with(job_of(1), "'verdict': 'unseen', 'rank_count': 0, 'ranks': []"));
    assert_contains(text, "no MPI process was seen");
    assert_contains(text, "LD_PRELOAD");
    assert_null(strstr(text, "no live"));

    render(write_closing,
           with(job_of(1), "'verdict': 'unseen', 'incomplete_reasons': ['Unknown MPI.']"));
    assert_contains(text, "its MPI calls could not be watched\n  incomplete: Unknown MPI.\n");
    assert_null(strstr(text, "LD_PRELOAD"));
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
    with(add_finding(job, name, 1), "'launch': '%s'", name);
    leave(add_launch(job, name), name, 5, "");
    add_launch(job, "other");
    with(row(job, "ranks", 0), "'launch_id': 'l1'");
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
    assert_string_equal(tw_text_short_name("solver_case_0017", 12).text, "solv..._0017");
    assert_string_equal(tw_text_short_name("日本日本日本", 12).text, "日...本");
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
        cmocka_unit_test(all_kinds_make_one_answer_with_the_worst_first),
        cmocka_unit_test(a_kind_that_was_never_used_takes_no_room),
        cmocka_unit_test(misuse_of_any_kind_comes_before_what_was_kept),
        cmocka_unit_test(what_was_not_counted_is_said),
        cmocka_unit_test(the_commonest_misuse_leads_and_ignored_ones_stay_out),
        cmocka_unit_test(an_unseen_job_is_explained_and_never_called_clean),
        cmocka_unit_test(no_view_passes_on_a_control_character),
        cmocka_unit_test(phrases_stay_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
