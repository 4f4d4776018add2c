/* measure.h: what a threshold rule measures in a live job, and the site that is most to blame. */
#ifndef TW_ALERTS_MEASURE_H
#define TW_ALERTS_MEASURE_H

#include "alerts/ignored_sites.h"
#include "base/json.h"
#include "rules/rule.h"

struct tw_measure_inputs {
    const struct tw_job *job;
    const struct tw_ignored_sites *ignored;
    const json_object *alerts;
    int64_t fired_count;
    double last_tick;
};

struct tw_measurement {
    double value;
    const struct tw_rank *rank; /* the subject of a rank rule */
    const struct tw_site *site; /* the subject of a site rule, else the top site; may be NULL */
    struct tw_ranges ranks;     /* that are concerned */
    size_t others;              /* further ranks or sites of which the same is true */
};

/* A rule's subjects are the job, its ranks or its sites; for `site findings`, its findings. Each
 * keeps its index. */
size_t tw_measure_subject_count(const struct tw_measure_inputs *inputs, const struct tw_rule *rule);

/* Sets `value`, and `rank` or `site`. False if the subject is ignored, or ended before the last
 * tick. */
bool tw_measure_subject(const struct tw_measure_inputs *inputs, const struct tw_rule *rule,
                        size_t subject, struct tw_measurement *measured);

/* Adds the ranks that a subject stands for. */
void tw_measure_add_ranks(const struct tw_measure_inputs *inputs, const struct tw_rule *rule,
                          size_t subject, struct tw_ranges *ranks);

/* The site with the most of `metric`, on `rank` or (for NULL) in the job; NULL if none has any. */
const struct tw_site *tw_measure_top_site(const struct tw_job *job, const struct tw_rank *rank,
                                          enum tw_metric metric);

/* Whether `rank` is among the "rank_ranges" of an alert, a site or a finding. */
bool tw_measure_names_rank(const json_object *row, int32_t rank);

/* How many of the alerts that have fired name the site, or else the rank. */
int64_t tw_measure_count_alerts(const json_object *alerts, const char *site_id, int32_t rank);

#endif
