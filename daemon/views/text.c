/* `status` and the full report. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "views/text_parts.h"

enum {
    STATUS_SITE_LINES = 11,
    STATUS_ROWS = 5,
    REPORT_ROWS = 64,
    REPORT_FREED_SITES = 10,
    FUNCTION_COLUMN = 40,
    FRESH_SECONDS = 5,
};

static void write_fact(FILE *out, const char *label, const char *text)
{
    if (*text)
        tw_text_line(out, "  %-9s  %s", label, text);
}

static struct tw_phrase identity_of(const json_object *job)
{
    bool running = tw_json_is(job, "state", "running");
    struct tw_phrase words = tw_text_phrase("%s", tw_json_text(job, "id"));
    if (*tw_json_text(job, "scheduler_id"))
        words = tw_text_phrase("%s (batch job %s)", words.text, tw_json_text(job, "scheduler_id"));
    tw_text_append(&words,
                   tw_text_phrase("%s %s %s", tw_json_text(job, "state"), running ? "for" : "after",
                                  tw_text_span(tw_job_seconds(job)).text)
                       .text);
    if (tw_json_int(job, "exit_status") != 0)
        tw_text_append(
            &words,
            tw_text_phrase("exit status %lld", (long long)tw_json_int(job, "exit_status")).text);
    if (!running)
        tw_text_append(&words, tw_text_age(job).text);
    else if (tw_clock_now() - tw_json_time(job, "updated") > FRESH_SECONDS)
        tw_text_append(&words, tw_text_phrase("as of %s", tw_text_age(job).text).text);
    return words;
}

static void write_heading(FILE *out, const json_object *job)
{
    tw_text_line(out, "%s", tw_text_headline(job));
    write_fact(out, "job", identity_of(job).text);
    if (tw_json_int(job, "rank_count") == 0 && tw_json_is(job, "verdict", "unseen"))
        return;
    struct tw_phrase ranks = tw_text_placement(job);
    if (tw_json_int(job, "rss_bytes") > 0)
        ranks = tw_text_phrase("%s, %s resident", ranks.text,
                               tw_format_bytes(tw_json_int(job, "rss_bytes")).text);
    write_fact(out, "processes", ranks.text);
    if (!tw_json_is(job, "verdict", "unseen"))
        write_fact(out, "datatypes", tw_text_totals(job).text);
}

static void write_caveats(FILE *out, const json_object *job, size_t limit)
{
    bool unseen = tw_json_is(job, "verdict", "unseen") && !tw_json_is(job, "state", "running");
    if (unseen || tw_text_write_reasons(NULL, job, limit) + tw_text_write_notes(NULL, job, limit))
        fputc('\n', out);
    tw_text_write_reasons(out, job, limit);
    tw_text_write_notes(out, job, limit);
    if (unseen)
        tw_text_write_why_unseen(out, job);
}

void tw_text_write_status(FILE *out, json_object *job)
{
    write_heading(out, job);
    write_caveats(out, job, STATUS_ROWS);
    if (tw_json_count(job, "live") > 0) {
        fputs("\nLive datatypes\n", out);
        tw_text_write_top_sites(out, job, STATUS_SITE_LINES);
    }
    if (tw_text_write_top_findings(NULL, job, 3) > 0) {
        fputs("\nFindings\n", out);
        tw_text_write_top_findings(out, job, 3);
    }
    tw_text_write_alerts(out, job, STATUS_ROWS, false);
    tw_text_write_regions(out, job, 2 * STATUS_ROWS);
    tw_text_write_nodes(out, job, 2 * STATUS_ROWS);
}

/* Quoted so that it can be pasted into a shell. */
static void write_command(FILE *out, const json_object *words)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";
    struct tw_buffer line;
    FILE *text = tw_buffer_open(&line);
    for (size_t i = 0; text && i < tw_json_length(words); i++) {
        const char *word = tw_json_string_at(words, i) ? tw_json_string_at(words, i) : "";
        const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
        fprintf(text, "%s%s", i ? " " : "", quote);
        for (; *word; word++)
            fputs(*word == '\'' ? "'\\''" : (char[]){*word, '\0'}, text);
        fputs(quote, text);
    }
    if (tw_buffer_close(&line))
        write_fact(out, "command", line.text);
    free(line.text);
}

void tw_text_write_frames(FILE *out, int indent, const json_object *stack)
{
    size_t width = 0;
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        size_t length = strlen(tw_text_frame_function(tw_json_at(stack, i)));
        width = length > width && length <= FUNCTION_COLUMN ? length : width;
    }
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        json_object *frame = tw_json_at(stack, i);
        tw_text_line(out, "%*s%s%-*s  %s", indent, "",
                     i > 0 && frame == tw_text_lead(stack) ? "> " : "  ", (int)width,
                     tw_text_frame_function(frame), tw_text_frame_source(frame).text);
    }
}

static void write_live_sites(FILE *out, const json_object *job)
{
    struct tw_list sites = tw_text_sort_rows(tw_json_get(job, "sites"), tw_row_harm);
    int width = tw_text_count_width(job);
    for (size_t i = 0, shown = 0; i < sites.count; i++) {
        json_object *site = sites.items[i];
        if (tw_json_count(site, "live") <= 0)
            continue;
        fputs(shown++ == 0 ? "\nLive datatypes, by where they were made\n" : "\n", out);
        tw_text_write_entry(out, width, tw_json_count(site, "live"), tw_text_site_call(site),
                            tw_text_site_facts(site).text);
        tw_text_write_frames(out, width + 2, tw_json_get(site, "stack"));
        if (tw_json_bool(site, "truncated"))
            tw_text_line(out, "  %*s  (and outer frames that were not recorded)", width, "");
    }
    tw_list_clear(&sites, NULL);
}

static double created_if_all_freed(const json_object *site)
{
    return tw_json_count(site, "live") > 0 ? 0 : (double)tw_json_count(site, "created");
}

static void write_freed_sites(FILE *out, const json_object *job)
{
    json_object *distinct = tw_text_distinct_sites(job);
    struct tw_list sites = tw_text_sort_rows(distinct, created_if_all_freed);
    size_t count = 0;
    while (count < sites.count && created_if_all_freed(sites.items[count]) > 0)
        count++;
    int width = count ? (int)strlen(tw_text_count(sites.items[0], "created").text) : 0;
    if (count > 0)
        fputs("\nMade and all freed again\n", out);
    for (size_t i = 0; i < count && i < REPORT_FREED_SITES; i++) {
        json_object *site = sites.items[i];
        tw_text_write_entry(out, width, tw_json_count(site, "created"), tw_text_site_call(site),
                            tw_text_site_facts(site).text);
        tw_text_line(out, "  %*s  %s", width, "",
                     tw_text_site_place(site, TW_TEXT_PLACE_WIDTH).text);
    }
    if (count > REPORT_FREED_SITES)
        tw_text_line(out, "  and %s, which --format json lists",
                     tw_text_plural((int64_t)count - REPORT_FREED_SITES, "more site").text);
    tw_list_clear(&sites, NULL);
    json_object_put(distinct);
}

static void write_related_stack(FILE *out, int width, const char *title, const json_object *stack)
{
    if (tw_json_length(stack) == 0)
        return;
    tw_text_line(out, "  %*s  %s", width, "", title);
    tw_text_write_frames(out, width + 4, stack);
}

static void write_findings(FILE *out, const json_object *job)
{
    struct tw_list findings = tw_text_sort_rows(tw_json_get(job, "findings"), tw_row_harm);
    int width = tw_text_count_width(job);
    for (size_t i = 0; i < findings.count; i++) {
        json_object *finding = findings.items[i];
        struct tw_phrase facts = tw_text_ranks(tw_json_string(finding, "rank_ranges"));
        tw_text_append(&facts, tw_json_bool(finding, "ignored") ? "ignored" : "");
        fputs(i == 0 ? "\nFindings\n" : "\n", out);
        tw_text_write_entry(out, width, tw_json_int(finding, "count"),
                            tw_text_finding(finding).text, facts.text);
        tw_text_write_frames(out, width + 2, tw_json_get(finding, "stack"));
        write_related_stack(out, width, "the type was made in",
                            tw_json_get(finding, "created_stack"));
        write_related_stack(out, width, "and first freed in", tw_json_get(finding, "freed_stack"));
    }
    tw_list_clear(&findings, NULL);
}

static void write_calls(FILE *out, const json_object *job)
{
    json_object *calls = tw_json_get(job, "calls");
    size_t width = 0;
    for (struct tw_json_member call = {.object = calls}; tw_json_next(&call);)
        width = MAX(width, strlen(tw_format_count(tw_json_int(calls, call.key)).text));
    if (width == 0)
        return;
    fputs("\nCalls\n", out);
    for (struct tw_json_member call = {.object = calls}; tw_json_next(&call);)
        tw_text_write_entry(out, (int)width, tw_json_int(calls, call.key), call.key, "");
}

void tw_text_write_report(FILE *out, json_object *job)
{
    write_heading(out, job);
    if (tw_json_int(job, "peak") > 0)
        write_fact(out, "peak",
                   tw_text_phrase("%s live at once on one rank",
                                  tw_format_count(tw_json_int(job, "peak")).text)
                       .text);
    write_command(out, tw_json_get(job, "command"));
    write_fact(out, "started", tw_text_local_time(job, "started").text);
    write_fact(out, "user", tw_json_text(job, "user"));
    write_fact(out, "MPI", tw_json_text(job, "mpi"));
    write_caveats(out, job, SIZE_MAX);
    if (tw_json_get(tw_json_get(job, "cut"), "sites"))
        tw_text_line(out, "  note: This copy lists %zu of the job's %s.",
                     tw_json_length(tw_json_get(job, "sites")),
                     tw_text_plural(tw_json_int(job, "site_count"), "site").text);
    write_live_sites(out, job);
    write_findings(out, job);
    tw_text_write_alerts(out, job, REPORT_ROWS, true);
    tw_text_write_regions(out, job, INT32_MAX);
    write_freed_sites(out, job);
    write_calls(out, job);
    tw_text_write_nodes(out, job, REPORT_ROWS);
    tw_text_write_ranks(out, job, REPORT_ROWS);
}
