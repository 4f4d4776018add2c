/* Keeps COUNT types alive, then replaces them one by one, oldest first. Prints its peak resident
 * memory, and the CPU time of a call while it replaces them. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum {
    REPLACEMENTS = 2000000
};

static long peak_kib(void)
{
    char line[256];
    long kib = 0;
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && sscanf(line, "VmHWM: %ld", &kib) != 1)
        continue;
    if (status)
        fclose(status);
    return kib;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? atol(argv[1]) : 1;
    MPI_Datatype *kept = calloc(count, sizeof *kept);
    struct timespec start, end;
    MPI_Init(&argc, &argv);
    for (long i = 0; i < count; i++)
        MPI_Type_contiguous(2, MPI_INT, &kept[i]);
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &start);
    for (long i = 0; i < REPLACEMENTS; i++) {
        MPI_Type_free(&kept[i % count]);
        MPI_Type_contiguous(2, MPI_INT, &kept[i % count]);
    }
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &end);
    double ns = (end.tv_sec - start.tv_sec) * 1e9 + (end.tv_nsec - start.tv_nsec);
    printf("created %ld peak_kib %ld call_ns %.1f\n", count + REPLACEMENTS, peak_kib(),
           ns / REPLACEMENTS / 2);
    for (long i = 0; i < count; i++)
        MPI_Type_free(&kept[i]);
    free(kept);
    return MPI_Finalize();
}
