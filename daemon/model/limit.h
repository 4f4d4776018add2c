/* limit.h: how near a job is to each limit, how long it has left, and who is to blame. */
#ifndef TW_MODEL_LIMIT_H
#define TW_MODEL_LIMIT_H

#include "model/job.h"

/* How many of a rank's live handles count toward a kind's limit. */
int64_t tw_rank_use(const struct tw_rank *rank, enum tw_kind limited);

/* Of requests that hold `bytes_each` on average, the share that take a place in MPI's pool. */
double tw_rank_kept_share(const struct tw_rank *rank, double bytes_each);

/* One rank's own use of a resource; for memory, the job's on this node. It may be unused. */
struct tw_limit tw_rank_limit(const struct tw_rank *rank, int resource);

/* The rank that has reached the resource's limit, or else will reach it first, or is nearest. */
struct tw_limit tw_job_limit(const struct tw_job *job, int resource);

/* Of the limits that handles of `kind` bring nearer, the most pressing. It may be unused. */
struct tw_limit tw_job_limit_for_kind(const struct tw_job *job, enum tw_kind kind);

/* A limit's `level` and the rest that follows from its `limit`, `used`, `rise` and `is_explained`.
 */
struct tw_limit tw_limit_forecast(const struct tw_job *job, struct tw_limit limit);

bool tw_limit_is_nearer(const struct tw_limit *one, const struct tw_limit *other);
bool tw_limit_is_nearly_full(const struct tw_limit *limit);

/* The rise that is more than a program's set-up takes, where it leaves so much room: a tenth of the
 * room that there was before it. */
static inline double tw_rise_evidence(double room)
{
    return room / 9;
}

/* Whether it is so sure to be reached within `seconds` that the job may be disturbed for it. */
bool tw_limit_is_due(const struct tw_limit *limit, double seconds);

/* The site to blame: the worst that grows, or at a limit the one that holds most. May be NULL. */
const struct tw_site *tw_limit_site(const struct tw_job *job, const struct tw_limit *limit);

#endif
