/* threshold_alert.h: the alert of one threshold rule for one kind of handle, or for memory. */
#ifndef TW_ALERTS_THRESHOLD_ALERT_H
#define TW_ALERTS_THRESHOLD_ALERT_H

#include "alerts/job_alerts.h"

/* Set the slot's rule, and zero the rest. */
struct tw_threshold_alert {
    struct tw_alert_slot slot;
    double *since; /* for each subject, when the rule began to hold; else 0 */
    size_t subjects;
    double last_near;
    double longest_gap; /* after which the rule held again */
};

void tw_threshold_alert_clear(struct tw_threshold_alert *state);

/* `last` is for the judgement at the job's end. */
void tw_threshold_alert_judge(struct tw_threshold_alert *state, struct tw_job_alerts *alerts,
                              bool last, double now);

#endif
