/* alert.h: an alert as the job document has it, and its words. */
#ifndef TW_ALERTS_ALERT_H
#define TW_ALERTS_ALERT_H

#include "alerts/measure.h"
#include "base/phrase.h"

#define TW_ALERT_JOB_ENDED "the job ended"

/* A new one, pending. */
json_object *tw_alert_create(const struct tw_job *job, const struct tw_rule *rule, int64_t number,
                             double now);

/* Brings its figures, its site and its text up to date. */
void tw_alert_update(json_object *alert, const struct tw_job *job, const struct tw_rule *rule,
                     const struct tw_measurement *measured);

void tw_alert_resolve(json_object *alert, const char *resolution, double now);

/* Gives a resolved alert the state and text that it had while it fired. */
void tw_alert_reopen(json_object *alert);

/* The rule's last alert, if only the job's end resolved it; else NULL. Borrowed. */
json_object *tw_alert_find_interrupted(const json_object *alerts, const struct tw_rule *rule);

/* Removes `alert` if it is pending, and the oldest resolved ones past the limit. */
void tw_alert_prune(json_object *alerts, const json_object *alert);

/* A copy that shares nothing, and so may go to another thread. */
json_object *tw_alert_copy(const json_object *alert);

/* "rank 3 has 6,000 live datatypes, most from fill (halo.f90:9)". `rank` is for rank rules, and -1
 * if unknown; `stack` may be NULL. */
struct tw_phrase tw_alert_summary(const struct tw_rule *rule, double value, int32_t rank,
                                  const json_object *stack);

#endif
