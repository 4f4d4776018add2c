/* measure.h: what a threshold rule measures, and the site that is most to blame: by the same
 * arithmetic in a running job and in a document. */
#ifndef TW_ALERTS_MEASURE_H
#define TW_ALERTS_MEASURE_H

#include "document/alert.h"
#include "rules/rule.h"

/* What is known of a job, a rank or a site. */
struct tw_readings {
    struct tw_figures figures;
    int64_t alerts; /* that concern it */
    int64_t rss_bytes;
};

/* For any metric but `left`, which is time_left.h's. */
double tw_measure(enum tw_metric metric, const struct tw_readings *readings);

/* How much a site, or a finding, is to blame for `metric`; 0 if not at all. */
double tw_measure_blame(enum tw_metric metric, const struct tw_figures *figures);

/* How many of the alerts (struct tw_alert) that have fired for the rule's kind concern its subject:
 * the site, the rank or the job. */
int64_t tw_measure_count_alerts(const struct tw_list *alerts, const struct tw_rule *rule,
                                const char *site_id, int32_t rank);

/* "rank 3 has 6,000 live datatypes, most from fill (halo.f90:9)". `rank` is for rank rules, and -1
 * if unknown. `stack` may be NULL, and is shown from frame `first`. */
struct tw_phrase tw_measure_words(const struct tw_rule *rule, double value, int32_t rank,
                                  const char *call, const json_object *stack, size_t first);

/* The rest is for a running job. */

struct tw_measure_inputs {
    const struct tw_job *job;
    const struct tw_list *alerts;
    double last_tick;
};

struct tw_measurement {
    double value;
    const struct tw_rank *rank; /* the subject of a rank rule */
    const struct tw_site *site; /* the subject of a site rule, else the top site; may be NULL */
    struct tw_ranges ranks;     /* that are concerned */
    size_t others;              /* further ranks or sites of which the same is true */
    struct tw_limit limit;      /* that it brings nearer; zero if none */
};

/* A rule's subjects are the job, its ranks or its sites; for `site findings`, its findings. Each
 * keeps its index. */
size_t tw_measure_subject_count(const struct tw_job *job, const struct tw_rule *rule);

/* Sets `value`, and `rank` or `site`; for `left`, also `limit`. False if the subject is ignored, of
 * another kind, ended before the last tick, or has nothing to measure. */
bool tw_measure_subject(const struct tw_measure_inputs *inputs, const struct tw_rule *rule,
                        size_t subject, struct tw_measurement *measured);

/* Adds the ranks that a subject stands for. */
void tw_measure_add_ranks(const struct tw_job *job, const struct tw_rule *rule, size_t subject,
                          const struct tw_measurement *measured, struct tw_ranges *ranks);

/* The site that is most to blame, on `rank` or (for NULL) in the job; NULL if none is, and
 * for `left`, whose limit has its own. */
const struct tw_site *tw_measure_top_site(const struct tw_job *job, const struct tw_rank *rank,
                                          const struct tw_rule *rule);

/* Brings the alert's figures, site and summary up to date. */
void tw_measure_describe(struct tw_alert *alert, const struct tw_job *job,
                         const struct tw_rule *rule, const struct tw_measurement *measured);

#endif
