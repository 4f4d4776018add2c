/* rule_check.h: judges the --fail-if rules, and finds the launches that are to blame. */
#ifndef TW_GATE_RULE_CHECK_H
#define TW_GATE_RULE_CHECK_H

#include "gate/verdict.h"

/* `rules` holds char *. It leaves the verdict's remnants in the order of their launches. */
void tw_rules_check(const struct tw_list *rules, struct tw_verdict *verdict);

#endif
