/* Tables of alerts, nodes, ranks, regions and jobs. */
#include <string.h>
#include <sys/param.h>

#include "base/words.h"
#include "views/text_parts.h"

enum {
    LAUNCH_COLUMN = 32,
    PLACE_WIDTH = 50,
};

static void write_rest(FILE *out, int64_t total, size_t shown, const char *noun)
{
    if (total > (int64_t)shown)
        tw_text_line(
            out, "  and %s",
            tw_text_plural(total - (int64_t)shown, tw_text_phrase("more %s", noun).text).text);
}

static void join_alert(json_object *group, const json_object *alert)
{
    struct tw_ranges ranks = {0};
    tw_ranges_add_text(&ranks, tw_json_string(group, "rank_ranges"));
    tw_ranges_add_text(&ranks, tw_json_string(alert, "rank_ranges"));
    tw_json_set(group, "rank_ranges", tw_ranges_json(&ranks));
    tw_ranges_clear(&ranks);
    if (!tw_json_is(group, "host", tw_json_text(alert, "host")))
        tw_json_set_int(group, "nodes", tw_json_int(group, "nodes") + 1);
    tw_json_set_string(group, "host", tw_json_text(alert, "host"));
    if (tw_json_is(alert, "level", "critical") && tw_json_is(alert, "state", "firing"))
        tw_json_set_bool(group, "critical", true);
    static const char *const shared[] = {"rule",  "handle",     "state", "started", "frame",
                                         "stack", "resolution", "call",  NULL};
    for (const char *const *key = shared; *key; key++)
        if (!tw_json_get(group, *key))
            tw_json_set(group, *key, json_object_get(tw_json_get(alert, *key)));
}

/* `groups` holds each group under its key. */
static void group_alert(json_object *groups, const json_object *alert)
{
    struct tw_phrase key = tw_text_phrase(
        "%s %s %s %s", tw_json_text(alert, "state"), tw_json_text(alert, "handle"),
        tw_json_text(alert, "rule"), tw_text_frame(tw_json_get(alert, "frame")).text);
    json_object *group = tw_json_get(groups, key.text);
    join_alert(group ? group : tw_json_set(groups, key.text, tw_json_object()), alert);
}

static double urgency_of(const json_object *group)
{
    static const char *const states[] = {"resolved", "pending", "firing", NULL};
    return 4 * tw_word_index(tw_json_text(group, "state"), states) +
           2 * tw_json_bool(group, "critical") + tw_json_bool(group, "leads");
}

json_object *tw_text_group_alerts(const json_object *job)
{
    const json_object *alerts = tw_json_get(job, "alerts");
    const char *culprit = tw_json_text(tw_json_get(job, "headline"), "handle");
    json_object *groups = tw_json_array(), *by_key = tw_json_object();
    for (size_t i = 0; i < tw_json_length(alerts); i++)
        group_alert(by_key, tw_json_at(alerts, i));
    for (struct tw_json_member at = {.object = by_key}; tw_json_next(&at);)
        tw_json_set_bool(tw_json_append(groups, json_object_get(at.value)), "leads",
                         tw_json_is(at.value, "handle", culprit));
    json_object_put(by_key);
    return tw_text_sorted(groups, urgency_of);
}

/* A rule that names no kind is about datatypes, and one for any kind needs its alert's named. */
static struct tw_phrase rule_of(const json_object *group)
{
    const char *rule = tw_json_text(group, "rule"), *handle = tw_json_text(group, "handle");
    if (strstr(rule, handle) || (tw_kind_named(handle) == TW_KIND_DATATYPE && !strstr(rule, "any")))
        return tw_text_phrase("%s", rule);
    return tw_text_phrase("%s (%ss)", rule, handle);
}

struct tw_phrase tw_text_alert(const json_object *group)
{
    json_object *lead = tw_json_get(group, "frame");
    int64_t nodes = tw_json_int(group, "nodes");
    struct tw_phrase via = tw_text_via(tw_json_get(group, "stack"));
    struct tw_phrase line = tw_text_line_of(tw_json_text(group, "call"), lead, via.text);
    struct tw_phrase words =
        tw_text_phrase("%s%s%s%s", tw_json_bool(group, "critical") ? "CRITICAL: " : "",
                       rule_of(group).text, *line.text ? " in " : "", line.text);
    tw_text_append(&words, tw_text_ranks(tw_json_string(group, "rank_ranges")).text);
    words = tw_text_phrase("%s on %s", words.text,
                           nodes > 1 ? tw_text_plural(nodes, "node").text
                                     : tw_json_text(group, "host"));
    const char *resolution = tw_json_text(group, "resolution");
    return *resolution ? tw_text_phrase("%s (%s)", words.text, resolution) : words;
}

void tw_text_write_alerts(FILE *out, const json_object *job, size_t limit, bool resolved_too)
{
    json_object *groups = tw_text_group_alerts(job);
    size_t total = 0;
    for (; total < tw_json_length(groups); total++) {
        json_object *group = tw_json_at(groups, total);
        if (!resolved_too && tw_json_is(group, "state", "resolved"))
            break;
        if (total == 0)
            fputs("\nAlerts\n", out);
        if (total < limit)
            tw_text_line(out, "  %-8s  %s  %s", tw_json_text(group, "state"),
                         tw_text_local_time(group, "started").text, tw_text_alert(group).text);
    }
    write_rest(out, (int64_t)total, limit, "alert");
    json_object_put(groups);
}

static int widest(const json_object *rows, const char *key, const char *title)
{
    size_t width = strlen(title);
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        size_t length = strlen(tw_json_text(tw_json_at(rows, i), key));
        width = length > width && length <= 64 ? length : width;
    }
    return (int)width;
}

/* The width of the kinds' names, which follow the counts of live handles. */
static int noun_width(const json_object *rows)
{
    return widest(rows, "handle", "") + 1;
}

void tw_text_write_nodes(FILE *out, const json_object *job, size_t limit)
{
    size_t total = tw_json_length(tw_json_get(job, "hosts"));
    if (total < 2)
        return;
    json_object *rows = tw_text_node_rows(job, NULL);
    int width = widest(rows, "host", "NODE"), noun = noun_width(rows);
    fputs("\nNodes, the worst first\n", out);
    tw_text_line(out, "  %-*s  %-8s  %-7s  %9s %*s  %11s  %-11s  %s", width, "NODE", "STATE",
                 "VERDICT", "LIVE", noun, "", "GROWTH", "UPDATED", "RANKS");
    for (size_t i = 0; i < tw_json_length(rows) && i < limit; i++) {
        json_object *host = tw_json_at(rows, i);
        const char *ranks = tw_json_text(host, "rank_ranges");
        tw_text_line(out, "  %-*s  %-8s  %-7s  %9s %-*s  %11s  %-11s  %s", width,
                     tw_json_text(host, "host"), tw_json_text(host, "state"),
                     tw_text_node_verdict(host).text, tw_text_count(host, "live").text, noun,
                     tw_text_live_noun(host).text, tw_text_growth_of(host).text,
                     tw_text_age(host).text, *ranks ? tw_text_clip(ranks, 40).text : "-");
    }
    write_rest(out, (int64_t)total, limit, "node");
    json_object_put(rows);
}

/* Whether the headline, or the row of a site that only they hold, names these ranks and their line.
 */
static bool is_plain_to_see(const json_object *job, const json_object *odd)
{
    const json_object *headline = tw_json_get(job, "headline"), *site = tw_json_get(odd, "site");
    const char *ranks = tw_json_text(odd, "rank_ranges");
    if (!tw_json_bool(odd, "leak"))
        return tw_json_is(site, "rank_ranges", ranks);
    int kind = tw_kind_named(tw_json_string(headline, "handle"));
    const json_object *block = kind < 0 ? NULL : tw_block_of(job, kind);
    const json_object *culprit = tw_block_site(block, tw_json_text(headline, "site_id"));
    return tw_json_is(headline, "rank_ranges", ranks) &&
           tw_stacks_share_users_part(tw_json_get(site, "stack"), tw_json_get(culprit, "stack"));
}

void tw_text_write_odd_ranks(FILE *out, const json_object *job, size_t limit)
{
    json_object *odds = tw_text_odd_ranks(job, NULL), *odd;
    size_t total = tw_json_length(odds), known = 0;
    while (known < total && is_plain_to_see(job, tw_json_at(odds, known)))
        known++;
    if (known < total) {
        fputs("\nRanks that stand out\n", out);
        for (size_t i = 0; i < limit && (odd = tw_json_at(odds, i)); i++)
            tw_text_line(out, "  %s: %s, from %s",
                         tw_text_ranks(tw_json_string(odd, "rank_ranges")).text,
                         tw_text_oddity(odd).text,
                         tw_text_site_place(tw_json_get(odd, "site"), PLACE_WIDTH).text);
        write_rest(out, (int64_t)total, limit, "site");
    }
    json_object_put(odds);
}

/* The first column of ranks, with its gap. A job of one launch has none, and gives 0 for `width`.
 */
static struct tw_phrase launch_cell(const char *name, int width)
{
    return tw_text_phrase("%-*s", width ? width + 2 : 0,
                          width ? tw_text_short_name(name, (size_t)width).text : "");
}

static int launch_width(const json_object *job, const json_object *ranks)
{
    size_t width = strlen("LAUNCH");
    for (size_t i = 0; i < tw_json_length(ranks); i++)
        width = MAX(width, strlen(tw_json_text(tw_json_at(ranks, i), "launch")));
    return tw_job_has_launches(job) ? (int)MIN(width, LAUNCH_COLUMN) : 0;
}

static void write_rank(FILE *out, const json_object *rank, int launch, int width, int noun)
{
    tw_text_line(
        out, "  %s%6s  %-*s  %7lld  %-8s  %11s %-*s  %7s  %11s  %13s  %10s  %11s  %s",
        launch_cell(tw_json_text(rank, "launch"), launch).text, tw_text_rank_label(rank).text,
        width, tw_json_text(rank, "host"), (long long)tw_json_int(rank, "pid"),
        tw_json_text(rank, "state"), tw_text_count(rank, "live").text, noun,
        tw_text_live_noun(rank).text, tw_text_bare_size(rank).text,
        tw_format_count(tw_json_int(rank, "peak")).text, tw_text_count(rank, "created").text,
        tw_format_bytes(tw_json_int(rank, "rss_bytes")).text, tw_text_growth_of(rank).text,
        tw_json_get(rank, "site") ? tw_text_site_place(tw_json_get(rank, "site"), PLACE_WIDTH).text
                                  : "");
}

void tw_text_write_ranks(FILE *out, const json_object *job, size_t limit)
{
    json_object *rows = tw_text_rank_rows(job, NULL);
    size_t total = tw_json_length(rows);
    rows = tw_text_sorted(rows, total > limit ? tw_site_harm : NULL);
    int width = widest(rows, "host", "NODE"), noun = noun_width(rows);
    int launch = launch_width(job, rows);
    if (total > 0) {
        fprintf(out, "\nRanks, each with its worst kind%s\n",
                total > limit ? ", the worst first" : "");
        tw_text_line(out, "  %s%6s  %-*s  %7s  %-8s  %11s %*s  %7s  %11s  %13s  %10s  %11s  %s",
                     launch_cell("LAUNCH", launch).text, "RANK", width, "NODE", "PID", "STATE",
                     "LIVE", noun, "", "ABOUT", "PEAK", "CREATED", "MEMORY", "GROWTH", "LOOK AT");
        for (size_t i = 0; i < total && i < limit; i++)
            write_rank(out, tw_json_at(rows, i), launch, width, noun);
        write_rest(out, tw_json_int(job, "rank_count"), MIN(total, limit), "rank");
    }
    json_object_put(rows);
}

void tw_text_write_regions(FILE *out, const json_object *job, size_t limit)
{
    json_object *regions = tw_json_get(job, "regions");
    if (tw_json_length(regions) == 0)
        return;
    bool has_others = tw_text_total(job, "created") > tw_json_count(job, "created");
    fprintf(out, "\nRegions%s\n", has_others ? ", which count datatypes only" : "");
    tw_text_line(out, "  %11s  %11s  %11s  %11s  %11s  %s", "NET LIVE", "CREATED", "FREED",
                 "ENTRIES", "SECONDS", "REGION");
    for (size_t i = 0; i < tw_json_length(regions) && i < limit; i++) {
        json_object *region = tw_json_at(regions, i);
        size_t depth = tw_json_length(tw_json_get(region, "path"));
        int64_t unmatched = tw_json_int(region, "unmatched_ends");
        struct tw_phrase remarks =
            tw_text_phrase("%s", tw_json_bool(region, "partial") ? "at least" : "");
        tw_text_append(&remarks, unmatched ? tw_text_plural(unmatched, "unmatched end").text : "");
        tw_text_line(
            out, "  %11s  %11s  %11s  %11s  %11.3f  %*s%s  %s",
            tw_format_count(tw_json_int(region, "net_live")).text,
            tw_format_count(tw_json_int(region, "created")).text,
            tw_format_count(tw_json_int(region, "freed")).text,
            tw_format_count(tw_json_int(region, "entries")).text, tw_json_double(region, "seconds"),
            depth > 0 && depth < 64 ? 2 * (int)depth - 2 : 0, "", tw_json_text(region, "name"),
            *remarks.text ? tw_text_phrase("(%s)", remarks.text).text : "");
    }
    write_rest(out, (int64_t)tw_json_length(regions), limit, "region");
}

static struct tw_phrase remarks_on(const json_object *job)
{
    const json_object *limits = tw_json_get(job, "limits"), *limit;
    struct tw_phrase remarks = {""};
    if ((limit = tw_text_deadline(job)))
        remarks = tw_text_resource_left(limit);
    if (*tw_job_batch_id(job))
        tw_text_append(&remarks, tw_text_phrase("batch job %s", tw_job_batch_id(job)).text);
    for (size_t i = 0; (limit = tw_json_at(limits, i)); i++)
        if (tw_json_bool(limit, "reached"))
            tw_text_append(&remarks,
                           tw_text_phrase("ran out of %s", tw_json_text(limit, "resource")).text);
    if (tw_json_int(job, "misuse_count") > 0)
        tw_text_append(&remarks, tw_text_plural(tw_json_int(job, "misuse_count"), "misuse").text);
    if (!tw_json_bool(job, "complete"))
        tw_text_append(&remarks, "incomplete");
    return remarks;
}

void tw_text_write_jobs(FILE *out, json_object *jobs)
{
    json_object *rows = tw_text_job_rows(jobs);
    int width = widest(rows, "id", "JOB"), noun = noun_width(rows);
    tw_text_line(out, "%-*s  %-16s  %6s  %5s  %-8s  %-11s  %9s %*s  %7s  %s", width, "JOB",
                 "STARTED", "TIME", "RANKS", "STATE", "VERDICT", "LIVE", noun, "", "ABOUT", "NAME");
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        json_object *job = tw_json_at(rows, i);
        struct tw_phrase remarks = remarks_on(job);
        tw_text_line(out, "%-*s  %-16.16s  %6s  %5lld  %-8s  %-11s  %9s %-*s  %7s  %s %s", width,
                     tw_json_text(job, "id"), tw_text_local_time(job, "started").text,
                     tw_text_span(tw_job_seconds(job)).text,
                     (long long)tw_json_int(job, "rank_count"), tw_json_text(job, "state"),
                     tw_text_condition(job).text, tw_text_count(job, "live").text, noun,
                     tw_text_live_noun(job).text, tw_text_bare_size(job).text,
                     tw_text_clip(tw_json_text(job, "name"), 60).text,
                     *remarks.text ? tw_text_phrase("(%s)", remarks.text).text : "");
    }
    json_object_put(rows);
}
