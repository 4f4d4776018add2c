/* site.h: a job's sites, and the findings and regions that its ranks share. */
#ifndef TW_MODEL_SITE_H
#define TW_MODEL_SITE_H

#include "model/job.h"

/* Finds or adds the site, and empties `stack` either way. Past the limit, and for a NULL stack, it
 * gives the call's overflow site. NULL without memory. */
struct tw_site *tw_site_obtain(struct tw_job *job, enum tw_call call, struct tw_stack *stack);

struct tw_site *tw_site_find(const struct tw_job *job, const char *id);

/* Remembers ranks whose tallies are going away; `hold` says that they left handles live. */
void tw_site_retire_ranks(struct tw_site *site, const struct tw_ranges *ranks, bool hold);

void tw_site_tick(struct tw_site *site, double now);
void tw_site_destroy(void *site);

/* Each finds or adds an entry like the one given, whose totals are ignored. Past the limit, or
 * without memory, it marks the job and returns NULL. */
struct tw_finding *tw_finding_obtain(struct tw_job *job, const struct tw_finding *like);
struct tw_region *tw_region_obtain(struct tw_job *job, struct tw_region *parent, const char *name);

void tw_finding_destroy(void *finding);

#endif
