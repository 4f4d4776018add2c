#include "cli/top/tables.h"

#include <inttypes.h>
#include <math.h>

#include "cli/top/screen.h"
#include "document/fields.h"
#include "document/limit_rows.h"
#include "views/text_parts.h"

enum {
    TREND_COLUMNS = 12
};

static json_object *site_rows(const json_object *job, const char *only)
{
    return tw_text_entries(job, only, SIZE_MAX);
}

static json_object *job_rows(const json_object *listing, const char *only)
{
    (void)only;
    return tw_text_job_rows(tw_json_get(listing, "jobs"));
}

static struct tw_phrase memory_cell(const json_object *row)
{
    return tw_text_phrase("%s", tw_format_bytes(tw_json_int(row, "rss_bytes")).text);
}

static struct tw_phrase pid_cell(const json_object *row)
{
    return tw_text_phrase("%lld", (long long)tw_json_int(row, "pid"));
}

static struct tw_phrase age_cell(const json_object *row)
{
    return tw_text_phrase("%s", tw_text_age(row).text);
}

static struct tw_phrase started_cell(const json_object *row)
{
    return tw_text_phrase("%.16s", tw_text_local_time(row, "started").text);
}

static struct tw_phrase growth_cell(const json_object *row)
{
    if (tw_json_bool(row, "ignored"))
        return tw_text_phrase("ignored");
    if (tw_judged_of(row) == TW_JUDGED_HOARD)
        return tw_text_phrase("hoarded");
    return tw_text_is_in_doubt(row) ? tw_text_phrase("too short") : tw_text_growth_of(row);
}

static struct tw_phrase blamed_cell(const json_object *row)
{
    return tw_text_blamed_briefly(row, TW_LAUNCH_COLUMNS);
}

static struct tw_phrase launch_cell(const json_object *rank)
{
    return tw_text_short_name(tw_json_text(rank, "launch"), TW_LAUNCH_COLUMNS);
}

/* Only a job that runs has time left, so one column serves for both. */
static struct tw_phrase state_cell(const json_object *job)
{
    const json_object *deadline = tw_text_deadline(job);
    return deadline ? tw_text_phrase("~%s", tw_text_bare(tw_text_time_left(deadline)).text)
                    : tw_text_phrase("%s", tw_json_text(job, "state"));
}

static struct tw_phrase place_cell(const json_object *row)
{
    return tw_text_site_place(row, SIZE_MAX);
}

static struct tw_phrase finding_cell(const json_object *row)
{
    return tw_text_phrase("%s%s", tw_json_bool(row, "ignored") ? "(ignored) " : "",
                          tw_text_finding(row).text);
}

static struct tw_phrase trend_cell(const json_object *row)
{
    json_object *trend = tw_json_get(row, "trend");
    size_t length = tw_json_length(trend);
    double shares[TREND_COLUMNS] = {0}, highest = 1;
    for (size_t i = 0; i < TREND_COLUMNS && length > 0; i++) {
        shares[i] =
            json_object_get_double(tw_json_at(trend, i * (length - 1) / (TREND_COLUMNS - 1)));
        highest = fmax(highest, shares[i]);
    }
    for (size_t i = 0; i < TREND_COLUMNS; i++)
        shares[i] /= highest;
    return tw_screen_bars(shares, length > 0 ? TREND_COLUMNS : 0, 0, 1);
}

static double live_score(const json_object *row)
{
    return (double)tw_json_count(row, "live");
}

static double created_score(const json_object *row)
{
    return (double)tw_json_count(row, "created");
}

static double size_score(const json_object *row)
{
    return tw_json_double(row, "bytes");
}

static double urgency_score(const json_object *job)
{
    return tw_limit_nearness(tw_text_deadline(job));
}

static double growth_score(const json_object *row)
{
    return tw_json_double(row, "growth_per_minute");
}

static double leak_score(const json_object *job)
{
    return growth_score(tw_json_get(job, "headline"));
}

static double memory_score(const json_object *row)
{
    return tw_json_double(row, "rss_bytes");
}

static double staleness_score(const json_object *row)
{
    return -tw_json_time(row, "updated");
}

static struct tw_phrase id_key(const json_object *row)
{
    return tw_text_phrase("%s", tw_json_text(row, "id"));
}

static struct tw_phrase process_key(const json_object *row)
{
    return tw_text_phrase("%s %s", pid_cell(row).text, tw_json_text(row, "host"));
}

static struct tw_phrase finding_key(const json_object *row)
{
    return tw_text_phrase("%" PRIx64, tw_row_key(tw_finding_fields, row));
}

/* The short form starts at the user's own frame, since only a few lines of it may show. */
static void write_frames(FILE *out, const json_object *stack, bool in_full)
{
    if (in_full) {
        tw_text_write_frames(out, 0, stack);
        return;
    }
    bool reached = false;
    struct tw_phrase via = tw_text_via(stack);
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        const json_object *frame = tw_json_at(stack, i);
        bool leads = frame == tw_text_lead(stack);
        reached |= leads;
        if (reached)
            tw_text_line(out, "  %s", tw_text_frame_via(frame, leads ? via.text : "").text);
    }
}

static void write_blamed(FILE *out, const json_object *row, bool in_full)
{
    struct tw_phrase words = tw_text_blamed(row);
    if (in_full)
        tw_text_write_blamed(out, 0, row);
    else if (*words.text)
        tw_text_line(out, "%s", words.text);
}

static void describe_site(FILE *out, const json_object *site, bool in_full)
{
    tw_text_line(out, "%s", tw_text_site_calls(site).text);
    struct tw_phrase facts = in_full ? (struct tw_phrase){""} : tw_text_size(site);
    tw_text_append(&facts, tw_text_site_facts(site).text);
    if (in_full)
        tw_text_line(out, "%s", tw_text_totals(site).text);
    tw_text_line(out, "%s", facts.text);
    write_blamed(out, site, in_full);
    if (in_full)
        fputc('\n', out);
    write_frames(out, tw_json_get(site, "stack"), in_full);
    if (tw_json_bool(site, "truncated"))
        fputs("  (and outer frames that were not recorded)\n", out);
}

static void write_related(FILE *out, const char *title, const json_object *stack, bool in_full)
{
    if (tw_json_length(stack) > 0)
        tw_text_line(out, "%s", title);
    write_frames(out, stack, in_full);
}

static void describe_finding(FILE *out, const json_object *finding, bool in_full)
{
    struct tw_phrase title = finding_cell(finding);
    tw_text_append(&title, tw_text_ranks(tw_json_string(finding, "rank_ranges")).text);
    tw_text_line(out, "%s", title.text);
    write_blamed(out, finding, in_full);
    write_frames(out, tw_json_get(finding, "stack"), in_full);
    write_related(out, tw_text_made_in(finding).text, tw_json_get(finding, "created_stack"),
                  in_full);
    write_related(out, "and first freed in", tw_json_get(finding, "freed_stack"), in_full);
}

/* It says what the count before it is of. */
#define KIND_COLUMN(least)                                                                         \
    {                                                                                              \
        "", TW_KIND_COLUMNS, .cell = tw_text_live_noun, .least_screen = (least), .is_kind = true   \
    }

static const struct tw_column site_columns[] = {
    {"LIVE", .is_number = true, .count = "live"},
    KIND_COLUMN(36),
    {"ABOUT", .is_number = true, .cell = tw_text_bare_size, .least_screen = 64},
    {"GROWTH", .is_number = true, .cell = growth_cell, .least_screen = 60},
    {"TREND", TREND_COLUMNS, .cell = trend_cell, .least_screen = 76},
    {"CREATED", .is_number = true, .count = "created", .least_screen = 100},
    {"RANKS", 12, .field = "rank_ranges", .least_screen = 120},
    {"CALL", 24, .field = "call", .least_screen = 150},
    {"LAUNCH", .cell = blamed_cell, .least_screen = 40, .is_launch = true},
    {"MADE IN", 0, .cell = place_cell},
    {0},
};

static const struct tw_column rank_columns[] = {
    {"LAUNCH", .cell = launch_cell, .is_launch = true},
    {"RANK", .is_number = true, .cell = tw_text_rank_label},
    {"LIVE", .is_number = true, .count = "live"},
    KIND_COLUMN(36),
    {"ABOUT", .is_number = true, .cell = tw_text_bare_size, .least_screen = 90},
    {"GROWTH", .is_number = true, .cell = growth_cell, .least_screen = 60},
    {"PEAK", .is_number = true, .count = "peak", .least_screen = 100},
    {"CREATED", .is_number = true, .count = "created", .least_screen = 120},
    {"MEMORY", .is_number = true, .cell = memory_cell, .least_screen = 72},
    {"STATE", 8, .field = "state"},
    {"PID", .is_number = true, .cell = pid_cell, .least_screen = 80},
    {"NODE", 0, .field = "host"},
    {0},
};

static const struct tw_column finding_columns[] = {
    {"COUNT", .is_number = true, .count = "count"},
    {"MISUSE", 34, .cell = finding_cell, .least_screen = 70},
    {"LAUNCH", .cell = blamed_cell, .least_screen = 40, .is_launch = true},
    {"CALLED IN", 0, .cell = place_cell},
    {0},
};

static const struct tw_column node_columns[] = {
    {"LIVE", .is_number = true, .count = "live"},
    KIND_COLUMN(36),
    {"STATE", 8, .field = "state"},
    {"UPDATED", 10, .cell = age_cell},
    {"RANKS", 16, .field = "rank_ranges", .least_screen = 70},
    {"NODE", 0, .field = "host"},
    {0},
};

static const struct tw_column job_columns[] = {
    {"JOB", 12, .field = "id"},
    {"STARTED", 16, .cell = started_cell, .least_screen = 86},
    {"STATE", 12, .cell = state_cell, .least_screen = 36},
    {"VERDICT", 11, .cell = tw_text_condition},
    {"LIVE", .is_number = true, .count = "live", .least_screen = 64},
    KIND_COLUMN(64),
    {"ABOUT", .is_number = true, .cell = tw_text_bare_size, .least_screen = 100},
    {"NAME", 0, .field = "name"},
    {0},
};

static const struct tw_order site_orders[] = {
    {"worst", NULL},          {"live", live_score},
    {"growth", growth_score}, {"created", created_score},
    {"size", size_score},     {0},
};
static const struct tw_order rank_orders[] = {
    {"worst", tw_site_harm},
    {"rank", NULL},
    {"growth", growth_score},
    {"memory", memory_score},
    {0},
};
static const struct tw_order finding_orders[] = {{"count", NULL}, {0}};
static const struct tw_order node_orders[] = {
    {"worst", tw_text_node_concern}, {"name", NULL}, {"age", staleness_score}, {0}};
static const struct tw_order job_orders[] = {{"newest", NULL},
                                             {"live", live_score},
                                             {"growth", leak_score},
                                             {"time left", urgency_score},
                                             {0}};

const struct tw_table tw_tables[TW_TABLES] = {
    [TW_TABLE_SITES] = {"Sites", "sites", site_rows, "No handle has been made.", site_columns,
                        site_orders, id_key, describe_site},
    [TW_TABLE_RANKS] = {"Ranks", "ranks", tw_text_rank_rows, "No MPI process has been seen.",
                        rank_columns, rank_orders, process_key, NULL},
    [TW_TABLE_FINDINGS] = {"Findings", "findings", tw_text_findings, "No misuse has been seen.",
                           finding_columns, finding_orders, finding_key, describe_finding},
    [TW_TABLE_NODES] = {"Nodes", "hosts", tw_text_node_rows, "No node has reported.", node_columns,
                        node_orders, process_key, NULL},
    [TW_TABLE_JOBS] = {"Jobs", "jobs", job_rows, "No jobs yet.", job_columns, job_orders, id_key,
                       NULL},
};
