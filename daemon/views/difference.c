#include "views/difference.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/json_deferred.h"
#include "document/vocabulary.h"
#include "merge/sum.h"
#include "model/kind_words.h"
#include "shim/common/hash.h"
#include "views/text_parts.h"

enum {
    SCHEMA = 1,
    PLACE_WIDTH = 160
};

/* Sites that differ only in their line numbers are one path. */
static uint64_t key_of(const json_object *site)
{
    json_object *stack = tw_json_open(tw_json_get(site, "stack"));
    uint64_t hash = tw_hash_string(TW_HASH_START, tw_json_text(site, "call"));
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        const json_object *frame = tw_json_at(stack, i);
        const char *function = tw_json_string(frame, "function");
        const char *place = tw_json_text(frame, function ? "file" : "object");
        hash = tw_hash_string(tw_hash_string(hash, function), tw_text_basename(place));
    }
    json_object_put(stack);
    return hash;
}

static double change(const json_object *path)
{
    return tw_json_double(path, "after") - tw_json_double(path, "before");
}

static json_object *obtain_path(json_object *paths, json_object *by_key, const json_object *site)
{
    struct tw_phrase key = tw_text_phrase("%" PRIx64, key_of(site));
    json_object *path = tw_json_get(by_key, key.text);
    if (!path && (path = tw_json_append(paths, tw_json_object())))
        tw_json_set(by_key, key.text, json_object_get(path));
    return path;
}

/* By key: what was live "before" and "after", how much of each was ignored, and the "site" of the
 * later job that has one. */
static void add_paths(json_object *paths, json_object *by_key, const json_object *block,
                      const char *side)
{
    json_object *sites = tw_sum_rows(tw_json_get(block, "sites"), tw_site_fields, key_of);
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        json_object *site = tw_json_at(sites, i), *path = obtain_path(paths, by_key, site);
        tw_json_set_int(path, side, tw_json_count(site, "live"));
        tw_json_set(path, "site", json_object_get(site));
    }
    json_object_put(sites);
    struct tw_phrase key = tw_text_phrase("ignored_%s", side);
    for (size_t i = 0; i < tw_json_length(tw_json_get(block, "sites")); i++) {
        const json_object *site = tw_json_at(tw_json_get(block, "sites"), i);
        json_object *path = tw_json_bool(site, "ignored") ? obtain_path(paths, by_key, site) : NULL;
        if (path)
            tw_json_set_int(path, key.text,
                            tw_json_int(path, key.text) + tw_json_count(site, "live"));
    }
}

/* A pattern such as halo.c:12 may ignore only some of a path's sites. The others still count. */
static void leave_out_ignored_lines(json_object *path)
{
    if (!tw_json_get(path, "ignored_after") || tw_json_bool(tw_json_get(path, "site"), "ignored"))
        return;
    tw_json_set_int(path, "before",
                    tw_json_int(path, "before") - tw_json_int(path, "ignored_before"));
    tw_json_set_int(path, "after", tw_json_int(path, "after") - tw_json_int(path, "ignored_after"));
}

static void copy_fields(json_object *to, const json_object *from, const char *const keys[])
{
    for (; *keys; keys++)
        tw_json_set(to, *keys, json_object_get(tw_json_get(from, *keys)));
}

static void describe_path(json_object *row, const json_object *path)
{
    const json_object *site = tw_json_get(path, "site");
    tw_json_set_int(row, "change", (int64_t)change(path));
    tw_json_set_int(row, "before", tw_json_int(path, "before"));
    tw_json_set_int(row, "after", tw_json_int(path, "after"));
    copy_fields(row, site, (const char *[]){"handle", "call", "ignored", "overflow", NULL});
    json_object *frames = tw_json_open(tw_json_get(site, "stack"));
    tw_json_set(row, "frame", json_object_get(tw_text_lead(frames)));
    json_object_put(frames);
    copy_fields(row, site, (const char *[]){"via", "example", "type_name", "stack", NULL});
}

/* Those that changed, the largest gain first. */
static json_object *list_sites(const json_object *before, const json_object *after, uint32_t kinds)
{
    json_object *paths = tw_json_array(), *by_key = tw_json_object(), *rows = tw_json_array();
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (kinds & TW_KIND_BIT(kind)) {
            add_paths(paths, by_key, tw_block_of(before, kind), "before");
            add_paths(paths, by_key, tw_block_of(after, kind), "after");
        }
    for (size_t i = 0; i < tw_json_length(paths); i++)
        leave_out_ignored_lines(tw_json_at(paths, i));
    struct tw_list sorted = tw_text_sort_rows(paths, change);
    for (size_t i = 0; i < sorted.count; i++)
        if (change(sorted.items[i]) != 0)
            describe_path(tw_json_append(rows, tw_json_object()), sorted.items[i]);
    tw_list_clear(&sorted, NULL);
    json_object_put(by_key);
    json_object_put(paths);
    return rows;
}

/* The sites that gained, for a `sign` of 1, or that lost, for -1. */
static int64_t count_changed(const json_object *rows, int sign)
{
    int64_t count = 0;
    for (size_t i = 0; i < tw_json_length(rows); i++)
        count +=
            !tw_json_bool(tw_json_at(rows, i), "ignored") && sign * change(tw_json_at(rows, i)) > 0;
    return count;
}

static json_object *describe_job(const json_object *job, uint32_t kinds)
{
    json_object *side = tw_json_object();
    int64_t live = 0;
    bool is_complete = tw_json_bool(job, "complete");
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        const json_object *block = kinds & TW_KIND_BIT(kind) ? tw_block_of(job, kind) : NULL;
        live += tw_json_count(block, "live");
        is_complete &= !block || tw_json_bool(block, "complete");
    }
    copy_fields(side, job, (const char *[]){"id", "name", "rank_count", NULL});
    tw_json_set_int(side, "live", live);
    tw_json_set_bool(side, "complete", is_complete);
    return side;
}

static uint32_t find_gaining(const json_object *before, const json_object *after, uint32_t kinds)
{
    uint32_t gaining = 0;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        json_object *rows = list_sites(before, after, kinds & TW_KIND_BIT(kind));
        gaining |= count_changed(rows, 1) > 0 ? TW_KIND_BIT(kind) : 0;
        json_object_put(rows);
    }
    return gaining;
}

json_object *tw_difference_of(const json_object *before, const json_object *after, uint32_t wanted)
{
    uint32_t in_both = tw_watched_of(before) & tw_watched_of(after), kinds = wanted & in_both,
             in_one = wanted & (tw_watched_of(before) ^ tw_watched_of(after));
    json_object *difference = tw_json_object(), *rows = list_sites(before, after, kinds);
    tw_json_set_int(difference, "schema", SCHEMA);
    tw_json_set(difference, "before", describe_job(before, kinds));
    tw_json_set(difference, "after", describe_job(after, kinds));
    tw_json_set_bool(difference, "rank_counts_differ",
                     tw_json_int(before, "rank_count") != tw_json_int(after, "rank_count"));
    tw_json_set(difference, "compared", tw_kinds_to_json(kinds));
    tw_json_set(difference, "watched_by_one", tw_kinds_to_json(in_one));
    tw_json_set(difference, "others_gained",
                tw_kinds_to_json(find_gaining(before, after, in_both & ~kinds)));
    tw_json_set_int(difference, "gained", count_changed(rows, 1));
    tw_json_set_int(difference, "lost", count_changed(rows, -1));
    tw_json_set(difference, "sites", rows);
    return difference;
}

static void write_job(FILE *out, const char *label, const json_object *side, const char *noun)
{
    tw_text_line(out, "%-7s %s (%s): %s on %s%s", label, tw_json_text(side, "name"),
                 tw_json_text(side, "id"), tw_text_plural(tw_json_int(side, "live"), noun).text,
                 tw_text_plural(tw_json_int(side, "rank_count"), "rank").text,
                 tw_json_bool(side, "complete") ? "" : ", incomplete");
}

static void write_site(FILE *out, const json_object *row, bool with_kind)
{
    int64_t after = tw_json_int(row, "after");
    tw_text_line(out, "%10s  %s -> %s  %s%s",
                 tw_text_phrase("%s%s", change(row) > 0 ? "+" : "-",
                                tw_format_count(llabs((int64_t)change(row))).text)
                     .text,
                 tw_format_count(tw_json_int(row, "before")).text,
                 with_kind ? tw_text_plural(after, tw_json_text(row, "handle")).text
                           : tw_format_count(after).text,
                 tw_text_site_call(row), tw_json_bool(row, "ignored") ? "  (ignored)" : "");
    tw_text_line(out, "%10s  %s", "", tw_text_site_place(row, PLACE_WIDTH).text);
}

void tw_difference_write(FILE *out, const json_object *difference, bool mentions_others)
{
    const json_object *rows = tw_json_get(difference, "sites"),
                      *kinds = tw_json_get(difference, "compared");
    bool is_one_kind = tw_json_length(kinds) == 1;
    struct tw_phrase noun =
        tw_text_phrase("live %s", is_one_kind ? tw_json_string_at(kinds, 0) : "handle");
    uint32_t in_one = tw_kinds_of(tw_json_get(difference, "watched_by_one")),
             gaining = tw_kinds_of(tw_json_get(difference, "others_gained"));
    write_job(out, "before:", tw_json_get(difference, "before"), noun.text);
    write_job(out, "after:", tw_json_get(difference, "after"), noun.text);
    for (size_t i = 0; i < tw_json_length(rows); i++)
        write_site(out, tw_json_at(rows, i), !is_one_kind);
    tw_text_line(out, "%s gained %ss, and %s lost some",
                 tw_text_plural(tw_json_int(difference, "gained"), "site").text, noun.text,
                 tw_format_count(tw_json_int(difference, "lost")).text);
    if (in_one)
        tw_text_line(out, "%s are not compared, since only one of the jobs watched them",
                     tw_kinds_plurals(in_one).text);
    if (gaining && mentions_others)
        tw_text_line(out, "other sites gained live %s; see --handle any",
                     tw_kinds_plurals(gaining).text);
}
