/* control.h: what MPI_Pcontrol tells the trace writer. Any thread. */
#ifndef TW_TRACE_CONTROL_H
#define TW_TRACE_CONTROL_H

#include <stdbool.h>

/* May come before the trace has started. */
void tw_trace_pause(bool paused);

#endif
