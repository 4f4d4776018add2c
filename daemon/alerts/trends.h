/* trends.h: follows the curves of a job's ranks over all of its launches, and adds them up to the
 * `trend` of its sites and of itself. */
#ifndef TW_ALERTS_TRENDS_H
#define TW_ALERTS_TRENDS_H

#include "model/job.h"

struct tw_trends;

struct tw_trends *tw_trends_create(struct tw_job *job); /* NULL without memory */
void tw_trends_destroy(struct tw_trends *trends);

/* After tw_job_tick, with the sites' `ignored` up to date. */
void tw_trends_tick(struct tw_trends *trends, double now);

/* While the rank still has its tallies. Its trends keep their last values. */
void tw_trends_end_rank(struct tw_trends *trends, struct tw_rank *rank);

/* Goes on from the trends that a checkpoint has put into the job. */
void tw_trends_resume(struct tw_trends *trends, double now);

/* What grows now, as opposed to what grew until its rank ended some time ago. */
struct tw_growth {
    bool running;           /* on a rank that runs */
    bool recent;            /* or that has only just ended */
    bool outlived;          /* some rank was growing when it ended */
    bool is_rising;         /* just now, and not only until a pause that is being waited out */
    double per_minute;      /* over the recent ranks */
    struct tw_ranges ranks; /* those ranks; the caller clears it */
};
struct tw_growth tw_trends_growth(const struct tw_trends *trends, enum tw_kind kind, double now);

#endif
