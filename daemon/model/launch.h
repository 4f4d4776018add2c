/* launch.h: a job's launches, such as the tests of a suite, and what each left at each site. */
#ifndef TW_MODEL_LAUNCH_H
#define TW_MODEL_LAUNCH_H

#include "model/job.h"

/* What the ranks of one launch that have ended left at one site, or misused there. */
struct tw_leftover {
    uint64_t key; /* the site's address; first, for tw_compare_keys */
    const struct tw_job_launch *launch;
    const struct tw_site *site;
    int64_t live, most_left; /* the second: on one rank */
    int64_t misuses;
    struct tw_trend trend;
    enum tw_judged judged;
    bool ignored;           /* judged */
    struct tw_ranges ranks; /* that leaked, or else that left any */
};

/* Finds or adds the launch. An empty `name` is made from the command, which is a list of clean
 * text. Past the owner's allowance, or without memory, it marks the job and returns NULL. */
struct tw_job_launch *tw_launch_obtain(struct tw_job *job, const char *id, const char *name,
                                       const struct tw_list *command);
struct tw_job_launch *tw_launch_find(const struct tw_job *job, const char *id);
void tw_launch_destroy(void *launch);

/* Fails as tw_launch_obtain does. */
struct tw_leftover *tw_leftover_obtain(struct tw_job *job, struct tw_job_launch *launch,
                                       const struct tw_site *site);

/* Call it after changing a leftover: its site keeps the worst of all launches. */
void tw_leftover_tell_site(const struct tw_leftover *leftover, struct tw_site *site);

static inline const struct tw_job_launch *tw_site_worst_launch(const struct tw_site *site)
{
    return site->growing_launch ? site->growing_launch : site->worst ? site->worst->launch : NULL;
}

/* The order in which leftovers are worse than each other, for the model and for documents. */
double tw_leftover_harm(const struct tw_leftover *leftover);

/* Call it when sites that were already there have been ignored, or no longer are. */
void tw_launches_follow_ignores(struct tw_job *job);

/* For a rank that has ended: enters what a tally or a finding of its has left. Each may be called
 * again, and then enters only the change. `left` is over all the rank's tallies at that site. */
void tw_launch_book_tally(struct tw_tally *tally, int64_t left, enum tw_judged judged,
                          struct tw_trend trend);
void tw_launch_book_findings(struct tw_rank *rank);

#endif
