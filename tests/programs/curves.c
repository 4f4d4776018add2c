/* curves leak|sawtooth|plateau STOP_FILE: makes 100 types a second until the file exists. The leak
 * keeps them all, the sawtooth frees them every 8 s, and the plateau stops after 10 s. */
#include <mpi.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum {
    TOOTH = 800,
    PLATEAU = 1000
};

int main(int argc, char **argv)
{
    static MPI_Datatype kept[TOOTH];
    MPI_Init(&argc, &argv);
    double start = MPI_Wtime();
    for (long made = 0; access(argv[2], F_OK) != 0; nanosleep(&(struct timespec){0, 50000000}, 0)) {
        for (; (double)made < 100 * (MPI_Wtime() - start); made++) {
            if (strcmp(argv[1], "plateau") == 0 && made >= PLATEAU)
                break;
            MPI_Type_vector(8, 1, 8, MPI_DOUBLE, &kept[made % TOOTH]); /* MADE */
            for (int i = 0;
                 strcmp(argv[1], "sawtooth") == 0 && made % TOOTH == TOOTH - 1 && i < TOOTH; i++)
                MPI_Type_free(&kept[i]);
        }
    }
    return MPI_Finalize();
}
