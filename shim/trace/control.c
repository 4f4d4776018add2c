/* MPI_Pcontrol. Every Fortran binding calls one of these two names. */
#include "shim/trace/control.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>

struct next_definition {
    const char *name;
    _Atomic bool sought;
    int (*_Atomic function)(int level, ...);
};

/* Other tools take further arguments, such as a region's name, so those are passed on. */
static int control(struct next_definition *next, int level, const uintptr_t more[5])
{
    int saved_errno = errno;
    if (level == 0 || level == 1)
        tw_trace_pause(level == 0);
    if (!next->sought) {
        if (!(next->function = dlsym(RTLD_NEXT, next->name)))
            dlerror();
        next->sought = true;
    }
    errno = saved_errno;
    /* An MPI that Python loaded is out of sight, and its own MPI_Pcontrol does nothing. */
    return next->function ? next->function(level, more[0], more[1], more[2], more[3], more[4]) : 0;
}

__attribute__((visibility("default"))) int MPI_Pcontrol(int level, uintptr_t a, uintptr_t b,
                                                        uintptr_t c, uintptr_t d, uintptr_t e)
{
    static struct next_definition next = {.name = "MPI_Pcontrol"};
    return control(&next, level, (uintptr_t[]){a, b, c, d, e});
}

__attribute__((visibility("default"))) int PMPI_Pcontrol(int level, uintptr_t a, uintptr_t b,
                                                         uintptr_t c, uintptr_t d, uintptr_t e)
{
    static struct next_definition next = {.name = "PMPI_Pcontrol"};
    return control(&next, level, (uintptr_t[]){a, b, c, d, e});
}
