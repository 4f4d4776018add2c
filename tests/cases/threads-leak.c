// Under MPI_THREAD_MULTIPLE four threads make and free types at once, and each drops a few.
#include <mpi.h>
#include <pthread.h>

static void *work(void *unused)
{
    for (int i = 0; i < 500; i++) {
        MPI_Datatype column;
        MPI_Type_vector(4, 1, 8, MPI_DOUBLE, &column); // LEAK
        MPI_Type_commit(&column);
        if (i % 100)
            MPI_Type_free(&column);
    }
    return unused;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t threads[4];
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    if (provided != MPI_THREAD_MULTIPLE)
        return 1;
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    return MPI_Finalize();
}
