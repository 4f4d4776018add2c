/* trace.h: what the shim tells the trace writer. Any thread. Every function keeps errno, and does
 * nothing unless TYPEWATCH_TRACE names a directory. Never hold tw_lock: the writer may
 * wait for its file. Its own lock is never held while MPI is called. */
#ifndef TW_TRACE_TRACE_H
#define TW_TRACE_TRACE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "shim/common/calls.h"

/* On a work stack, while calls are counted and before the first site is recorded. It waits until
 * then because the rank's number may be late. Only the first call does anything. */
void tw_trace_start(void);

/* For MPI_Pcontrol. May come before the trace has started. */
void tw_trace_pause(bool paused);

/* Whether a trace was asked for, and stopped early or never started: TW_GAP_TRACE_CUT. */
bool tw_trace_is_cut(void);

/* In the child of a fork. It writes no trace. */
void tw_trace_forked(void);

extern atomic_bool tw_trace_on;

/* These two go around each call that is counted as the program's, once however many names it passes
 * through, and not around the MPI library's own. Only datatypes' calls are traced. `arguments` are
 * the call's, raw and in order; `site` may be TW_WIRE_NONE. The first returns a ticket, 0 if the
 * call is not traced. Hold no lock: the second may ask MPI about the handles. */
uint64_t tw_trace_before(enum tw_call call, const uintptr_t *arguments, uint32_t site);
void tw_trace_after(uint64_t ticket, enum tw_call call, const uintptr_t *arguments, int result);

#endif
