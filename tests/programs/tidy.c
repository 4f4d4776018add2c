/* Frees all that it makes, on its main thread and on another, and forks once. */
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void *work(void *unused)
{
    for (int i = 0; i < 100; i++) {
        MPI_Datatype type;
        MPI_Type_contiguous(2, MPI_INT, &type);
        MPI_Type_commit(&type);
        MPI_Type_free(&type);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    int status = 1;
    MPI_Init(&argc, &argv);
    work(NULL);
    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0)
        exit(0);
    wait(&status);
    return MPI_Finalize() || status;
}
