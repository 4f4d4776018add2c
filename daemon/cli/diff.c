#include <stdlib.h>

#include "cli/command.h"
#include "client/source.h"
#include "shim/common/hash.h"
#include "views/text_words.h"

/* As diff(1) has them. */
enum {
    NONE_GAINED = 0,
    SOME_GAINED = 1,
    TROUBLE = 2
};

enum {
    BEFORE,
    AFTER,
    SIDES,
    PLACE_WIDTH = 160
};

/* The sites of both jobs that differ only in their line numbers. */
struct path {
    uint64_t key;
    int64_t live[SIDES];
    const json_object *shown; /* the later job's site, if it has one */
    int side;
    bool ignored;
};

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

static int64_t change(const struct path *path)
{
    return path->live[AFTER] - path->live[BEFORE];
}

static int order(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* Within a key, the site to show comes last. */
static int by_key(const void *left, const void *right)
{
    const struct path *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->side != b->side ? a->side - b->side : order(a->live[a->side], b->live[b->side]);
}

static int by_gain(const void *left, const void *right)
{
    int gains = order(change(right), change(left));
    return gains ? gains : by_key(left, right);
}

/* `paths` has room for the sites of both jobs. Returns how many paths there are. */
static size_t match_sites(json_object *const jobs[SIDES], struct path *paths)
{
    size_t count = 0, merged = 0;
    for (int side = 0; side < SIDES; side++) {
        const json_object *sites = tw_json_get(jobs[side], "sites");
        for (size_t i = 0; i < tw_json_length(sites); i++) {
            const json_object *site = tw_json_at(sites, i);
            paths[count] =
                (struct path){key_of(site), {0}, site, side, tw_json_bool(site, "ignored")};
            paths[count++].live[side] = tw_json_count(site, "live");
        }
    }
    qsort(paths, count, sizeof *paths, by_key);
    for (size_t i = 0; i < count; i++) {
        struct path path = paths[i];
        if (merged > 0 && paths[merged - 1].key == path.key) {
            const struct path *earlier = &paths[--merged];
            for (int side = 0; side < SIDES; side++)
                path.live[side] += earlier->live[side];
            path.ignored &= earlier->ignored || earlier->side != path.side;
        }
        paths[merged++] = path;
    }
    qsort(paths, merged, sizeof *paths, by_gain);
    return merged;
}

static void write_side(const char *label, const json_object *job)
{
    tw_text_line(stdout, "%-7s %s (%s): %s on %s%s", label, tw_json_text(job, "name"),
                 tw_json_text(job, "id"),
                 tw_text_plural(tw_json_count(job, "live"), "live datatype").text,
                 tw_text_plural(tw_json_int(job, "rank_count"), "rank").text,
                 tw_json_bool(job, "complete") ? "" : ", incomplete");
}

static void write_path(const struct path *path)
{
    tw_text_line(stdout, "%10s  %s -> %s  %s%s",
                 tw_text_phrase("%s%s", change(path) > 0 ? "+" : "-",
                                tw_format_count(llabs(change(path))).text)
                     .text,
                 tw_format_count(path->live[BEFORE]).text, tw_format_count(path->live[AFTER]).text,
                 tw_text_site_call(path->shown), path->ignored ? "  (ignored)" : "");
    tw_text_line(stdout, "%10s  %s", "", tw_text_site_place(path->shown, PLACE_WIDTH).text);
}

/* Returns the exit status. */
static int compare(json_object *const jobs[SIDES])
{
    struct path *paths = calloc(1 + tw_json_length(tw_json_get(jobs[BEFORE], "sites")) +
                                    tw_json_length(tw_json_get(jobs[AFTER], "sites")),
                                sizeof *paths);
    if (!paths)
        return tw_command_fail(TROUBLE, "no memory left");
    size_t count = match_sites(jobs, paths);
    int64_t gained = 0, lost = 0;
    write_side("before:", jobs[BEFORE]);
    write_side("after:", jobs[AFTER]);
    for (const struct path *path = paths; path < paths + count; path++) {
        if (change(path) != 0)
            write_path(path);
        gained += !path->ignored && change(path) > 0;
        lost += !path->ignored && change(path) < 0;
    }
    free(paths);
    tw_text_line(stdout, "%s gained live datatypes, and %s lost some",
                 tw_text_plural(gained, "site").text, tw_format_count(lost).text);
    return gained > 0 ? SOME_GAINED : NONE_GAINED;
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

static int run(int argc, char **argv)
{
    int first = tw_command_parse(&tw_diff_command, NULL, argc, argv);
    if (first <= 0)
        return tw_command_exit(first);
    json_object *before = load(argv[first]), *after = before ? load(argv[first + 1]) : NULL;
    int status = after ? compare((json_object *[SIDES]){before, after}) : TROUBLE;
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
