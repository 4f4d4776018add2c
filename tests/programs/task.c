/* task ENDING: makes 10 types and frees 3, and waits while the file "hold" exists. Then it ends by
 * "return" or "_exit" after MPI_Finalize, or by "quit" without it; or it lingers after
 * MPI_Finalize until stdin ends. */
#include <mpi.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 10; i++) {
        MPI_Datatype type;
        MPI_Type_contiguous(2, MPI_INT, &type); /* LEAK */
        if (i < 3)
            MPI_Type_free(&type);
    }
    while (access("hold", F_OK) == 0)
        usleep(100000);
    if (strcmp(argv[1], "quit") != 0)
        MPI_Finalize();
    if (strcmp(argv[1], "_exit") == 0)
        _exit(0);
    while (strcmp(argv[1], "linger") == 0 && read(STDIN_FILENO, &(char){0}, 1) > 0)
        continue;
    return 0;
}
