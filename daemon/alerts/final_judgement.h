/* final_judgement.h: tells a leak from a start-up burst, a bounded cache or a sawtooth once a rank
 * has ended. It goes by the shape of a site's whole curve, so the length of the run does not
 * matter. No I/O, and no clock. */
#ifndef TW_ALERTS_FINAL_JUDGEMENT_H
#define TW_ALERTS_FINAL_JUDGEMENT_H

#include "model/job.h"

/* A shorter life is within reach of one delay by the scheduler, and any burst may fill it. */
#define TW_SHORTEST_JUDGED_SECONDS 0.05

struct tw_final_judgement {
    enum tw_judged judged;
    double per_minute; /* while it rose */
};

/* A site on one rank, over a life of `seconds`. It starts with all else zero. */
struct tw_whole_curve {
    double seconds;
    int64_t live; /* what it left */
    size_t windows, last_made;
    double floors[TW_WIRE_CURVE_WINDOWS];
};

/* Adds one of the rank's stacks that belong to the site. `curve` is NULL if it has none. */
void tw_whole_curve_add(struct tw_whole_curve *whole, const struct tw_wire_curve *curve,
                        int64_t live);

/* A rise of less than `least_rise` is no leak. */
struct tw_final_judgement tw_final_judge(const struct tw_whole_curve *whole, int64_t least_rise);

#endif
