/* MPI_Pcontrol. Every Fortran binding calls one of these two names. */
#include "shim/trace/trace.h"
#include "shim/wrap/forward.h"

/* Other tools take further arguments, such as a region's name, so those are passed on. */
static int control(struct tw_target *target, const uintptr_t *a, const void *return_address)
{
    typedef int control_f(int level, ...);
    int level = (int)a[0];
    if (level == 0 || level == 1)
        tw_trace_pause(level == 0);
    control_f *routine = (control_f *)tw_route_of(target, return_address).routine;
    return routine ? routine(level, a[1], a[2], a[3], a[4], a[5]) : TW_MPI_SUCCESS;
}

TW_WRAP(Pcontrol, 6, control(&next, TW_ARGUMENTS(6), TW_RETURN))
