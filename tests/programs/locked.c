/* Locks all of its memory, before MPI_Init or with an argument after it, and prints the KiB. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int main(int argc, char **argv)
{
    char line[256];
    MPI_Datatype type;
    int failed = argc == 1 && mlockall(MCL_CURRENT | MCL_FUTURE);
    MPI_Init(&argc, &argv);
    failed |= mlockall(MCL_CURRENT | MCL_FUTURE);
    MPI_Type_contiguous(2, MPI_INT, &type);
    MPI_Finalize();
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmLck:", 6) == 0)
            fputs(line + 6, stdout);
    return failed | fclose(status);
}
