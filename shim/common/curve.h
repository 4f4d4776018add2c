/* curve.h: a site's live count over one rank's whole life, in a fixed space. The life is cut into
 * equal windows, and a window's floor is the fewest handles that were live in it. When the windows
 * run out, each two become one. Times are nanoseconds since the life began. */
#ifndef TW_COMMON_CURVE_H
#define TW_COMMON_CURVE_H

#include "shim/common/wire.h"

/* The length of a window in a life that has lasted until `time`. */
uint64_t tw_curve_window_at(uint64_t time);

/* Lets the last count stand until `time`. */
void tw_curve_extend(struct tw_wire_curve *curve, uint64_t time);

/* Adds the site's totals at `time`. Their `low` is the fewest since the last addition. */
void tw_curve_add(struct tw_wire_curve *curve, uint64_t time, const struct tw_wire_total *total);

#endif
