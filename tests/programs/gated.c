/* gated [SCENE COUNT]...: leaves, hoards or misuses handles in the ways that a gate tells apart. */
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define STEP_MICROSECONDS 10000

static int rank, size, hoarded;
static MPI_Datatype hoard[1000];

static void make_column(MPI_Datatype *type)
{
    MPI_Type_vector(2, 1, 3, MPI_INT, type); // COLUMN
}

static void set_up(void)
{
    MPI_Datatype type;
    make_column(&type);
}

static void exchange(void)
{
    MPI_Datatype type;
    make_column(&type); // EXCHANGE
}

static void split(void)
{
    MPI_Comm comm;
    MPI_Comm_dup(MPI_COMM_WORLD, &comm); // SPLIT
}

static void two_lines(void)
{
    MPI_Datatype type;
    MPI_Type_contiguous(2, MPI_INT, &type); // FIRST LINE
    MPI_Type_contiguous(3, MPI_INT, &type); // SECOND LINE
}

static void branches(void)
{
    MPI_Info info;
    if (rank == 0)
        MPI_Info_create(&info);
    if (rank != 0)
        MPI_Info_create(&info);
}

static void for_each_peer(void)
{
    MPI_Datatype type;
    for (int peer = 0; peer < size; peer++)
        MPI_Type_contiguous(peer + 1, MPI_INT, &type);
}

static void step(void)
{
    MPI_Datatype type;
    MPI_Type_dup(MPI_INT, &type); // STEP
    usleep(STEP_MICROSECONDS);
}

static void remember(void)
{
    MPI_Type_dup(MPI_INT, &hoard[hoarded++]); // HOARD
    usleep(STEP_MICROSECONDS);
}

static void misuse(void)
{
    MPI_Datatype type = MPI_INT;
    MPI_Type_free(&type); // MISUSE
}

static void die(void)
{
    MPI_Abort(MPI_COMM_WORLD, 7);
}

static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {{"set_up", set_up}, {"exchange", exchange}, {"split", split},
              {"two", two_lines}, {"branches", branches}, {"peers", for_each_peer},
              {"leak", step},     {"hoard", remember},    {"misuse", misuse},
              {"die", die}};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    for (int word = 1; word + 1 < argc; word += 2)
        for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
            for (long left = strtol(argv[word + 1], NULL, 10);
                 left > 0 && strcmp(argv[word], scenes[i].name) == 0; left--)
                scenes[i].play();
    while (hoarded > 0)
        MPI_Type_free(&hoard[--hoarded]);
    MPI_Finalize();
    return 0;
}
