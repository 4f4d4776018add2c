/* rivals: a job of four ranks in which much competes with the one rank that leaks by itself.
 *
 *   Every rank holds 20 datatypes from one line, and rank 3 leaks there.
 *   Every rank leaks datatypes from a second line, and faster.
 *   Rank 0 keeps 7,000 datatypes, and rank 1 keeps 300 infos.
 *   Every rank holds ops at 300 sites. While a file "turn" exists, the half of them that
 *   held fewer has overtaken the other.
 *   Every rank frees a null datatype in `vendor`, and a null info in `own`.
 * It ends when a file "stop" exists. */
#include <mpi.h>
#include <unistd.h>

enum {
    SITES = 300,
    MOST_AT_A_SITE = 3,
};

static void make_column(void)
{
    MPI_Datatype type;
    MPI_Type_vector(64, 1, 64, MPI_DOUBLE, &type);
}

static void make_row(void)
{
    MPI_Datatype type;
    MPI_Type_contiguous(64, MPI_DOUBLE, &type);
}

static void fill_cache(void)
{
    MPI_Datatype type;
    for (int i = 0; i < 7000; i++)
        MPI_Type_contiguous(2, MPI_INT, &type);
}

static void read_hints(int count)
{
    MPI_Info info;
    for (int i = 0; i < count; i++)
        MPI_Info_create(&info);
}

static void vendor(void)
{
    MPI_Datatype none = MPI_DATATYPE_NULL;
    MPI_Type_free(&none);
}

static void own(void)
{
    MPI_Info none = MPI_INFO_NULL;
    MPI_Info_free(&none);
}

static void combine(void *in, void *out, int *length, MPI_Datatype *type)
{
    (void)in, (void)out, (void)length, (void)type;
}

#define HUNDRED(X, n)                                                                              \
    TEN(X, n##0)                                                                                   \
    TEN(X, n##1)                                                                                   \
    TEN(X, n##2)                                                                                   \
    TEN(X, n##3) TEN(X, n##4) TEN(X, n##5) TEN(X, n##6) TEN(X, n##7) TEN(X, n##8) TEN(X, n##9)
#define TEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) X(n##8) X(n##9)
#define EACH_SITE(X) HUNDRED(X, 1) HUNDRED(X, 2) HUNDRED(X, 3)
#define DEFINE(n)                                                                                  \
    static void site##n(MPI_Op *op)                                                                \
    {                                                                                              \
        MPI_Op_create(combine, 1, op);                                                             \
    }
#define NAME(n) site##n,

EACH_SITE(DEFINE)

static void hold_ops(int turn)
{
    static void (*const sites[SITES])(MPI_Op *) = {EACH_SITE(NAME)};
    static MPI_Op ops[SITES][MOST_AT_A_SITE];
    static int held[SITES];
    for (int i = 0; i < SITES; i++) {
        int wanted = (i + turn) % 2 ? MOST_AT_A_SITE : 1;
        while (held[i] < wanted)
            sites[i](&ops[i][held[i]++]);
        while (held[i] > wanted)
            MPI_Op_free(&ops[i][--held[i]]);
    }
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (rank == 0)
        fill_cache();
    read_hints(rank == 1 ? 300 : 2);
    vendor();
    own();
    for (int step = 0; access("stop", F_OK) != 0; step++) {
        for (int i = step == 0 ? 20 : rank == 3; i > 0; i--)
            make_column();
        for (int i = 0; i < 2; i++)
            make_row();
        hold_ops(access("turn", F_OK) == 0);
        usleep(50000);
    }
    return MPI_Finalize();
}
