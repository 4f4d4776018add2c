#include "merge/gaps.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "merge/rows.h"

enum {
    MAX_SENTENCES = 32
};

/* Our own reasons are recognised by how they begin. */
#define MISSING "No counts have come from "
#define LOST "Updates stopped early on "
#define LATE "The final counts have not come from "

void tw_sentences_add(json_object *job, const char *key, const char *sentence)
{
    json_object *list = tw_json_get(job, key);
    if (!json_object_is_type(list, json_type_array))
        list = tw_json_set(job, key, json_object_new_array());
    if (!sentence || tw_json_length(list) >= MAX_SENTENCES)
        return;
    for (size_t i = 0; i < tw_json_length(list); i++)
        if (tw_json_string_at(list, i) && strcmp(tw_json_string_at(list, i), sentence) == 0)
            return;
    tw_json_append(list, json_object_new_string(sentence));
}

static bool is_gap(const char *reason)
{
    return reason &&
           (strncmp(reason, MISSING, strlen(MISSING)) == 0 ||
            strncmp(reason, LOST, strlen(LOST)) == 0 || strncmp(reason, LATE, strlen(LATE)) == 0);
}

void tw_gaps_forget(json_object *job)
{
    json_object *reasons = tw_json_get(job, "incomplete_reasons");
    size_t before = tw_json_length(reasons);
    for (size_t i = before; i-- > 0;)
        if (is_gap(tw_json_string_at(reasons, i)))
            json_object_array_del_idx(reasons, i, 1);
    if (before > 0 && tw_json_length(reasons) == 0)
        tw_json_set_bool(job, "complete", true);
}

static void add_reason(json_object *job, const char *opening, const char *who, const char *rest)
{
    char sentence[1024];
    snprintf(sentence, sizeof sentence, "%s%s%s", opening, who, rest);
    tw_sentences_add(job, "incomplete_reasons", sentence);
    tw_json_set_bool(job, "complete", false);
}

static void explain_missing_ranks(json_object *job)
{
    int64_t world_size = tw_json_int(job, "world_size");
    struct tw_ranges seen = {0};
    tw_ranges_add_text(&seen, tw_json_string(job, "rank_ranges"));
    struct tw_ranges missing =
        tw_ranges_missing(&seen, world_size > 0 && world_size <= INT32_MAX ? world_size : 0);
    tw_field_set_ranges(job, "missing_ranks", &missing);
    if (missing.count > 0)
        add_reason(job, MISSING, tw_text_ranks(tw_json_text(job, "missing_ranks")).text,
                   tw_json_is(job, "state", "running")
                       ? " yet."
                       : "; every node needs typewatch and the same state directory.");
    tw_ranges_clear(&seen);
    tw_ranges_clear(&missing);
}

static void explain_hosts(json_object *job, const char *state, const char *opening)
{
    json_object *hosts = tw_json_get(job, "hosts");
    const char *first = NULL;
    int64_t others = -1;
    for (size_t i = 0; i < tw_json_length(hosts); i++)
        if (tw_json_is(tw_json_at(hosts, i), "state", state) && ++others == 0)
            first = tw_json_text(tw_json_at(hosts, i), "host");
    if (!first)
        return;
    char rest[128] = "; its counts are from its last checkpoint.";
    if (others > 0)
        snprintf(rest, sizeof rest, " and %s more; their counts are from their last checkpoints.",
                 tw_format_count(others).text);
    add_reason(job, opening, tw_text_phrase("%s", first).text, rest);
}

void tw_gaps_explain(json_object *job)
{
    explain_missing_ranks(job);
    explain_hosts(job, "lost", LOST);
    json_object *hosts = tw_json_get(job, "hosts");
    bool has_several_parts =
        tw_json_length(hosts) > 1 || tw_json_length(tw_json_get(tw_json_at(hosts, 0), "parts")) > 1;
    if (tw_json_get(job, "exit_status") && has_several_parts)
        explain_hosts(job, "running", LATE);
}
