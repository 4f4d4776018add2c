#include <inttypes.h>
#include <stdlib.h>

#include "cli/command.h"
#include "client/source.h"
#include "document/vocabulary.h"
#include "merge/sum.h"
#include "model/kind_words.h"
#include "shim/common/hash.h"
#include "views/text_parts.h"

/* As diff(1) has them. */
enum {
    NONE_GAINED = 0,
    SOME_GAINED = 1,
    TROUBLE = 2
};

enum {
    PLACE_WIDTH = 160
};

static const char *handle;
static const struct tw_option options[] = {
    {"handle", "KIND|any", "the kind of handle to compare (datatype), or every kind",
     .value = &handle},
    {0},
};

/* Sites that differ only in their line numbers are one path. */
static uint64_t key_of(const json_object *site)
{
    const json_object *stack = tw_json_get(site, "stack");
    uint64_t hash = tw_hash_string(TW_HASH_START, tw_json_text(site, "call"));
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        const json_object *frame = tw_json_at(stack, i);
        const char *function = tw_json_string(frame, "function");
        const char *place = tw_json_text(frame, function ? "file" : "object");
        hash = tw_hash_string(tw_hash_string(hash, function), tw_text_basename(place));
    }
    return hash;
}

static double change(const json_object *path)
{
    return tw_json_double(path, "after") - tw_json_double(path, "before");
}

/* By key: what was live "before" and "after", and the "site" of the later job that has one. */
static void add_paths(json_object *paths, json_object *by_key, const json_object *block,
                      const char *side)
{
    json_object *sites = tw_sum_rows(tw_json_get(block, "sites"), tw_site_fields, key_of);
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        json_object *site = tw_json_at(sites, i);
        struct tw_phrase key = tw_text_phrase("%" PRIx64, key_of(site));
        json_object *path = tw_json_get(by_key, key.text);
        if (!path && (path = tw_json_append(paths, tw_json_object())))
            tw_json_set(by_key, key.text, json_object_get(path));
        tw_json_set_int(path, side, tw_json_count(site, "live"));
        tw_json_set(path, "site", json_object_get(site));
    }
    json_object_put(sites);
}

static json_object *list_paths(const json_object *before, const json_object *after, uint32_t kinds)
{
    json_object *paths = tw_json_array(), *by_key = tw_json_object();
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (kinds & TW_KIND_BIT(kind)) {
            add_paths(paths, by_key, tw_block_of(before, kind), "before");
            add_paths(paths, by_key, tw_block_of(after, kind), "after");
        }
    json_object_put(by_key);
    return paths;
}

/* The sites that gained, for a `sign` of 1, or that lost, for -1. */
static int64_t count_changed(const json_object *paths, int sign)
{
    int64_t count = 0;
    for (size_t i = 0; i < tw_json_length(paths); i++) {
        const json_object *path = tw_json_at(paths, i);
        count += !tw_json_bool(tw_json_get(path, "site"), "ignored") && sign * change(path) > 0;
    }
    return count;
}

static bool is_one_kind(uint32_t kinds)
{
    return __builtin_popcount(kinds) == 1;
}

static struct tw_phrase live_noun(uint32_t kinds)
{
    return tw_text_phrase("live %s",
                          is_one_kind(kinds) ? tw_kinds_words(kinds, "").text : "handle");
}

static void write_side(const char *label, const json_object *job, uint32_t kinds)
{
    int64_t live = 0;
    bool is_complete = tw_json_bool(job, "complete");
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        const json_object *block = kinds & TW_KIND_BIT(kind) ? tw_block_of(job, kind) : NULL;
        live += tw_json_count(block, "live");
        is_complete &= !block || tw_json_bool(block, "complete");
    }
    tw_text_line(stdout, "%-7s %s (%s): %s on %s%s", label, tw_json_text(job, "name"),
                 tw_json_text(job, "id"), tw_text_plural(live, live_noun(kinds).text).text,
                 tw_text_plural(tw_json_int(job, "rank_count"), "rank").text,
                 is_complete ? "" : ", incomplete");
}

static void write_path(const json_object *path, bool with_kind)
{
    const json_object *site = tw_json_get(path, "site");
    int64_t after = tw_json_int(path, "after");
    tw_text_line(stdout, "%10s  %s -> %s  %s%s",
                 tw_text_phrase("%s%s", change(path) > 0 ? "+" : "-",
                                tw_format_count(llabs((int64_t)change(path))).text)
                     .text,
                 tw_format_count(tw_json_int(path, "before")).text,
                 with_kind ? tw_text_plural(after, tw_json_text(site, "handle")).text
                           : tw_format_count(after).text,
                 tw_text_site_call(site), tw_json_bool(site, "ignored") ? "  (ignored)" : "");
    tw_text_line(stdout, "%10s  %s", "", tw_text_site_place(site, PLACE_WIDTH).text);
}

static void mention_others(const json_object *before, const json_object *after, uint32_t others)
{
    uint32_t gaining = 0;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        json_object *paths = list_paths(before, after, others & TW_KIND_BIT(kind));
        gaining |= count_changed(paths, 1) > 0 ? TW_KIND_BIT(kind) : 0;
        json_object_put(paths);
    }
    if (gaining)
        tw_text_line(stdout, "other sites gained live %s; see --handle any",
                     tw_kinds_plurals(gaining).text);
}

/* Returns the exit status. */
static int compare(const json_object *before, const json_object *after, uint32_t wanted)
{
    uint32_t in_both = tw_watched_of(before) & tw_watched_of(after), kinds = wanted & in_both;
    uint32_t in_one = wanted & (tw_watched_of(before) ^ tw_watched_of(after));
    if (!kinds)
        return TW_COMMAND_FAIL(TROUBLE, "the two jobs watched no kind of handle in common");
    json_object *paths = list_paths(before, after, kinds);
    struct tw_list sorted = tw_text_sort_rows(paths, change);
    int64_t gained = count_changed(paths, 1), lost = count_changed(paths, -1);
    write_side("before:", before, kinds);
    write_side("after:", after, kinds);
    for (size_t i = 0; i < sorted.count; i++)
        if (change(sorted.items[i]) != 0)
            write_path(sorted.items[i], !is_one_kind(kinds));
    tw_list_clear(&sorted, NULL);
    json_object_put(paths);
    tw_text_line(stdout, "%s gained %ss, and %s lost some", tw_text_plural(gained, "site").text,
                 live_noun(kinds).text, tw_format_count(lost).text);
    if (in_one)
        tw_text_line(stdout, "%s are not compared, since only one of the jobs watched them",
                     tw_kinds_plurals(in_one).text);
    if (!handle)
        mention_others(before, after, in_both & ~kinds);
    return tw_command_check_output() ? TROUBLE : gained > 0 ? SOME_GAINED : NONE_GAINED;
}

static bool lacks_sites(const json_object *job, uint32_t kinds)
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (kinds & TW_KIND_BIT(kind) &&
            tw_json_get(tw_json_get(tw_block_of(job, kind), "cut"), "sites"))
            return true;
    return false;
}

/* Sites that are missing for another reason would pass for leaks that were fixed. */
static json_object *load(char *operand, uint32_t kinds)
{
    json_object *job = tw_source_fetch(&operand, 1, TW_DETAIL_FULL);
    if (!job)
        return NULL;
    if (tw_json_is(job, "verdict", "unseen"))
        tw_log("%s: no MPI process was seen, so there is nothing to compare", operand);
    else if (!(kinds & tw_watched_of(job)))
        tw_log("%s did not watch %s, but only %s; see --handle", operand,
               tw_kinds_plurals(kinds).text, tw_kinds_plurals(tw_watched_of(job)).text);
    else if (lacks_sites(job, kinds))
        tw_log("%s lacks some of its sites; use 'typewatch report --format json'", operand);
    else
        return job;
    json_object_put(job);
    return NULL;
}

static int run(struct tw_arguments arguments)
{
    int kind = handle ? tw_kind_named(handle) : TW_KIND_DATATYPE;
    if (kind < 0 && strcasecmp(handle, "any") != 0)
        return TW_COMMAND_FAIL(
            TROUBLE, "--handle: '%s' is not a kind of handle; choose one of %s or any",
            tw_text_clip(handle, 80).text, tw_kinds_words(TW_ALL_KINDS, ", ").text);
    uint32_t kinds = kind < 0 ? TW_ALL_KINDS : TW_KIND_BIT(kind);
    json_object *before = load(arguments.operands[0], kinds),
                *after = before ? load(arguments.operands[1], kinds) : NULL;
    int status = after ? compare(before, after, kinds) : TROUBLE;
    json_object_put(before);
    json_object_put(after);
    return status;
}

const struct tw_command tw_diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .summary = "List the sites that gained or lost live handles between two jobs",
    .details = "Each is a JOB or a report FILE. Sites are matched by their stacks without line\n"
               "numbers, so the program may have been edited and rebuilt. The exit status is 1 if\n"
               "any site gained, 2 if the jobs cannot be compared, and otherwise 0. Without\n"
               "--handle, only datatypes count.\n\n"
               "Examples:\n"
               "  typewatch diff 7f3a9c latest\n"
               "  typewatch diff main.json branch.json --handle any\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = options,
    .run = run,
};
