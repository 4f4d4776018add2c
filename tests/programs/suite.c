/* suite SCENE...: one test of a suite, which plays its scenes together for 0.4 s.
 *   leak   makes 200 types, one at each step, and never frees them
 *   few    keeps 2 from the same line and stack, at the start
 *   hoard  makes 200 communicators, one at each step, and frees them at exit
 *   drip   makes 8 infos on the way, which is too few to tell
 *   misuse frees a predefined type
 *   wait   makes the test go on until a file "stop" exists */
#include <mpi.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS = 200,
    STEP_MICROSECONDS = 2000
};

static bool plays(char **scenes, const char *scene)
{
    while (*++scenes && strcmp(*scenes, scene) != 0)
        continue;
    return *scenes;
}

static void make_halo(void)
{
    MPI_Datatype type;
    MPI_Type_vector(8, 1, 8, MPI_DOUBLE, &type); /* HALO */
}

static void split_level(MPI_Comm *level)
{
    MPI_Comm_dup(MPI_COMM_SELF, level); /* LEVEL */
}

static void read_hints(void)
{
    MPI_Info hints;
    MPI_Info_create(&hints); /* HINTS */
}

static void free_predefined(void)
{
    MPI_Datatype type = MPI_INT;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_free(&type); /* MISUSE */
}

int main(int argc, char **argv)
{
    MPI_Comm levels[STEPS];
    MPI_Init(&argc, &argv);
    for (int step = 0; step < STEPS || (plays(argv, "wait") && access("stop", F_OK) != 0); step++) {
        if (plays(argv, "leak") || (plays(argv, "few") && step < 2))
            make_halo();
        if (plays(argv, "hoard") && step < STEPS)
            split_level(&levels[step]);
        if (plays(argv, "drip") && step < STEPS && step % (STEPS / 8) == 0)
            read_hints();
        usleep(STEP_MICROSECONDS);
    }
    for (int i = 0; plays(argv, "hoard") && i < STEPS; i++)
        MPI_Comm_free(&levels[i]);
    if (plays(argv, "misuse"))
        free_predefined();
    return MPI_Finalize();
}
