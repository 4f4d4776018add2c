/* A job in words: the closing summary, status, the report and their phrases. */
#include "documents.h"

#include "merge/merge.h"
#include "merge/summary.h"
#include "views/text_parts.h"

static json_object *watching(json_object *job, uint32_t kinds)
{
    tw_json_set(job, "watched", tw_kinds_to_json(kinds));
    return job;
}

static json_object *job_of(int world_size)
{
    return watching(node("n1", 0, world_size), TW_DEFAULT_KINDS);
}

/* The job's block for a kind, which is made if need be. */
static json_object *block_of(json_object *job, enum tw_kind kind)
{
    if (!tw_json_get(job, "handles"))
        with(job, "'handles': {}");
    if (tw_block_of(job, kind))
        return tw_block_of(job, kind);
    json_object *block =
        tw_json_set(tw_json_get(job, "handles"), tw_kinds[kind].name, tw_json_object());
    return with(with_counts(block, 0, 0),
                "'verdict': 'clean', 'sites': [], 'findings': [], 'ranks': [], 'rank_ranges': '%s'",
                tw_json_text(job, "rank_ranges"));
}

/* A site on one rank, which has held all that it made. */
static json_object *add_site_of(json_object *job, enum tw_kind kind, const char *function,
                                int created, int freed)
{
    return with(add_site(block_of(job, kind), function, created, freed),
                "'handle': '%s', 'call': 'MPI_Make', 'peak': %d", tw_kinds[kind].name, created);
}

static void leak(json_object *job, enum tw_kind kind, const char *function, int live, int rate)
{
    with(add_site_of(job, kind, function, live, 0), "'growing': true, 'growth_per_minute': %d",
         rate);
    with(block_of(job, kind), "'verdict': 'growing', 'growth_per_minute': %d", rate);
}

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
    json_object *job = with(job_of(4), "'rank_ranges': '0-3', 'rank_count': 4");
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

static void write_listing(FILE *out, json_object *job)
{
    json_object *jobs = tw_json_array();
    tw_json_append(jobs, tw_summary(job, TW_EXTENT_HEAD));
    tw_text_write_jobs(out, jobs);
    json_object_put(jobs);
}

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

static json_object *running(json_object *job)
{
    return with(job, "'state': 'running', 'ended': null, 'misuse_count': 0");
}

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

/* Without this count, a document is taken for one of the released version, which judged nothing. */
static json_object *of_today(json_object *job)
{
    return with(job, "'misuse_count': %d", (int)tw_json_int(job, "finding_count"));
}

static json_object *add_launch(json_object *job, const char *name)
{
    if (!tw_json_get(job, "launches"))
        with(job, "'launches': []");
    size_t count = rows(job, "launches") + 1;
    with(of_today(job), "'launch_count': %zu", count);
    return with(add_row(job, "launches"),
                "'id': 'l%zu', 'name': '%s', 'state': 'finished', 'rank_count': 1, 'seconds': 0.25,"
                "'started': '2026-01-05T10:00:00Z', 'live': {}, 'sites': []",
                count, name);
}

/* `judged` is "" for none. */
static json_object *leave(json_object *launch, const char *site, int live, const char *judged)
{
    with(launch, "'live': {'datatype': %d}", live);
    return with(add_row(launch, "sites"), "'id': '%s', 'live': %d, 'judged': '%s', 'growing': %s",
                site, live, judged, strcmp(judged, "leak") == 0 ? "true" : "false");
}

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
        cmocka_unit_test(sites_and_kinds_are_ordered_by_their_size_and_say_it),
        cmocka_unit_test(sites_that_are_folded_keep_a_large_size),
        cmocka_unit_test(a_released_document_shows_no_size),
        cmocka_unit_test(a_limit_says_how_long_is_left_or_why_not),
        cmocka_unit_test(a_list_of_jobs_tells_critical_from_warning),
        cmocka_unit_test(memory_gets_a_line_only_if_it_grows),
        cmocka_unit_test(an_alert_that_is_critical_on_any_node_comes_first),
        cmocka_unit_test(a_kind_that_was_never_used_takes_no_room),
        cmocka_unit_test(what_used_up_a_limit_leads_though_it_has_freed_everything),
        cmocka_unit_test(a_librarys_sites_for_one_line_are_one_entry),
        cmocka_unit_test(misuse_of_any_kind_comes_before_what_was_kept),
        cmocka_unit_test(what_was_not_counted_is_said),
        cmocka_unit_test(a_slow_leak_comes_before_a_large_steady_site),
        cmocka_unit_test(a_leak_that_no_site_shows_is_named_by_its_alert),
        cmocka_unit_test(a_site_that_was_emptied_hides_no_other),
        cmocka_unit_test(the_users_own_frame_leads),
        cmocka_unit_test(the_commonest_misuse_leads_and_ignored_ones_stay_out),
        cmocka_unit_test(an_unseen_job_is_explained_and_never_called_clean),
        cmocka_unit_test(an_alert_of_many_nodes_is_one_line),
        cmocka_unit_test(rows_that_would_look_the_same_are_one),
        cmocka_unit_test(a_hoard_is_shown_though_nothing_is_live),
        cmocka_unit_test(a_site_that_was_too_short_is_never_called_kept),
        cmocka_unit_test(a_site_names_the_launches_that_leaked_and_no_others),
        cmocka_unit_test(the_report_names_far_more_launches_that_leaked_than_its_table),
        cmocka_unit_test(a_doubt_is_blamed_on_the_launch_that_was_too_short),
        cmocka_unit_test(a_cut_list_of_launches_gives_its_counts_as_bounds),
        cmocka_unit_test(a_launch_that_still_runs_is_named_where_it_leaks),
        cmocka_unit_test(findings_of_one_site_do_not_take_each_others_launches),
        cmocka_unit_test(a_job_of_one_launch_does_not_name_it),
        cmocka_unit_test(a_site_says_how_it_divides_unless_that_is_even),
        cmocka_unit_test(an_entry_divides_as_its_sites_do_together),
        cmocka_unit_test(no_view_passes_on_a_control_character),
        cmocka_unit_test(phrases_stay_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
