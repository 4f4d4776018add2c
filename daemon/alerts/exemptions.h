/* exemptions.h: marks a job's ignored sites and findings, and keeps each rank's figures without
 * them. */
#ifndef TW_ALERTS_EXEMPTIONS_H
#define TW_ALERTS_EXEMPTIONS_H

#include "base/error.h"
#include "model/job.h"

/* All zeros to begin. */
struct tw_exemptions {
    struct tw_list daemon_globs, job_globs; /* char * */
    size_t sites_marked, findings_marked;
    int64_t undecided_live; /* at sites whose symbols, and so whose fate, are still unknown */
};

void tw_exemptions_clear(struct tw_exemptions *exemptions);

void tw_exemptions_set_daemon_globs(struct tw_exemptions *exemptions, const struct tw_list *globs);
int tw_exemptions_add_job_glob(struct tw_exemptions *exemptions, const char *glob,
                               struct tw_error *error);

void tw_exemptions_apply(struct tw_exemptions *exemptions, struct tw_job *job);

/* For a rank that is about to lose its tallies. */
void tw_exemptions_apply_to_rank(struct tw_exemptions *exemptions, struct tw_rank *rank);

/* The rank's live handles that rules count. */
int64_t tw_exemptions_rank_live(const struct tw_exemptions *exemptions, const struct tw_rank *rank);

#endif
