/* `status` and the full report. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/json_deferred.h"
#include "views/text_parts.h"

enum {
    STATUS_SITE_LINES = 11,
    STATUS_ROWS = 5,
    STATUS_KINDS = 3,
    STATUS_FINDINGS = 3,
    STATUS_ODD_RANKS = 3,
    REPORT_ODD_RANKS = 10,
    REPORT_ROWS = 64,
    REPORT_FREED_SITES = 10,
    REPORT_LAUNCHES = 20,
    FUNCTION_COLUMN = 40,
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
    if (*tw_job_batch_id(job))
        words = tw_text_phrase("%s (batch job %s)", words.text, tw_job_batch_id(job));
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
    else if (tw_text_is_stale(job))
        tw_text_append(&words, tw_text_phrase("as of %s", tw_text_age(job).text).text);
    tw_text_append(&words, tw_text_is_critical(job) ? "CRITICAL" : "");
    return words;
}

/* The kinds from `first` on, in a line for those that are live and one for the rest. */
static void write_other_kinds(FILE *out, const json_object *kinds, size_t first)
{
    json_object *live = tw_json_object(), *freed = tw_json_object(), *kind;
    double bytes = 0;
    for (size_t i = first; (kind = tw_json_at(kinds, i)); i++) {
        bool is_live = tw_json_count(kind, "live") > 0;
        tw_json_set_int(is_live ? live : freed, tw_json_text(kind, "handle"),
                        tw_json_count(kind, is_live ? "live" : "created"));
        bytes += (double)tw_figures_of(kind).bytes;
    }
    struct tw_phrase words = tw_text_amounts(live);
    tw_text_append(&words, *words.text && bytes > 0 ? tw_text_about_bytes(bytes).text : "");
    write_fact(out, "also live", words.text);
    write_fact(out, "all freed", tw_text_amounts(freed).text);
    json_object_put(live);
    json_object_put(freed);
}

static void write_kinds(FILE *out, const json_object *job, bool in_full)
{
    json_object *kinds = tw_text_kinds(job, NULL), *kind;
    json_object *limits = tw_text_limits(job, TW_CONCERN_TELLING);
    size_t shown = 0;
    if (tw_json_length(kinds) == 0)
        write_fact(out, "handles", "none created");
    for (; (kind = tw_json_at(kinds, shown)); shown++) {
        if (!in_full && shown > 0 && (shown == STATUS_KINDS || !tw_text_holds_or_grew(kind)))
            break;
        struct tw_phrase words = tw_text_totals(kind);
        if (in_full && tw_json_int(kind, "peak") > 0)
            words = tw_text_phrase("%s, at most %s on one rank", words.text,
                                   tw_format_count(tw_json_int(kind, "peak")).text);
        write_fact(out, shown == 0 ? "handles" : "", words.text);
    }
    write_other_kinds(out, kinds, shown);
    write_fact(out, "requests", tw_text_lacks_requests(job) ? "not watched" : "");
    for (size_t i = 0; tw_json_string_at(limits, i); i++)
        write_fact(out, "limit", tw_json_string_at(limits, i));
    json_object_put(kinds);
    json_object_put(limits);
}

/* The last one says why a job may have ended early. */
static void write_signal(FILE *out, const json_object *job)
{
    const json_object *signals = tw_json_get(job, "signals");
    if (tw_json_length(signals) == 0)
        return;
    const json_object *last = tw_json_at(signals, tw_json_length(signals) - 1);
    write_fact(out, "signal",
               tw_text_phrase("%s reached %s at %s, with %s", tw_json_text(last, "signal"),
                              tw_text_plural(tw_json_int(last, "rank_count"), "rank").text,
                              tw_text_local_time(last, "time").text,
                              tw_text_resource_left(last).text)
                   .text);
}

static void write_heading(FILE *out, const json_object *job, bool in_full)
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
    write_fact(out, "launches", tw_text_launch_tally(job).text);
    if (!tw_json_is(job, "verdict", "unseen"))
        write_kinds(out, job, in_full);
    int64_t ignored = tw_text_total(job, "finding_count") - tw_text_total(job, "misuse_count");
    write_fact(out, "ignored", ignored > 0 ? tw_text_plural(ignored, "misuse").text : "");
    write_signal(out, job);
}

static void write_caveats(FILE *out, const json_object *job, size_t limit)
{
    bool unseen = tw_json_is(job, "verdict", "unseen") && !tw_json_is(job, "state", "running");
    if (unseen || tw_text_write_caveats(NULL, job, limit, limit) > 0)
        fputc('\n', out);
    tw_text_write_caveats(out, job, limit, limit);
    if (unseen)
        tw_text_write_why_unseen(out, job);
}

static void write_top_findings(FILE *out, const json_object *job)
{
    if (tw_text_write_top_findings(NULL, job, STATUS_FINDINGS) > 0) {
        fputs("\nFindings\n", out);
        tw_text_write_top_findings(out, job, STATUS_FINDINGS);
    }
}

void tw_text_write_status(FILE *out, json_object *job)
{
    write_heading(out, job, false);
    write_caveats(out, job, STATUS_ROWS);
    if (tw_text_misuse_leads(job))
        write_top_findings(out, job);
    if (tw_text_has_sites(job)) {
        fputs("\nLive handles\n", out);
        tw_text_write_top_sites(out, job, STATUS_SITE_LINES);
    }
    if (!tw_text_misuse_leads(job))
        write_top_findings(out, job);
    tw_text_write_odd_ranks(out, job, STATUS_ODD_RANKS);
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

void tw_text_write_frames(FILE *out, int indent, const json_object *frames)
{
    json_object *stack = tw_json_open(frames);
    size_t width = 0;
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        size_t length = strlen(tw_text_frame_function(tw_json_at(stack, i)));
        width = length > width && length <= FUNCTION_COLUMN ? length : width;
    }
    struct tw_phrase via = tw_text_via(stack);
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        json_object *frame = tw_json_at(stack, i);
        bool leads = i > 0 && frame == tw_text_lead(stack);
        tw_text_line(out, "%*s%s%-*s  %s%s%s", indent, "", leads ? "> " : "  ", (int)width,
                     tw_text_frame_function(frame), tw_text_frame_source(frame).text,
                     leads && *via.text ? " via " : "", leads ? via.text : "");
    }
    json_object_put(stack);
}

static bool is_live(const json_object *site)
{
    return tw_text_holds_or_grew(site) || tw_json_bool(site, "leads");
}

/* Returns whether it has left out the harmless sites, which it does if there are worse. */
static bool write_live_sites(FILE *out, const json_object *job)
{
    json_object *sites = tw_text_sites(job, NULL), *site;
    bool folds = tw_text_has_worse(job, sites);
    int width = tw_text_count_width(job);
    for (size_t i = 0, shown = 0; (site = tw_json_at(sites, i)); i++) {
        if (!is_live(site) || (folds && tw_text_is_harmless(site)))
            continue;
        fputs(shown++ == 0 ? "\nLive handles, by where they were made\n" : "\n", out);
        tw_text_write_site(out, width, site, "live");
        struct tw_phrase division = tw_text_division(site);
        if (*division.text)
            tw_text_line(out, "  %*s %s", width, "", division.text);
        tw_text_write_blamed(out, width + 3, site);
        tw_text_write_frames(out, width + 1, tw_json_get(site, "stack"));
        if (tw_call_has_no_line(tw_json_text(site, "call")))
            tw_text_line(out, "  %*s " TW_UNKNOWN_LINE, width, "");
        if (tw_json_bool(site, "truncated"))
            tw_text_line(out, "  %*s (and outer frames that were not recorded)", width, "");
    }
    json_object_put(sites);
    return folds;
}

/* Sites that the report lists without their whole stacks, in the order of `score`, by which those
 * that do not belong get 0. */
struct short_list {
    const char *title, *count;
    double (*score)(const json_object *entry);
    size_t limit;
};

static double harm_if_kept(const json_object *entry)
{
    bool is_kept = tw_text_is_harmless(entry) && !tw_site_is_in_use(entry);
    return is_live(entry) && is_kept ? tw_site_harm(entry) : 0;
}

static double harm_if_in_use(const json_object *entry)
{
    bool is_in_use = tw_text_is_harmless(entry) && tw_site_is_in_use(entry);
    return is_live(entry) && is_in_use ? tw_site_harm(entry) : 0;
}

static double created_if_all_freed(const json_object *entry)
{
    return is_live(entry) ? 0 : (double)tw_json_count(entry, "created");
}

static void write_short_list(FILE *out, const json_object *groups, struct short_list list)
{
    double *scores = tw_json_scores(groups, NULL);
    size_t count = 0, width = 0;
    for (size_t i = 0; scores && i < tw_json_length(groups); i++) {
        json_object *entry = tw_text_entry(tw_json_at(groups, i));
        if ((scores[i] = list.score(entry)) > 0) {
            width = MAX(width, strlen(tw_text_count(entry, list.count).text));
            count++;
        }
        json_object_put(entry);
    }
    size_t *order = tw_order_by_score(scores, tw_json_length(groups));
    if (count > 0)
        fprintf(out, "\n%s\n", list.title);
    for (size_t i = 0; order && i < count && i < list.limit; i++) {
        json_object *entry = tw_text_entry(tw_json_at(groups, order[i]));
        tw_text_write_site(out, (int)width, entry, list.count);
        tw_text_write_place(out, (int)width, entry);
        json_object_put(entry);
    }
    if (count > list.limit)
        tw_text_line(out, "  and %s, which --format json lists",
                     tw_text_plural((int64_t)(count - list.limit), "more site").text);
    free(order);
    free(scores);
}

static void write_related_stack(FILE *out, int width, const char *title, const json_object *stack)
{
    if (tw_json_length(stack) == 0)
        return;
    tw_text_line(out, "  %*s %s", width, "", title);
    tw_text_write_frames(out, width + 3, stack);
}

static void write_findings(FILE *out, const json_object *job)
{
    json_object *findings = tw_text_findings(job, NULL), *finding;
    int width = tw_text_count_width(job);
    for (size_t i = 0; (finding = tw_json_at(findings, i)); i++) {
        struct tw_phrase facts = tw_text_ranks(tw_json_string(finding, "rank_ranges"));
        tw_text_append(&facts, tw_json_bool(finding, "ignored") ? "ignored" : "");
        fputs(i == 0 ? "\nFindings\n" : "\n", out);
        tw_text_write_entry(out, width, tw_text_figure(finding, tw_json_int(finding, "count")),
                            tw_text_finding(finding).text, facts.text);
        tw_text_write_blamed(out, width + 3, finding);
        tw_text_write_frames(out, width + 1, tw_json_get(finding, "stack"));
        write_related_stack(out, width, tw_text_made_in(finding).text,
                            tw_json_get(finding, "created_stack"));
        write_related_stack(out, width, "and first freed in", tw_json_get(finding, "freed_stack"));
    }
    json_object_put(findings);
}

static void write_calls(FILE *out, const json_object *job)
{
    json_object *kinds = tw_text_kinds(job, NULL), *calls = tw_json_object(), *kind;
    size_t width = 0;
    for (size_t i = 0; (kind = tw_json_at(kinds, i)); i++)
        for (struct tw_json_member at = {.object = tw_json_get(kind, "calls")};
             tw_json_next(&at);) {
            tw_json_set(calls, at.key, json_object_get(at.value));
            width = MAX(width, strlen(tw_format_count(tw_json_int(calls, at.key)).text));
        }
    if (width > 0)
        fputs("\nCalls\n", out);
    for (struct tw_json_member call = {.object = calls}; tw_json_next(&call);)
        tw_text_write_entry(out, (int)width, tw_text_figure(NULL, tw_json_int(calls, call.key)),
                            call.key, "");
    json_object_put(calls);
    json_object_put(kinds);
}

static void write_cuts(FILE *out, const json_object *job)
{
    int64_t listed = 0, all = tw_text_total(job, "site_count");
    bool is_cut = false, is_partial = false;
    const json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++) {
        listed += (int64_t)tw_json_length(tw_json_get(block, "sites"));
        is_cut |= tw_json_get(tw_json_get(block, "cut"), "sites") != NULL;
        is_partial |= tw_json_bool(block, "partial");
    }
    if (is_cut)
        tw_text_line(out, "  note: This copy lists %s of the job's %s%s.",
                     tw_format_count(listed).text, tw_text_plural(all, "site").text,
                     is_partial ? " or more" : "");
}

void tw_text_write_report(FILE *out, json_object *job)
{
    static const struct short_list kept = {"Made once and kept", "created", harm_if_kept, SIZE_MAX},
                                   in_use = {"Requests that show no leak", "live", harm_if_in_use,
                                             SIZE_MAX},
                                   freed = {"Made and all freed again", "created",
                                            created_if_all_freed, REPORT_FREED_SITES};
    write_heading(out, job, true);
    /* It is only that of the first launch. */
    if (!tw_job_has_launches(job))
        write_command(out, tw_json_get(job, "command"));
    write_fact(out, "started", tw_text_local_time(job, "started").text);
    write_fact(out, "user", tw_json_text(job, "user"));
    write_fact(out, "MPI", tw_json_text(job, "mpi"));
    write_caveats(out, job, SIZE_MAX);
    write_cuts(out, job);
    tw_text_write_launches(out, job, REPORT_LAUNCHES);
    if (tw_text_misuse_leads(job))
        write_findings(out, job);
    bool has_folded = write_live_sites(out, job);
    if (!tw_text_misuse_leads(job))
        write_findings(out, job);
    tw_text_write_odd_ranks(out, job, REPORT_ODD_RANKS);
    tw_text_write_alerts(out, job, REPORT_ROWS, true);
    tw_text_write_regions(out, job, INT32_MAX);
    json_object *groups = tw_text_site_groups(job, NULL, TW_TEXT_PLACE_WIDTH);
    if (has_folded)
        write_short_list(out, groups, kept);
    /* Each list sums every group again, and most jobs have no requests. */
    if (has_folded && tw_block_of(job, TW_KIND_REQUEST))
        write_short_list(out, groups, in_use);
    write_short_list(out, groups, freed);
    json_object_put(groups);
    write_calls(out, job);
    tw_text_write_nodes(out, job, REPORT_ROWS);
    tw_text_write_ranks(out, job, REPORT_ROWS);
}
