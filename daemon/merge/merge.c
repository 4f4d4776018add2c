#include "merge/merge.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "document/profile.h"
#include "merge/gaps.h"
#include "merge/hosts.h"
#include "merge/rows.h"
#include "merge/series.h"

struct tw_merge {
    json_object *job;     /* the first document, which the others are added into */
    json_object *sources; /* part -> what its document was called */
    json_object *failures;
    size_t documents;

    /* In use from the second document on, so that a job on one node costs nothing. */
    struct tw_rows *rows[TW_ROW_KINDS];
    struct tw_series_sum series;
    struct tw_profile *profile;
    struct tw_ranges ranks;
    int64_t running_rss;
};

struct tw_merge *tw_merge_create(void)
{
    struct tw_merge *merge = calloc(1, sizeof *merge);
    if (!merge || !(merge->sources = json_object_new_object()) ||
        !(merge->failures = json_object_new_array())) {
        tw_merge_destroy(merge);
        return NULL;
    }
    return merge;
}

void tw_merge_destroy(struct tw_merge *merge)
{
    if (!merge)
        return;
    for (int kind = 0; kind < TW_ROW_KINDS; kind++)
        tw_rows_destroy(merge->rows[kind]);
    tw_series_sum_clear(&merge->series);
    tw_profile_destroy(merge->profile);
    tw_ranges_clear(&merge->ranks);
    json_object_put(merge->job);
    json_object_put(merge->sources);
    json_object_put(merge->failures);
    free(merge);
}

/* Nothing may be counted twice, nor added to another job. */
static int admit(struct tw_merge *merge, json_object *document, const char *name,
                 struct tw_error *error)
{
    errno = EINVAL;
    if (merge->job && !tw_json_is(document, "id", tw_json_text(merge->job, "id")))
        return tw_fail(error,
                       "%s is of job %s, not %s; only one job's files can be merged "
                       "('typewatch diff' compares two jobs)",
                       name, tw_json_text(document, "id"), tw_json_text(merge->job, "id"));
    return tw_hosts_admit(merge->sources, document, name, error);
}

static void add_sentences(json_object *job, const json_object *from, const char *key)
{
    json_object *list = tw_json_get(from, key);
    for (size_t i = 0; i < tw_json_length(list); i++)
        tw_sentences_add(job, key, tw_json_string_at(list, i));
}

static void add_description(json_object *job, const json_object *from)
{
    /* The node that only launches the job knows it as "mpiexec". */
    if (tw_json_int(job, "rank_count") == 0 && tw_json_int(from, "rank_count") > 0) {
        tw_field_replace(job, from, "name");
        tw_field_replace(job, from, "command");
    }
    tw_field_fill(job, from, "scheduler_id");
    tw_field_fill(job, from, "mpi");
    if (tw_json_int(job, "exit_status") == 0 && tw_json_get(from, "exit_status"))
        tw_field_replace(job, from, "exit_status");
    tw_field_keep_prevailing(job, from, "state",
                             (const char *[]){"finished", "lost", "died", "running", 0});
    tw_field_keep_prevailing(job, from, "verdict",
                             (const char *[]){"unseen", "clean", "unfreed", "growing", NULL});
    tw_field_keep_time(job, from, "started", false);
    tw_field_keep_time(job, from, "updated", true);
    tw_field_keep_time(job, from, "ended", true);
    tw_json_set_bool(job, "complete",
                     tw_json_bool(job, "complete") && tw_json_bool(from, "complete"));
    add_sentences(job, from, "incomplete_reasons");
    add_sentences(job, from, "notes");
}

static int64_t full_length(const json_object *document, const char *list)
{
    int64_t length = tw_json_int(tw_json_get(document, "cut"), list);
    return length > 0 ? length : (int64_t)tw_json_length(tw_json_get(document, list));
}

/* Rows that were cut cannot be matched, so for most lists the true length is at least this. */
static void add_cuts(json_object *job, const json_object *from)
{
    static const char *const lists[] = {"ranks",      "alerts", "sites",   "findings", "regions",
                                        "call_paths", "series", "profile", NULL};
    json_object *cut = tw_json_get(job, "cut");
    for (const char *const *list = lists; *list; list++) {
        if (!tw_json_get(cut, *list) && !tw_json_get(tw_json_get(from, "cut"), *list))
            continue;
        if (!json_object_is_type(cut, json_type_object))
            cut = tw_json_set(job, "cut", json_object_new_object());
        int64_t ours = full_length(job, *list), theirs = full_length(from, *list);
        bool joined = strcmp(*list, "ranks") == 0 || strcmp(*list, "alerts") == 0;
        tw_json_set_int(cut, *list, joined ? ours + theirs : ours > theirs ? ours : theirs);
    }
}

static void add_totals(json_object *job, const json_object *from)
{
    static const char *const sums[] = {
        "ignored_live", "growth_per_minute", "rss_bytes",     "rank_seconds",
        "rank_count",   "alert_count",       "finding_count", NULL};
    for (const char *const *key = sums; *key; key++)
        tw_field_add(job, from, *key);
    tw_field_add_members(job, from, "counts");
    tw_field_add_members(job, from, "calls");
    tw_field_keep_largest(job, from, "peak");
    tw_field_keep_largest(job, from, "world_size");
    tw_field_keep_largest(job, from, "site_count");
}

static void join_list(json_object *job, const json_object *from, const char *key)
{
    json_object *ours = tw_json_get(job, key), *theirs = tw_json_get(from, key);
    if (theirs && !json_object_is_type(ours, json_type_array))
        ours = tw_json_set(job, key, json_object_new_array());
    for (size_t i = 0; i < tw_json_length(theirs); i++)
        tw_json_append(ours, json_object_get(tw_json_at(theirs, i)));
}

/* The part of a document that is summed outside `merge->job`. */
static int accumulate(struct tw_merge *merge, const json_object *from)
{
    for (int kind = 0; kind < TW_ROW_KINDS; kind++)
        if ((!merge->rows[kind] && !(merge->rows[kind] = tw_rows_create(kind))) ||
            tw_rows_add(merge->rows[kind], tw_json_get(from, tw_row_lists[kind])) != 0)
            return -1;
    if (!merge->profile && !(merge->profile = tw_profile_create()))
        return -1;
    tw_profile_merge(merge->profile, tw_json_get(from, "profile"));
    tw_ranges_add_text(&merge->ranks, tw_json_string(from, "rank_ranges"));
    if (tw_json_is(from, "state", "running") && merge->running_rss < INT64_MAX / 2)
        merge->running_rss +=
            tw_json_int(from, "rss_bytes") > 0 ? tw_json_int(from, "rss_bytes") : 0;
    return tw_series_sum_add(&merge->series, tw_json_get(from, "series"));
}

static int add_another(struct tw_merge *merge, const json_object *from)
{
    if ((merge->documents == 1 && accumulate(merge, merge->job) != 0) ||
        accumulate(merge, from) != 0)
        return -1;
    add_description(merge->job, from);
    add_cuts(merge->job, from);
    add_totals(merge->job, from);
    join_list(merge->job, from, "hosts");
    join_list(merge->job, from, "ranks");
    join_list(merge->job, from, "alerts");
    return 0;
}

int tw_merge_add(struct tw_merge *merge, json_object *document, const char *name,
                 struct tw_error *error)
{
    int result = admit(merge, document, name, error);
    if (result == 0) {
        tw_gaps_forget(document);
        if (!merge->job)
            merge->job = json_object_get(document);
        else if ((result = add_another(merge, document)) != 0)
            tw_fail(error, "no memory left to merge %s", name);
        merge->documents++;
    }
    json_object_put(document);
    return result;
}

void tw_merge_add_failure(struct tw_merge *merge, const char *why)
{
    char *valid = tw_text_clean(why, sizeof(struct tw_error));
    tw_json_append(merge->failures, json_object_new_string(valid ? valid : ""));
    free(valid);
}

static int compare_ranks(const void *left, const void *right)
{
    json_object *a = *(json_object *const *)left, *b = *(json_object *const *)right;
    int64_t rank_a = tw_json_get(a, "rank") ? tw_json_int(a, "rank") : INT64_MAX;
    int64_t rank_b = tw_json_get(b, "rank") ? tw_json_int(b, "rank") : INT64_MAX;
    return rank_a != rank_b ? (rank_a < rank_b ? -1 : 1)
                            : strverscmp(tw_json_text(a, "host"), tw_json_text(b, "host"));
}

static void finish_lists(struct tw_merge *merge)
{
    json_object *job = merge->job, *cut = tw_json_get(job, "cut");
    for (int kind = 0; kind < TW_ROW_KINDS && merge->rows[kind]; kind++) {
        const char *key = tw_row_lists[kind];
        int64_t length = tw_json_length(tw_json_set(job, key, tw_rows_to_json(merge->rows[kind])));
        if (tw_json_get(cut, key) && length > tw_json_int(cut, key))
            tw_json_set_int(cut, key, length);
    }
    tw_json_set_int(job, "site_count", full_length(job, "sites"));
    if (tw_json_get(cut, "sites") && tw_json_count(job, "live") > 0)
        tw_sentences_add(job, "notes",
                         "This view has each node's largest sites only, so a site's counts may be "
                         "partial; the totals are whole, and 'typewatch report' reads everything.");
    /* Twice the longest keeps nodes whose entries interleave from thinning each other out. */
    tw_json_set(job, "series", tw_series_sum_to_json(&merge->series, 2 * merge->series.longest));
    tw_json_set(job, "profile",
                tw_profile_to_json(merge->profile, tw_json_double(job, "rank_seconds"), SIZE_MAX));
    tw_hosts_combine(job);
    if (tw_json_length(tw_json_get(job, "ranks")) > 1)
        json_object_array_sort(tw_json_get(job, "ranks"), compare_ranks);
}

json_object *tw_merge_finish(struct tw_merge *merge)
{
    json_object *job = json_object_get(merge->job);
    if (merge->documents > 1) {
        finish_lists(merge);
        tw_field_set_ranges(job, "rank_ranges", &merge->ranks);
        if (merge->running_rss > 0)
            tw_json_set_int(job, "rss_bytes", merge->running_rss);
        if (tw_json_is(job, "state", "running"))
            tw_json_set(job, "ended", NULL);
    }
    if (json_object_is_type(job, json_type_object)) {
        json_object_object_del(job, "resume");
        for (size_t i = 0; i < tw_json_length(merge->failures); i++) {
            tw_sentences_add(job, "incomplete_reasons", tw_json_string_at(merge->failures, i));
            tw_json_set_bool(job, "complete", false);
        }
        tw_gaps_explain(job);
    }
    tw_merge_destroy(merge);
    return job;
}

json_object *tw_merge_one(json_object *document)
{
    struct tw_merge *merge = tw_merge_create();
    if (!merge) {
        json_object_put(document);
        return NULL;
    }
    tw_merge_add(merge, document, "", NULL);
    return tw_merge_finish(merge);
}
