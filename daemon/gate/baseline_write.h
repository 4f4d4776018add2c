/* baseline_write.h: `report --format baseline`. */
#ifndef TW_GATE_BASELINE_WRITE_H
#define TW_GATE_BASELINE_WRITE_H

#include <stdio.h>

#include "base/json.h"

/* Writes the smallest baseline that accepts the job. Ask tw_gate_obstacle first. */
void tw_baseline_write(FILE *out, const json_object *job);

#endif
