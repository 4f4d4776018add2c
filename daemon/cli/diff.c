#include <inttypes.h>
#include <stdlib.h>

#include "cli/command.h"
#include "client/source.h"
#include "merge/sum.h"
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
static void add_paths(json_object *paths, json_object *by_key, const json_object *job,
                      const char *side)
{
    json_object *sites = tw_sum_rows(tw_json_get(job, "sites"), tw_site_fields, key_of);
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

static void write_side(const char *label, const json_object *job)
{
    tw_text_line(stdout, "%-7s %s (%s): %s on %s%s", label, tw_json_text(job, "name"),
                 tw_json_text(job, "id"),
                 tw_text_plural(tw_json_count(job, "live"), "live datatype").text,
                 tw_text_plural(tw_json_int(job, "rank_count"), "rank").text,
                 tw_json_bool(job, "complete") ? "" : ", incomplete");
}

static void write_path(const json_object *path, const json_object *site)
{
    tw_text_line(stdout, "%10s  %s -> %s  %s%s",
                 tw_text_phrase("%s%s", change(path) > 0 ? "+" : "-",
                                tw_format_count(llabs((int64_t)change(path))).text)
                     .text,
                 tw_format_count(tw_json_int(path, "before")).text,
                 tw_format_count(tw_json_int(path, "after")).text, tw_text_site_call(site),
                 tw_json_bool(site, "ignored") ? "  (ignored)" : "");
    tw_text_line(stdout, "%10s  %s", "", tw_text_site_place(site, PLACE_WIDTH).text);
}

/* Returns the exit status. */
static int compare(const json_object *before, const json_object *after)
{
    json_object *paths = tw_json_array(), *by_key = tw_json_object();
    add_paths(paths, by_key, before, "before");
    add_paths(paths, by_key, after, "after");
    struct tw_list sorted = tw_text_sort_rows(paths, change);
    int64_t gained = 0, lost = 0;
    write_side("before:", before);
    write_side("after:", after);
    for (size_t i = 0; i < sorted.count; i++) {
        const json_object *path = sorted.items[i], *site = tw_json_get(path, "site");
        if (change(path) != 0)
            write_path(path, site);
        gained += !tw_json_bool(site, "ignored") && change(path) > 0;
        lost += !tw_json_bool(site, "ignored") && change(path) < 0;
    }
    tw_list_clear(&sorted, NULL);
    json_object_put(paths);
    json_object_put(by_key);
    tw_text_line(stdout, "%s gained live datatypes, and %s lost some",
                 tw_text_plural(gained, "site").text, tw_format_count(lost).text);
    return tw_command_check_output() ? TROUBLE : gained > 0 ? SOME_GAINED : NONE_GAINED;
}

/* Sites that are missing for another reason would pass for leaks that were fixed. */
static json_object *load(char *operand)
{
    json_object *job = tw_source_fetch(&operand, 1, TW_DETAIL_FULL);
    if (tw_json_is(job, "verdict", "unseen"))
        tw_log("%s: no MPI process was seen, so there is nothing to compare", operand);
    else if (tw_json_get(tw_json_get(job, "cut"), "sites"))
        tw_log("%s lacks some of its sites; use 'typewatch report --format json'", operand);
    else
        return job;
    json_object_put(job);
    return NULL;
}

static int run(struct tw_arguments arguments)
{
    json_object *before = load(arguments.operands[0]),
                *after = before ? load(arguments.operands[1]) : NULL;
    int status = after ? compare(before, after) : TROUBLE;
    json_object_put(before);
    json_object_put(after);
    return status;
}

const struct tw_command tw_diff_command = {
    .name = "diff",
    .operands = "BEFORE AFTER",
    .summary = "List the sites that gained or lost live datatypes between two jobs",
    .details = "Each is a JOB or a report FILE. Sites are matched by their stacks without line\n"
               "numbers, so the program may have been edited and rebuilt. The exit status is 1 if\n"
               "any site gained, 2 if the jobs cannot be compared, and otherwise 0.\n\n"
               "Examples:\n"
               "  typewatch diff 7f3a9c latest\n"
               "  typewatch diff main.json branch.json\n",
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};
