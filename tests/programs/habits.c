/* habits HABIT...: does each of these at each of 60 steps, which take a third of a second in all.
 *   leak, leak_infos   makes a handle and forgets it
 *   hoard              makes a type, and frees them all at the end
 *   keep               makes as many types at the first step as its rank's number, plus one
 *   misuse             frees a null type at the first step */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS = 60
};

static MPI_Datatype hoarded[STEPS];
static int rank;

static void leak(int step)
{
    MPI_Datatype type;
    MPI_Type_contiguous(1 + step, MPI_INT, &type); /* LEAK */
}

static void leak_infos(int step)
{
    MPI_Info info;
    (void)step;
    MPI_Info_create(&info); /* INFOS */
}

static void hoard(int step)
{
    MPI_Type_vector(2, 1, 2, MPI_INT, &hoarded[step]); /* HOARD */
    for (int i = 0; step == STEPS - 1 && i < STEPS; i++)
        MPI_Type_free(&hoarded[i]);
}

static void keep(int step)
{
    MPI_Datatype type;
    for (int i = 0; step == 0 && i <= rank; i++)
        MPI_Type_dup(MPI_INT, &type);
}

static void misuse(int step)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    if (step == 0)
        MPI_Type_free(&type);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*take_step)(int step);
    } habits[] = {{"leak", leak},
                  {"leak_infos", leak_infos},
                  {"hoard", hoard},
                  {"keep", keep},
                  {"misuse", misuse}};
    MPI_Init(&argc, &argv);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < STEPS; step++) {
        usleep(5000);
        for (int word = 1; word < argc; word++)
            for (size_t i = 0; i < sizeof habits / sizeof *habits; i++)
                if (strcmp(argv[word], habits[i].name) == 0)
                    habits[i].take_step(step);
    }
    return MPI_Finalize();
}
