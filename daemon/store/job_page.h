/* job_page.h: one page of the jobs that a query asks for. Touches no file itself. */
#ifndef TW_STORE_JOB_PAGE_H
#define TW_STORE_JOB_PAGE_H

#include "base/list.h"
#include "store/job_query.h"

/* Adds a struct tw_candidate, which holds a reference to `job` of its own. */
void tw_candidates_add(struct tw_list *candidates, struct tw_listed *job, double started,
                       void *owner);
void tw_candidates_clear(struct tw_list *candidates);

/* Returns a job's row, or NULL if the job has gone. */
typedef json_object *tw_head_f(const struct tw_candidate *candidate, void *context);

/* The reply of /api/v1/jobs. `head` is called only for the jobs on the page. Damaged jobs are
 * named whatever the filter, since nobody can tell whether they fit it. */
json_object *tw_job_page(const struct tw_job_query *query, const struct tw_list *candidates,
                         tw_head_f *head, void *context);

#endif
