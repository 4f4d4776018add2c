/* MPI_Pcontrol. Every Fortran binding calls one of these two names. */
#include "shim/trace/control.h"

#include <stdint.h>

#include "shim/library.h"

struct next_definition {
    const char *name;
    int (*_Atomic function)(int level, ...);
};

/* Other tools take further arguments, such as a region's name, so those are passed on. */
static int control(struct next_definition *next, int level, const uintptr_t more[5])
{
    if (level == 0 || level == 1)
        tw_trace_pause(level == 0);
    if (!next->function)
        next->function = tw_mpi_next(next->name);
    return next->function ? next->function(level, more[0], more[1], more[2], more[3], more[4]) : 0;
}

TW_EXPORT int MPI_Pcontrol(int level, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                           uintptr_t e)
{
    static struct next_definition next = {.name = "MPI_Pcontrol"};
    return control(&next, level, (uintptr_t[]){a, b, c, d, e});
}

TW_EXPORT int PMPI_Pcontrol(int level, uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d,
                            uintptr_t e)
{
    static struct next_definition next = {.name = "PMPI_Pcontrol"};
    return control(&next, level, (uintptr_t[]){a, b, c, d, e});
}
