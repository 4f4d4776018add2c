#include "merge/gaps.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "document/document.h"
#include "document/vocabulary.h"

/* Our own reasons are recognised by how they begin. */
#define MISSING "No counts have come from "
#define LOST "Updates stopped early on "
#define LATE "The final counts have not come from "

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
    tw_document_add_reason(job, sentence);
}

static void explain_missing_ranks(json_object *job)
{
    tw_document_set_missing_ranks(job);
    if (*tw_json_text(job, "missing_ranks"))
        add_reason(job, MISSING, tw_text_ranks(tw_json_text(job, "missing_ranks")).text,
                   tw_json_is(job, "state", "running")
                       ? " yet."
                       : "; every node needs typewatch and the same state directory.");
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

bool tw_has_several_parts(const json_object *job)
{
    const json_object *hosts = tw_json_get(job, "hosts");
    return tw_json_length(hosts) > 1 ||
           tw_json_length(tw_json_get(tw_json_at(hosts, 0), "parts")) > 1;
}

void tw_gaps_explain(json_object *job)
{
    explain_missing_ranks(job);
    explain_hosts(job, "lost", LOST);
    if (tw_json_get(job, "exit_status") && tw_has_several_parts(job))
        explain_hosts(job, "running", LATE);
}
