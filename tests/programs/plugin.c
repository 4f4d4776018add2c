/* A plugin for plugin_driver.c. With -DSTUBS it carries serial stand-ins for MPI, which say that
 * they were called; with -DTHREADS its constructor and destructor have a thread make a type. At -O2
 * start(), leak_last() and finish() jump to MPI, so that it seems to be called by the driver. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>

static MPI_Datatype types[20];

#ifdef STUBS
int MPI_Init(int *argc, char ***argv)
{
    (void)argc, (void)argv;
    return puts("stub MPI_Init") < 0;
}

int MPI_Type_contiguous(int count, MPI_Datatype old, MPI_Datatype *type)
{
    (void)count, (void)old, (void)type;
    return puts("stub MPI_Type_contiguous") < 0;
}

int MPI_Finalize(void)
{
    return puts("stub MPI_Finalize") < 0;
}

MPI_Datatype element; /* Open MPI's own would link the library in */
#else
MPI_Datatype element = MPI_INT;
#endif

int start(void)
{
    return MPI_Init(NULL, NULL);
}

int leak(void)
{
    int failed = 0;
    for (int i = 0; i < 20; i++)
        failed |= MPI_Type_contiguous(3, element, &types[i]); /* LEAK */
    return failed;
}

int leak_last(void)
{
    return MPI_Type_contiguous(3, element, &types[0]);
}

int finish(void)
{
    return MPI_Finalize();
}

int solve(void)
{
    return MPI_Init(NULL, NULL) || leak() || MPI_Finalize();
}

#ifndef STUBS
int start_threads(void)
{
    return MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &(int){0});
}
#endif

#ifdef THREADS
static void *work(void *unused)
{
    MPI_Datatype type, gone;
    MPI_Type_dup(MPI_INT, &type); /* IN THREAD */
    MPI_Type_dup(type, &gone);
    MPI_Type_free(&gone);
    return unused;
}

/* The loader holds its lock throughout. */
__attribute__((constructor, destructor)) static void wait_for_worker(void)
{
    pthread_t worker;
    pthread_create(&worker, NULL, work, NULL);
    pthread_join(worker, NULL);
}
#endif
