/* judge.h: applies the rules to one job, keeps its alerts, and writes the job's "judged" fields.
 * No I/O and no locking: call it under the lock that guards the job. */
#ifndef TW_ALERTS_JUDGE_H
#define TW_ALERTS_JUDGE_H

#include "document/alert.h"

struct tw_judge;

/* The job must outlive the judge. `notify` may be NULL. NULL without memory. */
struct tw_judge *tw_judge_create(struct tw_job *job, tw_alert_f *notify, void *context);
void tw_judge_destroy(struct tw_judge *judge);

/* The daemon's rules and ignores (char *), at the start and after each reload. They are copied.
 * Alerts of the rules that stay carry on; the others resolve at the next tick. */
void tw_judge_set_daemon_rules(struct tw_judge *judge, const struct tw_list *rules,
                               const struct tw_list *ignores);

/* The job's own: JSON arrays of strings, or NULL, or anything else that its environment held. They
 * are added to those that earlier ranks brought. Returns -1 and the first fault if some were
 * malformed or past the limit, for the log; the others still hold. */
int tw_judge_add_job_rules(struct tw_judge *judge, const json_object *rules,
                           const json_object *ignores, struct tw_error *error);

/* Once a second while the job runs, after tw_job_tick. Returns whether an alert changed state. */
bool tw_judge_tick(struct tw_judge *judge, double now);

/* Just before a rank is retired, while it still has its tallies. */
void tw_judge_retire_rank(struct tw_judge *judge, struct tw_rank *rank);

/* When the job ends: judges it a last time, so that a job shorter than a tick is judged too, and
 * resolves its alerts. Ticks may follow, if a rank joins later. */
void tw_judge_end(struct tw_judge *judge, double now);

/* A new array for the document's "alerts", oldest first. */
json_object *tw_judge_alerts(const struct tw_judge *judge);

/* The same as struct tw_alert, which stay the judge's. */
const struct tw_list *tw_judge_alert_list(const struct tw_judge *judge);

/* Takes up the alerts of a checkpoint, which is this host's job document. Call it
 * after the rules are set and before the first tick. What was firing does not fire again. */
void tw_judge_restore(struct tw_judge *judge, const json_object *document, double now);

#endif
