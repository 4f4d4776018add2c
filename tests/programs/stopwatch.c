/* Marks regions as its first argument says, then prints its counts. Also valid C++. */
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <typewatch.h>

static pthread_barrier_t all_inside;

static void make(int created, int freed)
{
    for (int i = 0; i < created; i++) {
        MPI_Datatype type;
        MPI_Type_contiguous(2, MPI_INT, &type);
        if (i < freed)
            MPI_Type_free(&type);
    }
}

static void nest(void)
{
    make(1, 0);
    for (int step = 0; step < 3; step++) {
        typewatch_begin("step");
        make(2, 2);
        typewatch_begin("io");
        make(5, 4);
        typewatch_end("io");
        typewatch_end("step");
    }
    typewatch_begin("io");
    typewatch_end("io");
}

static void misuse(void)
{
    typewatch_begin(NULL);
    typewatch_end(NULL);
    typewatch_end("never begun");
    typewatch_begin("outer");
    typewatch_end("typo");
    typewatch_begin("left open");
    make(2, 1);
    typewatch_end("outer");
    make(4, 0);
    typewatch_begin("\033[2J\xff<b>");
    make(1, 0);
}

static void exceed(void)
{
    char name[400];
    for (int i = 0; i < 40; i++)
        typewatch_begin("deep");
    make(1, 0);
    for (int i = 0; i < 40; i++)
        typewatch_end("deep");
    for (int i = 0; i < 1100; i++) {
        snprintf(name, sizeof name, "%-300d", i);
        typewatch_begin(name);
        make(1, 1);
        typewatch_end(name);
    }
}

static void *work(void *unused)
{
    typewatch_begin("worker");
    pthread_barrier_wait(&all_inside);
    make(1000, 999);
    typewatch_end("worker");
    return unused;
}

static void share(void)
{
    pthread_t workers[4];
    pthread_barrier_init(&all_inside, NULL, 4);
    typewatch_begin("parallel");
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, work, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
    typewatch_end("parallel");
}

static void linger(void)
{
    typewatch_begin("long");
    make(7, 2);
    while (getchar() != EOF)
        continue;
    typewatch_end("long");
}

int main(int argc, char **argv)
{
    int provided;
    typewatch_begin("start");
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    typewatch_end("start");
    if (strcmp(argv[1], "nest") == 0)
        nest();
    else if (strcmp(argv[1], "misuse") == 0)
        misuse();
    else if (strcmp(argv[1], "exceed") == 0)
        exceed();
    else if (strcmp(argv[1], "share") == 0)
        share();
    else
        linger();
    MPI_Finalize();
    printf("%lld %lld %lld %lld\n", typewatch_count("created"), typewatch_count("freed"),
           typewatch_count("live"), typewatch_count("lively"));
    return 0;
}
