/* A PMPI tool that prints how many calls for requests it saw. It waits by polling, and on copies.
 * With -DBY_DLSYM it passes calls on by their own names instead. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef BY_DLSYM
#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))
#else
#define NEXT(name) P##name
#endif

static int calls;

int MPI_Irecv(void *to, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    int result = NEXT(MPI_Irecv)(to, count, type, source, tag, comm, request);
    calls++;
    return result;
}

int MPI_Isend(const void *from, int count, MPI_Datatype type, int target, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    calls++;
    return NEXT(MPI_Isend)(from, count, type, target, tag, comm, request);
}

int MPI_Wait(MPI_Request *request, MPI_Status *status)
{
    MPI_Request copy = *request;
    int result = NEXT(MPI_Wait)(&copy, status);
    *request = copy;
    calls++;
    return result;
}

int MPI_Waitall(int count, MPI_Request *requests, MPI_Status *statuses)
{
    int result = MPI_SUCCESS;
    for (int is_done = 0; !is_done;)
        result = NEXT(MPI_Testall)(count, requests, &is_done, statuses);
    calls++;
    return result;
}

__attribute__((destructor)) static void report(void)
{
    if (calls)
        printf("the tool saw %d calls\n", calls);
}
