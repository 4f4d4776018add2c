/* job_query.h: which jobs a list has, and in which order. The API's parameters and the flags of
 * `typewatch jobs` are both read here. */
#ifndef TW_STORE_JOB_QUERY_H
#define TW_STORE_JOB_QUERY_H

#include "store/listed.h"

enum tw_job_parameter {
    TW_JOBS_SEARCH,
    TW_JOBS_NAME,
    TW_JOBS_SCHEDULER_ID,
    TW_JOBS_USER,
    TW_JOBS_LEVEL,
    TW_JOBS_STATE,
    TW_JOBS_SINCE,
    TW_JOBS_BEFORE,
    TW_JOBS_SORT,
    TW_JOBS_ORDER,
    TW_JOBS_RUNNING_FIRST,
    TW_JOBS_PARAMETERS,
};

enum {
    TW_JOBS_MOST_VALUE_BYTES = 200
};

/* As the API spells them. */
extern const char *const tw_job_parameter_names[TW_JOBS_PARAMETERS];

/* Set the first three, zero the rest, and call tw_job_query_parse. Without values it stands for
 * all jobs, newest first. */
struct tw_job_query {
    const char *values[TW_JOBS_PARAMETERS]; /* borrowed; NULL or "" where none is given */
    size_t limit, offset;

    unsigned levels, states; /* a bit for each that is wanted, or 0 for all */
    double since, before;    /* or 0 */
    int sort;
    bool is_reversed, puts_running_first;
};

/* The error for a wrong value starts with its parameter's name, and gives the choices. */
int tw_job_query_parse(struct tw_job_query *query, struct tw_error *error);

/* Whether any filter is given, and whether a key or a direction is. */
bool tw_job_query_filters(const struct tw_job_query *query);
bool tw_job_query_sorts(const struct tw_job_query *query);

/* A job with its start, which a daemon may know more exactly than the job's files do. */
struct tw_candidate {
    struct tw_listed *job;
    double started;
    void *owner; /* the caller's */
};

bool tw_job_query_admits(const struct tw_job_query *query, const struct tw_candidate *candidate);

/* Negative if `a` comes first. */
int tw_job_query_compare(const struct tw_job_query *query, const struct tw_candidate *a,
                         const struct tw_candidate *b);

#endif
