/* junit.h: `report --format junit`, with a test case for each launch. */
#ifndef TW_GATE_JUNIT_H
#define TW_GATE_JUNIT_H

#include "gate/gate.h"

/* The cases follow the gate's verdict. If the gate is not set, they fail on a leak, a hoard, misuse
 * or a death. */
void tw_junit_write(FILE *out, json_object *job, struct tw_gate gate,
                    const struct tw_verdict *verdict);

#endif
