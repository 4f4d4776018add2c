/* leak_alert.h: the built-in alert for one kind of handle. */
#ifndef TW_ALERTS_LEAK_ALERT_H
#define TW_ALERTS_LEAK_ALERT_H

#include "alerts/job_alerts.h"
#include "alerts/trends.h"

struct tw_leak_alert {
    struct tw_alert_slot slot;
    const struct tw_site *first_site; /* that the open alert was raised for */
    bool is_located;                  /* whether that site was seen to grow */
};

void tw_leak_alert_init(struct tw_leak_alert *leak, enum tw_kind kind);

/* After tw_trends_tick. `last` is for the judgement at the job's end. */
void tw_leak_alert_judge(struct tw_leak_alert *leak, struct tw_job_alerts *alerts,
                         const struct tw_trends *trends, bool last, double now);

#endif
