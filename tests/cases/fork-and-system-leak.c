// Children of fork() and system() inherit the preload and one live type, and count for nothing.
#include <mpi.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int round = 0; round < 2; round++) {
        MPI_Datatype pair;
        int status = -1;
        MPI_Type_contiguous(2, MPI_INT, &pair); // LEAK
        pid_t child = fork();
        if (child == 0)
            _exit(0);
        if (waitpid(child, &status, 0) != child || status != 0 || system("true") != 0)
            return 1;
    }
    return MPI_Finalize();
}
