/* follower.h: turns polls of a job's alerts, from all of its nodes, into one firing and one
 * resolution for each thing that went wrong. One thread. */
#ifndef TW_ALERTS_FOLLOWER_H
#define TW_ALERTS_FOLLOWER_H

#include "alerts/judge.h"

struct tw_follower;

/* An alert's "text" is a whole line for the user: "ALERT leak: ..." or "RESOLVED leak: ...".
 * NULL without memory. */
struct tw_follower *tw_follower_create(tw_alert_f *notify, void *context);
void tw_follower_destroy(struct tw_follower *follower);

/* An alert that came and went between two polls is reported as both. */
void tw_follower_feed(struct tw_follower *follower, const json_object *alerts);

/* After the last poll: resolves what still fires, and what the job's end has resolved. */
void tw_follower_end(struct tw_follower *follower, double now);

#endif
