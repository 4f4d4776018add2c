/* job_alerts.h: the alerts of one job, and the steps by which a rule raises and closes its own. */
#ifndef TW_ALERTS_JOB_ALERTS_H
#define TW_ALERTS_JOB_ALERTS_H

#include "alerts/measure.h"

/* Set the first three, and zero the rest. */
struct tw_job_alerts {
    struct tw_job *job;
    tw_alert_f *notify; /* may be NULL */
    void *context;
    struct tw_list list; /* struct tw_alert, oldest first */
    int64_t last_number;
    double last_tick;
    bool changed;        /* an alert changed state */
    bool may_have_ended; /* the job, before this judgement */
};

/* A rule has at most one open alert for each kind, which names the worst of its subjects. */
struct tw_alert_slot {
    struct tw_rule rule;    /* for that kind */
    struct tw_alert *alert; /* pending or firing; it belongs to the job's list */
    bool muted;             /* the receivers have heard of its resolution already */
    bool was_critical;      /* and that it is critical */
    double last_held;
};

bool tw_slot_is_firing(const struct tw_alert_slot *slot);

/* Opens the slot's alert or brings it up to date. It fires if it is `due`, and is sent once more
 * when it turns critical. */
void tw_slot_raise(struct tw_alert_slot *slot, struct tw_job_alerts *alerts,
                   const struct tw_measurement *measured, bool due, double now);

/* Resolves the slot's alert, if it has one. A pending alert leaves no trace. */
void tw_slot_close(struct tw_alert_slot *slot, struct tw_job_alerts *alerts, const char *why,
                   double now);

/* Takes up the slot's last alert again, if only the job's end resolved it. A job without `run` ends
 * with each launch, and a late batch or rank reopens it. */
void tw_slot_reopen(struct tw_alert_slot *slot, struct tw_job_alerts *alerts);

#endif
