/* time_left.h: what a `left` rule measures, in a running job and in a document.
 *
 * A rule that names a kind is about the limits on handles that the kind counts toward, and about
 * memory while one of the kind's sites is to blame for it. Any other is about every limit. */
#ifndef TW_ALERTS_TIME_LEFT_H
#define TW_ALERTS_TIME_LEFT_H

#include "document/alert.h"
#include "rules/rule.h"

/* In seconds. INFINITY without a forecast, and if the scheduler will end the job first. */
double tw_time_left(const struct tw_limit *limit);

/* The limit with the least time among those of one part of a rule; it is unused if none has an end.
 * `alerts` are the job's, as struct tw_alert. */
struct tw_limit tw_time_left_in_job(const struct tw_job *job, const struct tw_list *alerts,
                                    const struct tw_rule *part);

/* A row of the document's `limits`. The result is unused if the rule is not about it. */
struct tw_limit tw_time_left_in_row(const json_object *row, const struct tw_rule *rule);

/* "1,900 of 2,046 communicators in use and rising, from split (mesh.c:9)". `place` may be "". */
struct tw_phrase tw_time_left_words(const struct tw_limit *limit, const char *place);

#endif
