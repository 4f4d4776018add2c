/* verdict.h: what a gate has found in one job. It borrows the job's document. */
#ifndef TW_GATE_VERDICT_H
#define TW_GATE_VERDICT_H

#include "gate/remnants.h"

/* One reason why one launch fails. */
struct tw_failure {
    const char *type;          /* "baseline", "leak" or "rule" */
    const json_object *launch; /* NULL: the job as a whole */
    char *message;
    struct tw_list remnants; /* those to blame, the largest first */
    const json_object *row;  /* without those: the site or finding to blame, or NULL */
};

struct tw_verdict {
    const json_object *job;
    struct tw_list remnants, failures;
    struct tw_phrase doubt; /* why passing would prove nothing; else "" */
    uint32_t leak_kinds;    /* those that a leak rule is about */
    /* Lines for stderr, as char *. A quiet command leaves out the remarks. */
    struct tw_list lines, remarks;
};

/* Copies the message and the list, which may be NULL. */
void tw_verdict_fail(struct tw_verdict *verdict, struct tw_failure failure, const char *message,
                     const struct tw_list *remnants);

void tw_verdict_say(struct tw_list *lines, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* " in launch halo", " in launches a, b, c and 4 more": those of the failures from `first` on. It
 * is "" for a job that has only one. */
struct tw_phrase tw_verdict_launch_words(const struct tw_verdict *verdict, size_t first);

/* Whether a leak rule could not tell about this remnant. */
bool tw_verdict_is_too_short(const struct tw_verdict *verdict, const struct tw_remnant *remnant);

void tw_verdict_clear(struct tw_verdict *verdict);

#endif
