#include <strings.h>

#include "alerts/ignore_document.h"
#include "cli/command.h"
#include "client/source.h"
#include "document/vocabulary.h"
#include "model/kind_words.h"
#include "rules/ignores.h"
#include "views/difference.h"
#include "views/text.h"

/* As diff(1) has them. */
enum {
    NONE_GAINED = 0,
    SOME_GAINED = 1,
    TROUBLE = 2
};

static const char *handle;
static struct tw_list ignores;
static bool as_json;
static const struct tw_option options[] = {
    {"handle", "KIND|any", "the kind of handle to compare (datatype), or every kind",
     .value = &handle},
    {"ignore", "GLOB", "leave out the sites under this function, file or object",
     .values = &ignores},
    {"json", NULL, "print the comparison as one JSON object", .given = &as_json},
    {0},
};

/* Returns the exit status. */
static int compare(json_object *before, json_object *after, uint32_t wanted)
{
    if (!(wanted & tw_watched_of(before) & tw_watched_of(after)))
        return TW_COMMAND_FAIL(TROUBLE, "the two jobs watched no kind of handle in common");
    tw_document_ignore(before, &ignores);
    tw_document_ignore(after, &ignores);
    json_object *difference = tw_difference_of(before, after, wanted);
    if (as_json)
        tw_text_write_json(stdout, difference);
    else
        tw_difference_write(stdout, difference, !handle);
    fflush(stdout);
    if (tw_json_bool(difference, "rank_counts_differ"))
        tw_log("warning: the first job had %s and the second %s; counts are summed over ranks, so "
               "a change may be only that",
               tw_text_plural(tw_json_int(before, "rank_count"), "rank").text,
               tw_format_count(tw_json_int(after, "rank_count")).text);
    tw_ignores_warn_unmatched(&ignores, (const json_object *[]){before, after}, 2);
    bool has_gained = tw_json_int(difference, "gained") > 0;
    json_object_put(difference);
    return tw_command_check_output() ? TROUBLE : has_gained ? SOME_GAINED : NONE_GAINED;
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
    struct tw_error error;
    for (size_t i = 0; i < ignores.count; i++)
        if (tw_ignore_check(ignores.items[i], &error) != 0)
            return TW_COMMAND_FAIL(TROUBLE, "--ignore: %s", error.text);
    uint32_t kinds = kind < 0 ? TW_ALL_KINDS : TW_KIND_BIT(kind);
    json_object *before = load(arguments.operands[0], kinds),
                *after = before ? load(arguments.operands[1], kinds) : NULL;
    int status = after ? compare(before, after, kinds) : TROUBLE;
    json_object_put(before);
    json_object_put(after);
    tw_list_clear(&ignores, NULL);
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
               "  typewatch diff main.json branch.json --handle any\n"
               "  typewatch diff main.json branch.json --ignore 'libhdf5*' --json\n",
    .min_operands = 2,
    .max_operands = 2,
    .options = options,
    .run = run,
};
