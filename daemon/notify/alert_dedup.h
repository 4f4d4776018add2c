/* alert_dedup.h: turns polls of a job's alerts, from all of its nodes, into one firing and one
 * resolution for each thing that went wrong, and one more firing if it turns critical. One thread.
 */
#ifndef TW_NOTIFY_ALERT_DEDUP_H
#define TW_NOTIFY_ALERT_DEDUP_H

#include "base/list.h"
#include "document/alert.h"

/* Set the first two, and zero the rest. */
struct tw_alert_dedup {
    tw_alert_f *notify;
    void *context;
    json_object *seen;       /* by host, id and start: whether the alert still fires */
    json_object *headline;   /* of the last poll */
    struct tw_list episodes; /* struct episode */
};

/* Reads the job's `alerts` and `headline`. An alert that came and went between two polls is
 * reported as both. */
void tw_alert_dedup_feed(struct tw_alert_dedup *dedup, const json_object *job);

/* After the last poll: resolves what still fires, and what the job's end has resolved. Frees what
 * `dedup` holds. */
void tw_alert_dedup_end(struct tw_alert_dedup *dedup, double now);

#endif
