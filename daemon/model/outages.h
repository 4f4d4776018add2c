/* outages.h: the spans in which nobody measured a running job, because its daemon was gone, stopped
 * or starved. They are kept apart from the histories, so thinning those loses none. */
#ifndef TW_MODEL_OUTAGES_H
#define TW_MODEL_OUTAGES_H

#include <stddef.h>

enum {
    TW_MAX_OUTAGES = 32
};

struct tw_outages {
    struct tw_outage {
        double from, to;
    } items[TW_MAX_OUTAGES]; /* oldest first; the last may end in the future */
    size_t count;
    double measured; /* when the job last was; 0 if it has not run since */
};

/* Past the limit, the two that are closest become one. */
void tw_outages_add(struct tw_outages *outages, struct tw_outage outage);

/* Says that the job is being measured, which ends an outage if it has not been for a while. */
void tw_outages_measure(struct tw_outages *outages, double now);

/* The same for a job that another daemon last measured, which is an outage however short. */
void tw_outages_take_up(struct tw_outages *outages, double measured, double now);

#endif
