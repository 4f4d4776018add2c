/* gate.h: decides whether a job passes, for `run` and `report` alike. Judge the job, show it, and
 * then conclude. */
#ifndef TW_GATE_GATE_H
#define TW_GATE_GATE_H

#include "gate/baseline.h"
#include "gate/verdict.h"

enum {
    TW_EXIT_RULE_HOLDS = 3,
    TW_EXIT_CANNOT_JUDGE = 4,
};

/* It borrows both. */
struct tw_gate {
    const struct tw_list *rules;        /* char *, for tw_rule_parse_instant */
    const struct tw_baseline *baseline; /* may be NULL */
};

static inline bool tw_gate_is_set(struct tw_gate gate)
{
    return gate.rules->count > 0 || gate.baseline;
}

/* What keeps any gate from judging a job. */
struct tw_obstacle {
    int status; /* a failed command's own, TW_EXIT_CANNOT_JUDGE, or 0 if there is no obstacle */
    bool is_failed_command;
    struct tw_phrase words;
};

struct tw_obstacle tw_gate_obstacle(const json_object *job); /* takes NULL */

/* Takes an uncut document, in which what the baseline accepts becomes ignored. The caller clears
 * the verdict. */
struct tw_verdict tw_gate_judge(struct tw_gate gate, json_object *job);

/* Warns of the patterns (char *) that matched nothing, unless the job has an obstacle: it may then
 * not have come to their code. */
void tw_gate_warn_unmatched(const struct tw_list *ignores, const json_object *job);

/* Logs the verdict, and returns the status to exit with. A gate that is not set passes anything. */
int tw_gate_conclude(struct tw_gate gate, const struct tw_verdict *verdict, bool is_quiet);

#endif
