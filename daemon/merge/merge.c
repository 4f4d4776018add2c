#include "merge/merge.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>

#include "document/document.h"
#include "document/headline.h"
#include "document/vocabulary.h"
#include "merge/gaps.h"
#include "merge/sum.h"

/* Only checks, unless `enters`. */
static int visit_parts(json_object *sources, const json_object *hosts, const char *name,
                       bool enters, struct tw_error *error)
{
    for (size_t i = 0; i == 0 || i < tw_json_length(hosts); i++) {
        const json_object *row = tw_json_at(hosts, i), *parts = tw_json_get(row, "parts");
        for (size_t k = 0; k == 0 || k < tw_json_length(parts); k++) {
            const char *part = tw_json_string_at(parts, k);
            struct tw_phrase key =
                tw_text_phrase("%.100s %s", part ? part : "", tw_json_text(row, "host"));
            if (enters)
                tw_json_set_string(sources, key.text, name);
            else if (tw_json_string(sources, key.text))
                return tw_fail(error, "%s and %s both hold the counts of node %s; leave one out",
                               tw_json_string(sources, key.text), name, tw_json_text(row, "host"));
        }
    }
    return 0;
}

/* Nothing may be counted twice, nor added to another job. */
static int admit(struct tw_merge *merge, json_object *document, const char *name,
                 struct tw_error *error)
{
    const json_object *hosts = tw_json_get(document, "hosts");
    if (!merge->sources)
        merge->sources = tw_json_object();
    errno = EINVAL;
    const char *id = json_object_get_string(merge->id);
    if (id && !tw_json_is(document, "id", id))
        return tw_fail(error,
                       "%s is of job %s, not %s; only one job's files can be merged "
                       "('typewatch diff' compares two jobs)",
                       name, tw_json_text(document, "id"), id);
    if (visit_parts(merge->sources, hosts, name, false, error) != 0)
        return -1;
    return visit_parts(merge->sources, hosts, name, true, error);
}

int tw_merge_add(struct tw_merge *merge, json_object *document, const char *name,
                 struct tw_error *error)
{
    int result = admit(merge, document, name, error);
    if (result == 0) {
        tw_document_upgrade(document);
        tw_gaps_forget(document);
        if (merge->first && (merge->sum = tw_sum_create(tw_job_fields))) {
            tw_sum_add(merge->sum, merge->first, merge->copies);
            json_object_put(merge->first);
            merge->first = NULL;
        }
        tw_sum_add(merge->sum, document, merge->copies);
        if (!merge->first && !merge->sum) {
            merge->id = tw_json_new_string(tw_json_text(document, "id"));
            merge->first = json_object_get(document);
        } else if (!merge->sum) {
            result = tw_fail(error, "no memory left to merge %s", name);
        }
    }
    json_object_put(document);
    return result;
}

void tw_merge_add_failure(struct tw_merge *merge, const char *why)
{
    if (!merge->failures)
        merge->failures = tw_json_array();
    tw_json_append(merge->failures, tw_json_new_clean(why, sizeof(struct tw_error)));
}

/* Each daemon numbers its alerts from 1, and an id must be unique for its host. */
static void tell_alerts_apart(json_object *alerts, const char *host)
{
    json_object *uses = tw_json_object();
    for (size_t i = 0; i < tw_json_length(alerts); i++) {
        json_object *alert = tw_json_at(alerts, i);
        char id[64];
        if (!tw_json_is(alert, "host", host))
            continue;
        snprintf(id, sizeof id, "%s", tw_json_text(alert, "id"));
        while (tw_json_get(uses, id) && strlen(id) + 1 < sizeof id)
            memcpy(id + strlen(id), "+", 2);
        tw_json_set_bool(uses, id, true);
        tw_json_set_string(alert, "id", id);
    }
    json_object_put(uses);
}

static void finish_sum(json_object *job)
{
    const json_object *hosts = tw_json_get(job, "hosts");
    for (size_t i = 0; i < tw_json_length(hosts); i++)
        if (tw_json_length(tw_json_get(tw_json_at(hosts, i), "parts")) > 1)
            tell_alerts_apart(tw_json_get(job, "alerts"),
                              tw_json_text(tw_json_at(hosts, i), "host"));
    tw_json_set_int(job, "launch_count",
                    MAX(tw_json_int(job, "launch_count"),
                        (int64_t)tw_json_length(tw_json_get(job, "launches"))));
    json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++) {
        int64_t whole = tw_json_int(tw_json_get(block, "cut"), "sites");
        tw_json_set_int(block, "site_count",
                        whole ? whole : (int64_t)tw_json_length(tw_json_get(block, "sites")));
        if (whole)
            tw_json_set_bool(block, "partial", true);
        if (whole && tw_json_count(block, "live") > 0)
            tw_document_add_note(
                job, "This view has each node's largest sites only, so a site's counts may be "
                     "partial; the totals are whole, and 'typewatch report' reads everything.");
    }
}

json_object *tw_merge_finish(struct tw_merge *merge)
{
    json_object *job = merge->sum ? tw_sum_finish(merge->sum) : json_object_get(merge->first);
    if (merge->sum)
        finish_sum(job);
    if (json_object_is_type(job, json_type_object)) {
        json_object_object_del(job, "resume");
        for (size_t i = 0; i < tw_json_length(merge->failures); i++)
            tw_document_add_reason(job, tw_json_string_at(merge->failures, i));
        tw_gaps_explain(job);
        tw_headline_set(job);
    }
    json_object_put(merge->first);
    json_object_put(merge->id);
    json_object_put(merge->sources);
    json_object_put(merge->failures);
    return job;
}

bool tw_merge_lacks_rows(const json_object *job)
{
    const json_object *block;
    for (size_t i = 0; tw_has_several_parts(job) && (block = tw_block_at(job, i).json); i++)
        for (const struct tw_field *field = tw_job_fields; field->name; field++)
            if (field->merge == TW_MERGE_ROWS && tw_json_length(tw_json_get(block, field->name)) &&
                tw_json_get(tw_json_get(block, "cut"), field->name))
                return true;
    return false;
}

json_object *tw_merge_one(json_object *document)
{
    struct tw_merge merge = {0};
    tw_merge_add(&merge, document, "", NULL);
    return tw_merge_finish(&merge);
}
