/* ignored_sites.h: marks a job's ignored sites and findings, and keeps each rank's figures without
 * them. */
#ifndef TW_ALERTS_IGNORED_SITES_H
#define TW_ALERTS_IGNORED_SITES_H

#include "base/error.h"
#include "model/job.h"

/* All zeros to begin. */
struct tw_ignored_sites {
    struct tw_list daemon_globs, job_globs; /* char * */
    size_t sites_marked, findings_marked;
};

void tw_ignored_sites_clear(struct tw_ignored_sites *ignored);

void tw_ignored_sites_set_daemon_globs(struct tw_ignored_sites *ignored,
                                       const struct tw_list *globs);
int tw_ignored_sites_add_job_glob(struct tw_ignored_sites *ignored, const char *glob,
                                  struct tw_error *error);

void tw_ignored_sites_apply(struct tw_ignored_sites *ignored, struct tw_job *job);

/* For a rank that is about to lose its tallies. */
void tw_ignored_sites_apply_to_rank(struct tw_ignored_sites *ignored, struct tw_rank *rank);

#endif
