#include "document/fields.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/list.h"
#include "base/words.h"
#include "document/launch_rows.h"
#include "document/limit_rows.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"

enum {
    URGENT_ROWS = 20
};

static double worst_state(const json_object *job)
{
    return tw_word_index(tw_json_text(job, "state"),
                         (const char *[]){"finished", "lost", "died", "running", NULL});
}

/* A host has the state, and the daemon, of the part whose counts are least sure. */
static double least_sure(const json_object *host)
{
    return tw_word_index(tw_json_text(host, "state"),
                         (const char *[]){"finished", "died", "running", "lost", NULL});
}

static double worst_verdict(const json_object *block)
{
    return tw_word_index(tw_json_text(block, "verdict"),
                         (const char *[]){"unseen", "clean", "unfreed", "growing", NULL});
}

/* The node that only launches the job knows it as "mpiexec". */
static double has_ranks(const json_object *job)
{
    return tw_json_int(job, "rank_count") > 0;
}

static double has_failed(const json_object *job)
{
    return tw_json_int(job, "exit_status") != 0;
}

static double runs(const json_object *job)
{
    return tw_json_is(job, "state", "running");
}

static double holds_handles(const json_object *site)
{
    return tw_json_count(site, "live") > 0;
}

/* An ignored row is never `growing`. */
static double leaks(const json_object *row)
{
    return tw_json_bool(row, "growing") || tw_judged_of(row) >= TW_JUDGED_HOARD;
}

static double worst_judged(const json_object *row)
{
    return tw_judged_of(row);
}

static double left_worst(const json_object *site)
{
    return (double)tw_json_int(site, "most_left") + leaks(site) * 0x1p50;
}

static double leaks_fastest(const json_object *job)
{
    return tw_json_double(tw_json_get(job, "headline"), "growth_per_minute");
}

/* Of ranks that are as near, the lowest stands for all, whichever node has it. */
static double is_nearest(const json_object *limit)
{
    return tw_limit_nearness(limit) - tw_rank_number_of(limit) * 0x1p-48;
}

#define ROW(pointer) (*(json_object *const *)(pointer))

static int by_host(const void *a, const void *b)
{
    return strverscmp(tw_json_text(ROW(a), "host"), tw_json_text(ROW(b), "host"));
}

static int by_rank(const void *a, const void *b)
{
    int order = !tw_json_get(ROW(a), "rank") - !tw_json_get(ROW(b), "rank");
    order = order ? order
                  : tw_descending(tw_json_double(ROW(b), "rank"), tw_json_double(ROW(a), "rank"));
    return order ? order : by_host(a, b);
}

static int by_resource(const void *a, const void *b)
{
    return tw_resource_named(tw_json_string(ROW(a), "resource")) -
           tw_resource_named(tw_json_string(ROW(b), "resource"));
}

static int by_id(const void *a, const void *b)
{
    return strverscmp(tw_json_text(ROW(a), "id"), tw_json_text(ROW(b), "id"));
}

static int by_counts(const void *a, const void *b)
{
    return tw_site_order(tw_counts_of(ROW(a)), tw_json_text(ROW(a), "id"), tw_counts_of(ROW(b)),
                         tw_json_text(ROW(b), "id"));
}

static int by_live(const void *a, const void *b)
{
    int order = tw_descending(tw_json_double(ROW(a), "live"), tw_json_double(ROW(b), "live"));
    return order ? order : by_rank(a, b);
}

static int by_start(const void *a, const void *b)
{
    int order = tw_descending(tw_json_time(ROW(b), "started"), tw_json_time(ROW(a), "started"));
    return order ? order : by_id(a, b);
}

static int by_from(const void *a, const void *b)
{
    int order = strcmp(tw_json_text(ROW(a), "from"), tw_json_text(ROW(b), "from"));
    return order ? order : by_host(a, b);
}

static int by_leftover_harm(const void *a, const void *b)
{
    int order = tw_descending(tw_leftover_row_harm(ROW(a)), tw_leftover_row_harm(ROW(b)));
    return order ? order : strcmp(tw_json_text(ROW(a), "id"), tw_json_text(ROW(b), "id"));
}

static int by_seconds(const void *a, const void *b)
{
    int order = tw_descending(tw_json_double(ROW(a), "seconds"), tw_json_double(ROW(b), "seconds"));
    return order ? order : strcmp(tw_json_text(ROW(a), "id"), tw_json_text(ROW(b), "id"));
}

static int by_count(const void *a, const void *b)
{
    int order = tw_descending(tw_json_double(ROW(a), "count"), tw_json_double(ROW(b), "count"));
    return order ? order
                 : tw_descending((double)tw_row_key(tw_finding_fields, ROW(a)),
                                 (double)tw_row_key(tw_finding_fields, ROW(b)));
}

/* Keeps a region with its children. */
static int by_path(const void *a, const void *b)
{
    for (size_t i = 0;; i++) {
        const char *x = tw_json_string_at(tw_json_get(ROW(a), "path"), i);
        const char *y = tw_json_string_at(tw_json_get(ROW(b), "path"), i);
        if (!x || !y || strcmp(x, y) != 0)
            return x && y ? strcmp(x, y) : !y - !x;
    }
}

/* clang-format off */
#define KEPT(head, cut, few_nodes, many_nodes) .kept = (const int[]){head, cut, few_nodes, many_nodes}
#define LIST .check = TW_CHECK_LIST
#define NONE TW_NO_LIST
#define ALL INT32_MAX
#define PARTIAL {"partial", .merge = TW_MERGE_MOST}

#define CALL_PATH_FIELDS \
    {"id", .merge = TW_MERGE_KEY}, \
    {"handle", .merge = TW_MERGE_FIRST}, \
    {"call", .merge = TW_MERGE_FIRST}, \
    {"calls", .merge = TW_MERGE_SUM}, \
    {"seconds", .merge = TW_MERGE_SUM}, \
    {"overflow", .merge = TW_MERGE_MOST}, \
    {"truncated", .merge = TW_MERGE_MOST}, \
    {"stack", .merge = TW_MERGE_FIRST}, \
    PARTIAL

static const struct tw_field call_path_fields[] = {CALL_PATH_FIELDS, {0}};

const struct tw_field tw_site_fields[] = {
    CALL_PATH_FIELDS,
    {"example", .merge = TW_MERGE_FIRST},
    {"type_name", .merge = TW_MERGE_FIRST},
    {"counts", TW_MERGE_SUM, .check = TW_CHECK_COUNTS},
    {"peak", .merge = TW_MERGE_MOST},
    {"most_left", .merge = TW_MERGE_MOST},
    {"bytes", .merge = TW_MERGE_SUM},
    {"growth_per_minute", .merge = TW_MERGE_TREND},
    {"growing", .merge = TW_MERGE_MOST},
    {"judged", TW_MERGE_FIRST, .precedence = worst_judged},
    {"launch", TW_MERGE_FIRST, .precedence = left_worst},
    {"ignored", .merge = TW_MERGE_LEAST},
    {"rank_ranges", TW_MERGE_RANKS, .precedence = holds_handles},
    {"growing_ranks", .merge = TW_MERGE_RANKS},
    {"top_ranks", TW_MERGE_TOP, .order = by_live},
    {"trend", .merge = TW_MERGE_STEPS},
    {"via", .merge = TW_MERGE_FIRST},
    {0},
};

const struct tw_field tw_finding_fields[] = {
    {"kind", .merge = TW_MERGE_KEY},
    {"handle", .merge = TW_MERGE_KEY},
    {"call", .merge = TW_MERGE_KEY},
    {"detail", .merge = TW_MERGE_KEY},
    {"count", .merge = TW_MERGE_SUM},
    {"ignored", .merge = TW_MERGE_LEAST},
    {"rank_ranges", .merge = TW_MERGE_RANKS},
    {"launch", .merge = TW_MERGE_FIRST},
    {"site_id", .merge = TW_MERGE_KEY},
    {"stack", .merge = TW_MERGE_KEY},
    {"created_site_id", .merge = TW_MERGE_KEY},
    {"created_stack", .merge = TW_MERGE_KEY},
    {"freed_site_id", .merge = TW_MERGE_KEY},
    {"freed_stack", .merge = TW_MERGE_KEY},
    PARTIAL,
    {0},
};

static const struct tw_field region_fields[] = {
    {"name", .merge = TW_MERGE_FIRST},
    {"path", .merge = TW_MERGE_KEY},
    {"entries", .merge = TW_MERGE_SUM},
    {"created", .merge = TW_MERGE_SUM},
    {"freed", .merge = TW_MERGE_SUM},
    {"net_live", .merge = TW_MERGE_SUM},
    {"seconds", .merge = TW_MERGE_SUM},
    {"unmatched_ends", .merge = TW_MERGE_SUM},
    PARTIAL,
    {0},
};

#define GROWTH_FIELDS \
    {"growth_per_minute", .merge = TW_MERGE_TREND}, \
    {"verdict", TW_MERGE_FIRST, .precedence = worst_verdict}

static const struct tw_field growth_fields[] = {GROWTH_FIELDS, {0}};

static const struct tw_field host_fields[] = {
    {"host", .merge = TW_MERGE_KEY},
    {"state", TW_MERGE_FIRST, .precedence = least_sure},
    {"updated", .merge = TW_MERGE_MOST},
    {"counts", .merge = TW_MERGE_SUM},
    {"live", .merge = TW_MERGE_SUM},
    {"rank_ranges", .merge = TW_MERGE_RANKS},
    {"daemon_pid", TW_MERGE_FIRST, .precedence = least_sure},
    {"checkpoint_seconds", .merge = TW_MERGE_MOST},
    {"parts", .merge = TW_MERGE_JOIN},
    GROWTH_FIELDS,
    {"handles", TW_MERGE_BLOCKS, .members = growth_fields},
    {0},
};

#define OF_NEAREST(name) {name, TW_MERGE_FIRST, .precedence = is_nearest}

static const struct tw_field limit_fields[] = {
    {"resource", .merge = TW_MERGE_KEY},
    OF_NEAREST("limit"), OF_NEAREST("used"), OF_NEAREST("rank"), OF_NEAREST("host"),
    OF_NEAREST("seconds_left"), OF_NEAREST("reached"), OF_NEAREST("handle"), OF_NEAREST("site_id"),
    OF_NEAREST("frame"), OF_NEAREST("via"), OF_NEAREST("source"), OF_NEAREST("level"),
    OF_NEAREST("growth_per_minute"), OF_NEAREST("after_time_limit"), OF_NEAREST("explained"),
    OF_NEAREST("series"),
    {0},
};

static const struct tw_field signal_fields[] = {
    {"id", .merge = TW_MERGE_KEY},
    {"signal", .merge = TW_MERGE_FIRST},
    {"time", .merge = TW_MERGE_FIRST},
    {"resource", .merge = TW_MERGE_FIRST},
    {"seconds_left", .merge = TW_MERGE_FIRST},
    {"world_size", .merge = TW_MERGE_MOST},
    {"rank_count", .merge = TW_MERGE_SUM},
    {"rank_ranges", .merge = TW_MERGE_RANKS},
    {0},
};

static const struct tw_field leftover_fields[] = {
    {"id", .merge = TW_MERGE_KEY},
    {"handle", .merge = TW_MERGE_FIRST},
    {"live", .merge = TW_MERGE_SUM},
    {"most_left", .merge = TW_MERGE_MOST},
    {"misuses", .merge = TW_MERGE_SUM},
    {"growth_per_minute", .merge = TW_MERGE_TREND},
    {"growing", .merge = TW_MERGE_MOST},
    {"judged", TW_MERGE_FIRST, .precedence = worst_judged},
    {"ignored", .merge = TW_MERGE_LEAST},
    {"rank_ranges", TW_MERGE_RANKS, .precedence = leaks},
    PARTIAL,
    {0},
};

const struct tw_field tw_launch_fields[] = {
    {"id", .merge = TW_MERGE_KEY},
    {"name", .merge = TW_MERGE_FIRST},
    {"command", .merge = TW_MERGE_FIRST},
    {"rank_count", .merge = TW_MERGE_SUM},
    {"state", TW_MERGE_FIRST, .precedence = worst_state},
    {"started", .merge = TW_MERGE_LEAST},
    {"ended", TW_MERGE_MOST, .precedence = runs},
    {"seconds", TW_MERGE_MOST, .precedence = runs},
    {"live", .merge = TW_MERGE_SUM},
    {"cut", .merge = TW_MERGE_ANEW},
    {"sites", TW_MERGE_ROWS, LIST, leftover_fields, by_leftover_harm, KEPT(0, 3, 3, 1),
     .harm = tw_leftover_row_harm},
    PARTIAL,
    {0},
};

#define BLOCK_FIELDS \
    {"complete", .merge = TW_MERGE_LEAST}, \
    {"incomplete_reasons", .merge = TW_MERGE_WORDS}, \
    {"verdict", TW_MERGE_FIRST, .precedence = worst_verdict, .check = TW_CHECK_TEXT}, \
    {"counts", TW_MERGE_SUM, .check = TW_CHECK_COUNTS}, \
    {"peak", .merge = TW_MERGE_MOST}, \
    {"ignored_live", .merge = TW_MERGE_SUM}, \
    {"bytes", .merge = TW_MERGE_SUM}, \
    {"ignored_bytes", .merge = TW_MERGE_SUM}, \
    {"growth_per_minute", .merge = TW_MERGE_TREND}, \
    {"calls", .merge = TW_MERGE_SUM}, \
    {"site_count", .merge = TW_MERGE_ANEW}, \
    {"partial", .merge = TW_MERGE_ANEW}, \
    {"finding_count", .merge = TW_MERGE_SUM}, \
    {"misuse_count", .merge = TW_MERGE_SUM}, \
    {"alert_count", .merge = TW_MERGE_SUM}, \
    {"cut", .merge = TW_MERGE_ANEW}, \
    {"ranks", TW_MERGE_JOIN, LIST, .order = by_rank, KEPT(NONE, 256, 256, 4)}, \
    {"sites", TW_MERGE_ROWS, LIST, tw_site_fields, by_counts, KEPT(0, 100, 100, 6)}, \
    {"findings", TW_MERGE_ROWS, LIST, tw_finding_fields, by_count, KEPT(8, 100, 50, 3)}, \
    {"call_paths", TW_MERGE_ROWS, LIST, call_path_fields, by_seconds, KEPT(NONE, NONE, 0, 0)}, \
    {"series", TW_MERGE_SERIES, LIST, KEPT(NONE, NONE, 120, 12)}

static const struct tw_field block_fields[] = {BLOCK_FIELDS, {0}};

const struct tw_field tw_job_fields[] = {
    {"schema", .merge = TW_MERGE_FIRST},
    {"id", TW_MERGE_FIRST, .check = TW_CHECK_TEXT},
    {"name", TW_MERGE_FIRST, .precedence = has_ranks},
    {"user", .merge = TW_MERGE_FIRST},
    {"command", TW_MERGE_FIRST, .precedence = has_ranks},
    {"scheduler_id", .merge = TW_MERGE_FIRST},
    {"scheduler_alias", .merge = TW_MERGE_FIRST},
    {"mpi", .merge = TW_MERGE_FIRST},
    {"state", TW_MERGE_FIRST, .precedence = worst_state, .check = TW_CHECK_TEXT},
    /* Both are decided again; a node's headline tells what lists that were cut no longer can. */
    {"headline", TW_MERGE_FIRST, .precedence = leaks_fastest},
    {"condition", .merge = TW_MERGE_ANEW},
    {"exit_status", TW_MERGE_FIRST, .precedence = has_failed},
    {"notes", .merge = TW_MERGE_WORDS},
    {"started", TW_MERGE_LEAST, .check = TW_CHECK_TIME},
    {"updated", TW_MERGE_MOST, .check = TW_CHECK_TIME},
    {"ended", TW_MERGE_MOST, .precedence = runs, .check = TW_CHECK_TIME},
    {"time_limit", .merge = TW_MERGE_MOST},
    {"rss_bytes", TW_MERGE_SUM, .precedence = runs},
    {"datatype_bytes", .merge = TW_MERGE_SUM},
    {"rank_seconds", .merge = TW_MERGE_SUM},
    {"rank_count", .merge = TW_MERGE_SUM},
    {"world_size", .merge = TW_MERGE_MOST},
    {"missing_ranks", .merge = TW_MERGE_ANEW},
    {"rank_ranges", .merge = TW_MERGE_RANKS},
    {"hosts", TW_MERGE_ROWS, LIST, host_fields, .order = by_host},
    {"watched", .merge = TW_MERGE_WORDS},
    {"limits", TW_MERGE_ROWS, LIST, limit_fields, .order = by_resource},
    {"signals", TW_MERGE_ROWS, LIST, signal_fields, .order = by_id},
    {"outages", TW_MERGE_JOIN, LIST, .order = by_from, KEPT(NONE, ALL, ALL, ALL)},
    {"trends_from", .merge = TW_MERGE_MOST},
    BLOCK_FIELDS,
    {"alerts", TW_MERGE_JOIN, LIST, KEPT(ALL, ALL, 100, 16)},
    {"launch_count", .merge = TW_MERGE_MOST},
    {"program_count", .merge = TW_MERGE_MOST},
    {"launches", TW_MERGE_ROWS, LIST, tw_launch_fields, by_start, KEPT(NONE, 100, 100, 4),
     .harm = tw_launch_row_harm},
    {"regions", TW_MERGE_ROWS, LIST, region_fields, by_path, KEPT(NONE, 100, 100, 8)},
    {"profile", TW_MERGE_PROFILE, KEPT(NONE, 50, 100, 0)},
    {"handles", TW_MERGE_BLOCKS, .members = block_fields},
    {"resume", TW_MERGE_ANEW, KEPT(NONE, NONE, NONE, NONE)},
    {0},
};
/* clang-format on */

/* A key is text, a list of text or a stack. */
static uint64_t hash_key(uint64_t hash, json_object *value)
{
    char id[TW_ID_SIZE];
    if (json_object_is_type(tw_json_at(value, 0), json_type_object)) {
        struct tw_stack stack = tw_stack_from_json(value);
        tw_stack_site_id(&stack, "", id);
        tw_stack_clear(&stack);
        return tw_hash_string(hash, id);
    }
    for (size_t i = 0; i < tw_json_length(value); i++)
        hash = tw_hash_string(hash, tw_json_string_at(value, i));
    return tw_hash_string(
        hash, json_object_is_type(value, json_type_string) ? json_object_get_string(value) : "");
}

uint64_t tw_row_key(const struct tw_field *fields, const json_object *row)
{
    uint64_t hash = TW_HASH_START;
    for (; fields->name; fields++)
        if (fields->merge == TW_MERGE_KEY)
            hash = hash_key(hash, tw_json_get(row, fields->name));
    return hash;
}

static bool has_type(const json_object *object, const char *key, json_type type)
{
    return json_object_is_type(tw_json_get(object, key), type);
}

static bool is_sound_row(const struct tw_field *field, const json_object *row)
{
    return json_object_is_type(row, json_type_object) &&
           !(field->members && tw_fields_find_damage(field->members, row));
}

static bool is_sound(const struct tw_field *field, const json_object *owner)
{
    if (!field->check && !field->members)
        return true;
    json_object *value = tw_json_get(owner, field->name);
    for (struct tw_json_member at = {.object = value};
         field->merge == TW_MERGE_BLOCKS && tw_json_next(&at);)
        if (!is_sound_row(field, at.value))
            return false;
    switch (field->check) {
    case TW_CHECK_TEXT:
        return *tw_json_text(owner, field->name) != '\0';
    case TW_CHECK_TIME:
        return !value || tw_json_time(owner, field->name) != 0;
    case TW_CHECK_COUNTS:
        return has_type(value, "created", json_type_int) &&
               has_type(value, "freed", json_type_int) && has_type(value, "live", json_type_int);
    case TW_CHECK_LIST:
        for (size_t i = 0; i < tw_json_length(value); i++)
            if (!is_sound_row(field, tw_json_at(value, i)))
                return false;
        return !value || json_object_is_type(value, json_type_array);
    default:
        return true;
    }
}

const char *tw_fields_find_damage(const struct tw_field *fields, const json_object *object)
{
    while (fields->name && is_sound(fields, object))
        fields++;
    return fields->name;
}

int64_t tw_field_kept(const struct tw_field *fields, const char *name, enum tw_extent extent)
{
    const struct tw_field *field = fields;
    while (field->name && strcmp(field->name, name) != 0)
        field++;
    return field->kept && extent != TW_EXTENT_WHOLE ? field->kept[extent] : INT64_MAX;
}

bool *tw_cut_choose(const double *harms, size_t count, size_t limit, enum tw_extent extent)
{
    bool is_summary = extent > TW_EXTENT_CUT;
    size_t *worst = tw_order_by_score(harms, count), room = is_summary ? limit : URGENT_ROWS;
    bool *kept = worst ? tw_allocated(calloc(count + 1, sizeof *kept)) : NULL;
    if (kept && !is_summary)
        memset(kept, true, MIN(limit, count));
    for (size_t i = 0; kept && i < count && room > 0; i++) {
        if (!is_summary && i > 0 && harms[worst[i]] < TW_MANY_BYTES)
            break;
        room -= !kept[worst[i]];
        kept[worst[i]] = true;
    }
    free(worst);
    return kept;
}
