/* Tables of alerts, nodes, ranks, regions and jobs. */
#include <stdlib.h>
#include <string.h>

#include "views/text_parts.h"

struct tw_list tw_text_sort_rows(const json_object *rows, double (*score)(const json_object *))
{
    struct tw_list sorted = {0};
    double *scores = tw_json_scores(rows, score);
    size_t *order = tw_order_by_score(scores, tw_json_length(rows));
    for (size_t i = 0; order && i < tw_json_length(rows); i++)
        tw_list_append(&sorted, tw_json_at(rows, order[i]));
    free(order);
    free(scores);
    return sorted;
}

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
    static const char *const shared[] = {"rule", "state", "started", "frame", "resolution", NULL};
    for (const char *const *key = shared; *key; key++)
        if (!tw_json_get(group, *key))
            tw_json_set(group, *key, json_object_get(tw_json_get(alert, *key)));
}

json_object *tw_text_group_alerts(const json_object *job)
{
    static const char *const states[] = {"firing", "pending", "resolved", NULL};
    json_object *alerts = tw_json_get(job, "alerts");
    json_object *groups = tw_json_array(), *by_key = tw_json_object();
    for (const char *const *state = states; *state; state++) {
        for (size_t i = 0; i < tw_json_length(alerts); i++) {
            json_object *alert = tw_json_at(alerts, i);
            if (!tw_json_is(alert, "state", *state))
                continue;
            struct tw_phrase key = tw_text_phrase("%s %s %s", *state, tw_json_text(alert, "rule"),
                                                  tw_text_frame(tw_json_get(alert, "frame")).text);
            json_object *group = tw_json_get(by_key, key.text);
            if (!group && (group = tw_json_append(groups, tw_json_object())))
                tw_json_set(by_key, key.text, json_object_get(group));
            join_alert(group, alert);
        }
    }
    json_object_put(by_key);
    return groups;
}

struct tw_phrase tw_text_alert(const json_object *group)
{
    json_object *lead = tw_json_get(group, "frame");
    int64_t nodes = tw_json_int(group, "nodes");
    struct tw_phrase words =
        tw_text_phrase("%s%s%s", tw_json_text(group, "rule"), lead ? " in " : "",
                       lead ? tw_text_frame(lead).text : "");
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

double tw_text_node_concern(const json_object *host)
{
    bool troubled = tw_json_is(host, "state", "lost") || tw_json_is(host, "state", "died");
    return troubled ? 0x1p60 : (double)tw_json_count(host, "live");
}

void tw_text_write_nodes(FILE *out, const json_object *job, size_t limit)
{
    json_object *hosts = tw_json_get(job, "hosts");
    size_t total = tw_json_length(hosts);
    if (total < 2)
        return;
    struct tw_list rows = tw_text_sort_rows(hosts, total > limit ? tw_text_node_concern : NULL);
    int width = widest(hosts, "host", "NODE");
    fprintf(out, "\nNodes%s\n", total > limit ? ", the worst first" : "");
    tw_text_line(out, "  %-*s  %-8s  %11s  %-11s  %s", width, "NODE", "STATE", "LIVE", "UPDATED",
                 "RANKS");
    for (size_t i = 0; i < rows.count && i < limit; i++) {
        json_object *host = rows.items[i];
        const char *ranks = tw_json_text(host, "rank_ranges");
        tw_text_line(out, "  %-*s  %-8s  %11s  %-11s  %s", width, tw_json_text(host, "host"),
                     tw_json_text(host, "state"), tw_text_count(host, "live").text,
                     tw_text_age(host).text, *ranks ? tw_text_clip(ranks, 40).text : "-");
    }
    write_rest(out, (int64_t)total, limit, "node");
    tw_list_clear(&rows, NULL);
}

void tw_text_write_ranks(FILE *out, const json_object *job, size_t limit)
{
    json_object *ranks = tw_json_get(job, "ranks");
    size_t total = tw_json_length(ranks);
    if (total == 0)
        return;
    struct tw_list rows = tw_text_sort_rows(ranks, total > limit ? tw_row_harm : NULL);
    int width = widest(ranks, "host", "NODE");
    fprintf(out, "\nRanks%s\n", total > limit ? ", the worst first" : "");
    tw_text_line(out, "  %6s  %-*s  %7s  %-8s  %11s  %11s  %13s  %10s", "RANK", width, "NODE",
                 "PID", "STATE", "LIVE", "PEAK", "CREATED", "MEMORY");
    for (size_t i = 0; i < rows.count && i < limit; i++) {
        json_object *rank = rows.items[i];
        tw_text_line(
            out, "  %6s  %-*s  %7lld  %-8s  %11s  %11s  %13s  %10s  %s",
            tw_text_rank_label(rank).text, width, tw_json_text(rank, "host"),
            (long long)tw_json_int(rank, "pid"), tw_json_text(rank, "state"),
            tw_text_count(rank, "live").text, tw_format_count(tw_json_int(rank, "peak")).text,
            tw_text_count(rank, "created").text,
            tw_format_bytes(tw_json_int(rank, "rss_bytes")).text, tw_text_growth_of(rank).text);
    }
    write_rest(out, tw_json_int(job, "rank_count"), total < limit ? total : limit, "rank");
    tw_list_clear(&rows, NULL);
}

void tw_text_write_regions(FILE *out, const json_object *job, size_t limit)
{
    json_object *regions = tw_json_get(job, "regions");
    if (tw_json_length(regions) == 0)
        return;
    fputs("\nRegions\n", out);
    tw_text_line(out, "  %11s  %11s  %11s  %11s  %11s  %s", "NET LIVE", "CREATED", "FREED",
                 "ENTRIES", "SECONDS", "REGION");
    for (size_t i = 0; i < tw_json_length(regions) && i < limit; i++) {
        json_object *region = tw_json_at(regions, i);
        size_t depth = tw_json_length(tw_json_get(region, "path"));
        int64_t unmatched = tw_json_int(region, "unmatched_ends");
        tw_text_line(
            out, "  %11s  %11s  %11s  %11s  %11.3f  %*s%s  %s",
            tw_format_count(tw_json_int(region, "net_live")).text,
            tw_format_count(tw_json_int(region, "created")).text,
            tw_format_count(tw_json_int(region, "freed")).text,
            tw_format_count(tw_json_int(region, "entries")).text, tw_json_double(region, "seconds"),
            depth > 0 && depth < 64 ? 2 * (int)depth - 2 : 0, "", tw_json_text(region, "name"),
            unmatched ? tw_text_phrase("(%s)", tw_text_plural(unmatched, "unmatched end").text).text
                      : "");
    }
    write_rest(out, (int64_t)tw_json_length(regions), limit, "region");
}

void tw_text_write_jobs(FILE *out, json_object *jobs)
{
    int width = widest(jobs, "id", "JOB");
    tw_text_line(out, "%-*s  %-16s  %6s  %5s  %-8s  %-10s  %9s  %s", width, "JOB", "STARTED",
                 "TIME", "RANKS", "STATE", "VERDICT", "LIVE", "NAME");
    for (size_t i = 0; i < tw_json_length(jobs); i++) {
        json_object *job = tw_json_at(jobs, i);
        struct tw_phrase remarks = {""};
        if (*tw_json_text(job, "scheduler_id"))
            remarks = tw_text_phrase("batch job %s", tw_json_text(job, "scheduler_id"));
        if (tw_json_int(job, "misuse_count") > 0)
            tw_text_append(&remarks,
                           tw_text_plural(tw_json_int(job, "misuse_count"), "misuse").text);
        if (!tw_json_bool(job, "complete"))
            tw_text_append(&remarks, "incomplete");
        tw_text_line(out, "%-*s  %-16.16s  %6s  %5lld  %-8s  %-10s  %9s  %s %s", width,
                     tw_json_text(job, "id"), tw_text_local_time(job, "started").text,
                     tw_text_span(tw_job_seconds(job)).text,
                     (long long)tw_json_int(job, "rank_count"), tw_json_text(job, "state"),
                     tw_json_text(job, "condition"), tw_text_count(job, "live").text,
                     tw_text_clip(tw_json_text(job, "name"), 60).text,
                     *remarks.text ? tw_text_phrase("(%s)", remarks.text).text : "");
    }
}
