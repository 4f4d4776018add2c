/* Makes each kind of wrapped call on a painted stack, and prints for each how many bytes of it were
 * used, and whether errno and a pending dlerror() are as they were. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <ucontext.h>

#include "paths.h"

enum {
    STACK = 1024 * 1024,
    PAINT = 0xa5,
    MANY = 5000,
    REQUESTS = 100000,
};

static _Alignas(64) unsigned char stack[STACK];
static MPI_Datatype type, types[3];
static MPI_File file;
static MPI_Request requests[REQUESTS];
static void *library;
static void (*measured)(void);
static int errno_after;
static volatile int sink;

static void call(void)
{
    errno = EDOM;
    measured();
    errno_after = errno;
}

static void measure(const char *name, void (*calls)(void))
{
    ucontext_t caller, task;
    size_t untouched = 0;
    memset(stack, PAINT, sizeof stack);
    getcontext(&task);
    task.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK};
    task.uc_link = &caller;
    makecontext(&task, call, 0);
    measured = calls;
    sink = !dlopen("libno-such-library.so", RTLD_NOW);
    swapcontext(&caller, &task);
    const char *pending = dlerror();
    while (stack[untouched] == PAINT)
        untouched++;
    printf("%s %zu %d %d\n", name, STACK - untouched, errno_after == EDOM,
           pending && strstr(pending, "no-such"));
}

#define CALLS(name, statements)                                                                    \
    static void name(void)                                                                         \
    {                                                                                              \
        statements;                                                                                \
    }

CALLS(init, MPI_Init(NULL, NULL))
CALLS(first, MPI_Type_contiguous(2, MPI_INT, &type))
CALLS(commit, MPI_Type_commit(&type))
CALLS(set_name, MPI_Type_set_name(type, "row"))
CALLS(duplicate, MPI_Type_dup(type, &types[0]))
CALLS(contents, MPI_Type_get_contents(types[0], 0, 0, 1, NULL, NULL, &types[1]))
CALLS(release, MPI_Type_free(&types[1]))
CALLS(f90, MPI_Type_create_f90_integer(4, &types[1]))
CALLS(over_f90, MPI_Type_contiguous(2, types[1], &types[2]))
CALLS(view, MPI_File_get_view(file, &(MPI_Offset){0}, &types[1], &types[2], (char[256]){0}))
CALLS(pause_trace, MPI_Pcontrol(0); MPI_Pcontrol(1))
CALLS(misuse, MPI_Type_free(&(MPI_Datatype){MPI_INT}))
CALLS(unload, dlclose(library))
CALLS(finalize, MPI_Finalize())

/* Enough for every table of the shim to grow. */
static void many(void)
{
    for (unsigned i = 0; i < MANY; i++)
        make_by_path(12, i);
}

static void post(int count)
{
    for (int i = 0; i < count; i += 2) {
        MPI_Irecv(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i]);
        MPI_Isend(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &requests[i + 1]);
    }
}

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
CALLS(post_two, post(2))
CALLS(wait_for_one, MPI_Wait(requests, MPI_STATUS_IGNORE))
CALLS(wait_for_two, MPI_Waitall(2, requests, MPI_STATUSES_IGNORE))
CALLS(post_all, post(REQUESTS))
CALLS(wait_for_all, MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE))
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

#define MEASURE(name) measure(#name, name)

int main(void)
{
    MEASURE(init);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MEASURE(first);
    MEASURE(commit);
    MEASURE(set_name);
    MEASURE(duplicate);
    MEASURE(contents);
    MEASURE(release);
    MEASURE(f90);
    MEASURE(over_f90);
    MPI_File_open(MPI_COMM_SELF, "view", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 0, MPI_INT, type, "native", MPI_INFO_NULL);
    MEASURE(view);
    MPI_File_close(&file);
    MEASURE(pause_trace);
    MEASURE(misuse);
    MEASURE(many);
    MEASURE(post_two);
    MEASURE(wait_for_one);
    MEASURE(wait_for_two);
    MEASURE(post_all);
    MEASURE(wait_for_all);
    library = dlopen("libresolv.so.2", RTLD_NOW);
    MEASURE(unload);
    MEASURE(finalize);
    return 0;
}
