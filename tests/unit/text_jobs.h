/* text_jobs.h: jobs for the tests of the text views, and the text that a view makes of one. */
#ifndef TW_TESTS_TEXT_JOBS_H
#define TW_TESTS_TEXT_JOBS_H

#include "documents.h"

#include "merge/merge.h"
#include "merge/summary.h"
#include "views/text_parts.h"

static inline json_object *watching(json_object *job, uint32_t kinds)
{
    tw_json_set(job, "watched", tw_kinds_to_json(kinds));
    return job;
}

static inline json_object *job_of(int world_size)
{
    return watching(node("n1", 0, world_size), TW_DEFAULT_KINDS);
}

/* The job's block for a kind, which is made if need be. */
static inline json_object *block_of(json_object *job, enum tw_kind kind)
{
    if (!tw_json_get(job, "handles"))
        with(job, "'handles': {}");
    if (tw_block_of(job, kind))
        return tw_block_of(job, kind);
    json_object *block =
        tw_json_set(tw_json_get(job, "handles"), tw_kinds[kind].name, tw_json_object());
    return with(with_counts(block, 0, 0),
                "'verdict': 'clean', 'sites': [], 'findings': [], 'ranks': [], 'rank_ranges': '%s'",
                tw_json_text(job, "rank_ranges"));
}

/* A site on one rank, which has held all that it made. */
static inline json_object *add_site_of(json_object *job, enum tw_kind kind, const char *function,
                                       int created, int freed)
{
    return with(add_site(block_of(job, kind), function, created, freed),
                "'handle': '%s', 'call': 'MPI_Make', 'peak': %d", tw_kinds[kind].name, created);
}

static inline void leak(json_object *job, enum tw_kind kind, const char *function, int live,
                        int rate)
{
    with(add_site_of(job, kind, function, live, 0), "'growing': true, 'growth_per_minute': %d",
         rate);
    with(block_of(job, kind), "'verdict': 'growing', 'growth_per_minute': %d", rate);
}

static inline void write_closing(FILE *out, json_object *job)
{
    tw_text_write_closing(out, job, true);
}

static char text[1 << 16];

/* Takes over `job`. */
static inline const char *render(void (*view)(FILE *, json_object *), json_object *job)
{
    FILE *out = fmemopen(text, sizeof text, "w");
    job = tw_merge_one(job);
    view(out, job);
    fclose(out);
    json_object_put(job);
    return text;
}

static inline size_t occurrences(const char *part)
{
    size_t count = 0;
    for (const char *at = text; (at = strstr(at, part)); at++)
        count++;
    return count;
}

static inline json_object *leaking_job(void)
{
    json_object *job = with(job_of(4), "'rank_ranges': '0-3', 'rank_count': 4");
    with(add_site(job, "make_column", 178560, 0),
         "'example': 'MPI_Type_vector(64, 1, 64, MPI_DOUBLE)', 'growing': true,"
         "'growth_per_minute': 1440.0");
    with(add_site(job, "a", 4, 0), "'peak': 1");
    with(add_site(job, "b", 4, 0), "'peak': 1");
    with(add_site(job, "c", 4, 0), "'peak': 1");
    return with(job, "'verdict': 'growing', 'state': 'died'");
}

static inline void write_listing(FILE *out, json_object *job)
{
    json_object *jobs = tw_json_array();
    tw_json_append(jobs, tw_summary(job, TW_EXTENT_HEAD));
    tw_text_write_jobs(out, jobs);
    json_object_put(jobs);
}

static inline json_object *running(json_object *job)
{
    return with(job, "'state': 'running', 'ended': null, 'misuse_count': 0");
}

/* Without this count, a document is taken for one of the released version, which judged nothing. */
static inline json_object *of_today(json_object *job)
{
    return with(job, "'misuse_count': %d", (int)tw_json_int(job, "finding_count"));
}

static inline json_object *add_launch(json_object *job, const char *name)
{
    if (!tw_json_get(job, "launches"))
        with(job, "'launches': []");
    size_t count = rows(job, "launches") + 1;
    with(of_today(job), "'launch_count': %zu", count);
    return with(add_row(job, "launches"),
                "'id': 'l%zu', 'name': '%s', 'state': 'finished', 'rank_count': 1, 'seconds': 0.25,"
                "'started': '2026-01-05T10:00:00Z', 'live': {}, 'sites': []",
                count, name);
}

/* `judged` is "" for none. */
static inline json_object *leave(json_object *launch, const char *site, int live,
                                 const char *judged)
{
    with(launch, "'live': {'datatype': %d}", live);
    return with(add_row(launch, "sites"), "'id': '%s', 'live': %d, 'judged': '%s', 'growing': %s",
                site, live, judged, strcmp(judged, "leak") == 0 ? "true" : "false");
}

#endif
