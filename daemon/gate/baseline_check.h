/* baseline_check.h: compares what a job left with what its baseline accepts. */
#ifndef TW_GATE_BASELINE_CHECK_H
#define TW_GATE_BASELINE_CHECK_H

#include "gate/baseline.h"
#include "gate/verdict.h"

/* Marks the verdict's remnants that are accepted, fails the others, and remarks on stale entries.
 * `job` is the verdict's. Its sites and findings that are accepted in every launch become ignored.
 */
void tw_baseline_check(const struct tw_baseline *baseline, json_object *job,
                       struct tw_verdict *verdict);

#endif
