/* documents.h: job documents for tests, written as JSON with single quotes. */
#ifndef TW_TESTS_DOCUMENTS_H
#define TW_TESTS_DOCUMENTS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/json.h"

static inline void assert_contains(const char *text, const char *part)
{
    if (!strstr(text, part))
        fail_msg("no \"%s\" in:\n%s", part, text);
}

/* Sets the fields in `format`, such as "'id': '%s'", and returns `object`. */
__attribute__((format(printf, 2, 3))) static inline json_object *with(json_object *object,
                                                                      const char *format, ...)
{
    char fields[4096], text[sizeof fields + 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fields, sizeof fields, format, arguments);
    va_end(arguments);
    snprintf(text, sizeof text, "{%s}", fields);
    json_object *changes = json_tokener_parse(text);
    assert_non_null(changes);
    struct json_object_iter field;
    json_object_object_foreachC(changes, field)
        tw_json_set(object, field.key, json_object_get(field.val));
    json_object_put(changes);
    return object;
}

static inline json_object *row(const json_object *job, const char *list, size_t index)
{
    return tw_json_at(tw_json_get(job, list), index);
}

static inline size_t rows(const json_object *job, const char *list)
{
    return tw_json_length(tw_json_get(job, list));
}

static inline json_object *add_row(json_object *job, const char *list)
{
    return tw_json_append(tw_json_get(job, list), json_object_new_object());
}

static inline json_object *with_counts(json_object *object, int64_t created, int64_t freed)
{
    return with(
        object, "'counts': {'created': %lld, 'committed': %lld, 'freed': %lld, 'live': %lld}",
        (long long)created, (long long)created, (long long)freed, (long long)(created - freed));
}

/* A finished, clean node of the job "ocean", with one rank of `world_size`. */
static inline json_object *node(const char *host, int rank, int world_size)
{
    json_object *job = with_counts(json_object_new_object(), 0, 0);
    with(job,
         "'schema': 1, 'id': '7f3a9c01d2e4', 'name': 'ocean', 'user': 'u1', 'command': ['./ocean'],"
         "'scheduler_id': null, 'state': 'finished', 'verdict': 'clean', 'exit_status': null,"
         "'complete': true, 'incomplete_reasons': [], 'notes': [], 'cut': {}, 'calls': {},"
         "'started': '2026-01-05T10:00:00Z', 'updated': '2026-01-05T12:04:00Z',"
         "'ended': '2026-01-05T12:04:00Z', 'world_size': %d, 'rank_ranges': '%d', 'rank_count': 1,"
         "'site_count': 0, 'finding_count': 0, 'alert_count': 0, 'hosts': [], 'ranks': [],"
         "'sites': [], 'findings': [], 'alerts': [], 'regions': [], 'call_paths': [], 'series': []",
         world_size, rank);
    with(
        with_counts(add_row(job, "hosts"), 0, 0),
        "'host': '%s', 'state': 'finished', 'updated': '2026-01-05T12:04:00Z', 'rank_ranges': '%d'",
        host, rank);
    with(with_counts(add_row(job, "ranks"), 0, 0), "'rank': %d, 'host': '%s', 'state': 'finished'",
         rank, host);
    return job;
}

static inline json_object *with_stack(json_object *object, const char *function)
{
    return with(object,
                "'stack': [{'function': '%s', 'file': '/src/halo.c', 'line': 9, 'user': true},"
                "{'function': 'main', 'file': '/src/main.c', 'line': 88, 'user': true}]",
                function);
}

/* Adds a site in `function`, which is also its id, and keeps the job's totals in step. */
static inline json_object *add_site(json_object *job, const char *function, int64_t created,
                                    int64_t freed)
{
    with_counts(job, tw_json_count(job, "created") + created, tw_json_count(job, "freed") + freed);
    with(job, "'verdict': '%s', 'site_count': %zu",
         tw_json_count(job, "live") ? "unfreed" : "clean", rows(job, "sites") + 1);
    return with(with_stack(with_counts(add_row(job, "sites"), created, freed), function),
                "'id': '%s', 'call': 'MPI_Type_vector', 'rank_ranges': '%s'", function,
                tw_json_text(job, "rank_ranges"));
}

static inline json_object *add_finding(json_object *job, const char *function, int count)
{
    tw_json_set_int(job, "finding_count", tw_json_int(job, "finding_count") + count);
    return with(with_stack(add_row(job, "findings"), function),
                "'kind': 'invalid_free', 'call': 'MPI_Type_free', 'detail': 'already freed',"
                "'count': %d, 'rank_ranges': '%s'",
                count, tw_json_text(job, "rank_ranges"));
}

static inline void add_sample(json_object *job, int second, int64_t live)
{
    with(with_counts(add_row(job, "series"), live, 0),
         "'time': '2026-01-05T10:%02d:%02dZ', 'low': %lld, 'high': %lld, 'rss_bytes': 1000",
         second / 60, second % 60, (long long)live, (long long)live);
}

#endif
