#include "cli/top/tables.h"

#include <inttypes.h>

#include "cli/top/curves.h"
#include "cli/top/details.h"
#include "cli/top/screen.h"
#include "document/fields.h"
#include "document/limit_rows.h"
#include "views/text_parts.h"

enum {
    TREND_COLUMNS = 12
};

static json_object *site_rows(const struct tw_table_source *source)
{
    json_object *rows = tw_text_entries(source->job, source->only, SIZE_MAX), *row;
    for (size_t i = 0; (row = tw_json_at(rows, i)); i++) {
        double shares[TREND_COLUMNS];
        tw_curve_of_site(source->job, row, shares, TREND_COLUMNS);
        tw_curve_scale(shares, TREND_COLUMNS);
        tw_json_set_string(row, "sparkline", tw_screen_bars(shares, TREND_COLUMNS, 0, 1).text);
    }
    return rows;
}

static json_object *rank_rows(const struct tw_table_source *source)
{
    return tw_text_rank_rows(source->job, source->only);
}

static json_object *rank_site_rows(const struct tw_table_source *source)
{
    return tw_text_rank_sites(source->job, source->only, source->rank, source->answers);
}

static json_object *finding_rows(const struct tw_table_source *source)
{
    return tw_text_findings(source->job, source->only);
}

static json_object *node_rows(const struct tw_table_source *source)
{
    return tw_text_node_rows(source->job, source->only);
}

static json_object *job_rows(const struct tw_table_source *source)
{
    json_object *rows = tw_text_job_rows(tw_json_get(source->listing, "jobs"));
    const json_object *unreadable = tw_json_get(source->listing, "unreadable");
    for (size_t i = 0; tw_json_string_at(unreadable, i); i++) {
        json_object *row = tw_json_append(rows, tw_json_object());
        tw_json_set_string(row, "id", tw_json_string_at(unreadable, i));
        tw_json_set_string(row, "condition", "unreadable");
    }
    return rows;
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

static struct tw_phrase culprit_cell(const json_object *rank)
{
    return tw_json_get(rank, "site") ? place_cell(tw_json_get(rank, "site"))
                                     : (struct tw_phrase){""};
}

static struct tw_phrase ignored_cell(const json_object *row)
{
    return tw_text_phrase("%s", tw_json_bool(row, "ignored") ? "ignored" : "");
}

static double live_score(const json_object *row)
{
    return (double)tw_json_count(row, "live");
}

static double own_live_score(const json_object *site)
{
    return tw_json_double(site, "live_at_most");
}

static double start_score(const json_object *job)
{
    return tw_json_time(job, "started");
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
    {"TREND", TREND_COLUMNS, .field = "sparkline", .least_screen = 76},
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
    {"PEAK", .is_number = true, .count = "peak", .least_screen = 120},
    {"CREATED", .is_number = true, .count = "created", .least_screen = 140},
    {"MEMORY", .is_number = true, .cell = memory_cell, .least_screen = 72},
    {"STATE", 8, .field = "state"},
    {"PID", .is_number = true, .cell = pid_cell, .least_screen = 80},
    {"NODE", .is_fitted = true, .field = "host"},
    {"LOOK AT", 0, .cell = culprit_cell, .least_screen = 86},
    {0},
};

static const struct tw_column rank_site_columns[] = {
    {"LIVE", .is_number = true, .cell = tw_own_live},
    KIND_COLUMN(36),
    {"ABOUT", .is_number = true, .cell = tw_text_bare_size, .least_screen = 76},
    {"GROWTH", .is_number = true, .cell = tw_own_growth, .least_screen = 40},
    {"IN JOB", .is_number = true, .count = "job_live", .least_screen = 60},
    {"MADE IN", 0, .cell = place_cell},
    {0},
};

static const struct tw_column finding_columns[] = {
    {"COUNT", .is_number = true, .count = "count"},
    {"", .is_fitted = true, .cell = ignored_cell},
    {"MISUSE", 34, .cell = tw_text_finding, .least_screen = 70},
    {"LAUNCH", .cell = blamed_cell, .least_screen = 40, .is_launch = true},
    {"CALLED IN", 0, .cell = place_cell},
    {0},
};

static const struct tw_column node_columns[] = {
    {"LIVE", .is_number = true, .count = "live"},
    KIND_COLUMN(36),
    {"GROWTH", .is_number = true, .cell = tw_text_growth_of, .least_screen = 50},
    {"VERDICT", 7, .cell = tw_text_node_verdict},
    {"STATE", 8, .field = "state", .least_screen = 36},
    {"UPDATED", .is_fitted = true, .cell = age_cell, .least_screen = 60},
    {"RANKS", 12, .field = "rank_ranges", .least_screen = 76},
    {"NODE", 0, .field = "host"},
    {0},
};

static const struct tw_column job_columns[] = {
    {"JOB", 12, .field = "id"},
    {"STARTED", 16, .cell = started_cell, .least_screen = 86},
    {"STATE", .is_fitted = true, .cell = state_cell, .least_screen = 36},
    {"VERDICT", 11, .cell = tw_text_condition},
    {"LIVE", .is_number = true, .count = "live", .least_screen = 64},
    KIND_COLUMN(64),
    {"ABOUT", .is_number = true, .cell = tw_text_bare_size, .least_screen = 100},
    {"NAME", 0, .field = "name"},
    {0},
};

static const struct tw_order site_orders[] = {
    {.name = "worst"},
    {"live", .score = live_score},
    {"growth", .score = growth_score},
    {"created", .score = created_score},
    {"size", .score = size_score},
    {0},
};
static const struct tw_order rank_orders[] = {
    {"worst", .score = tw_site_harm},
    {.name = "rank"},
    {"growth", .score = growth_score},
    {"memory", .score = memory_score},
    {0},
};
static const struct tw_order rank_site_orders[] = {
    {.name = "worst"}, {"live", .score = own_live_score}, {"size", .score = size_score}, {0}};
static const struct tw_order finding_orders[] = {{.name = "count"}, {0}};
static const struct tw_order node_orders[] = {
    {.name = "worst"},
    {"name", .field = "host"},
    {"live", .score = live_score},
    {"age", .score = staleness_score},
    {0},
};
static const struct tw_order job_orders[] = {
    {.name = "running"},
    {"newest", .score = start_score},
    {"live", .score = live_score},
    {"growth", .score = leak_score},
    {"time left", .score = urgency_score},
    {"name", .field = "name"},
    {0},
};

const struct tw_table tw_tables[TW_TABLES] = {
    [TW_TABLE_SITES] = {"Sites", "sites", site_rows, "No handle has been made.", site_columns,
                        site_orders, id_key, tw_describe_site, "stack"},
    [TW_TABLE_RANKS] = {"Ranks", "ranks", rank_rows, "No MPI process has been seen.", rank_columns,
                        rank_orders, process_key, tw_describe_rank, "its sites"},
    [TW_TABLE_FINDINGS] = {"Findings", "findings", finding_rows, "No misuse has been seen.",
                           finding_columns, finding_orders, finding_key, tw_describe_finding,
                           "stack"},
    [TW_TABLE_NODES] = {"Nodes", "hosts", node_rows, "No node has reported.", node_columns,
                        node_orders, process_key, NULL, NULL},
    [TW_TABLE_JOBS] = {"Jobs", "jobs", job_rows, "No jobs yet.", job_columns, job_orders, id_key,
                       NULL, "watch"},
    [TW_TABLE_RANK_SITES] = {"Rank", "", rank_site_rows, "No site of this rank's is listed.",
                             rank_site_columns, rank_site_orders, id_key, tw_describe_rank_site,
                             "stack"},
};
