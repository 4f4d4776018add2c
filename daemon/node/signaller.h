/* signaller.h: `run --signal` in the daemon. The first node on which a limit is due decides when
 * the job's ranks get their signal, and leaves a marker in the job's directory for the others. Each
 * node orders its own ranks to signal themselves, and so needs neither a privilege nor a pid. A
 * thread of its own reads and writes the markers. All under the node's lock. */
#ifndef TW_NODE_SIGNALLER_H
#define TW_NODE_SIGNALLER_H

#include "model/signals.h"

struct tw_tracked_job;

/* Zeroed, no rank waits for a signal. */
struct tw_signalling {
    double look_at;       /* for markers; 0 while no rank waits */
    double look_interval; /* longer for a job on many nodes */
    int markers_read;
    struct tw_signal_decision latest;   /* of any node */
    struct tw_signal_decision proposed; /* by this node, until the marker is written */
};

/* Once a second, after the job has been judged. */
void tw_signaller_tick(struct tw_tracked_job *tracked, double now);

#endif
