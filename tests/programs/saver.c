/* saver RATE [SIGNAL]: the last rank leaks RATE communicators a second, until the signal comes
 * (SIGUSR1, or this number; with 0 there is no handler). Every rank then says so, and ends once the
 * file "hold" is gone, with the number of signals that it has had. It gives up waiting for the
 * signal when the file "stop" exists. No rank waits for another, so each must get its own. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    STEPS_A_SECOND = 20
};

static volatile sig_atomic_t signals;

static void count_signal(int number)
{
    (void)number;
    signals++;
}

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_REALTIME, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv)
{
    int rank, size, number = argc > 2 ? (int)strtol(argv[2], NULL, 10) : SIGUSR1;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (number)
        sigaction(number, &(struct sigaction){.sa_handler = count_signal}, NULL);
    double began = now(), rate = rank == size - 1 ? strtod(argv[1], NULL) : 0;
    long leaked = 0;
    while (!signals && access("stop", F_OK) != 0) {
        for (MPI_Comm copy; (double)leaked < (now() - began) * rate; leaked++)
            MPI_Comm_dup(MPI_COMM_SELF, &copy); /* LEAK */
        usleep(1000000 / STEPS_A_SECOND);
    }
    printf("{\"rank\": %d, \"leaked\": %ld, \"seconds\": %.3f, \"time\": %.3f}\n", rank, leaked,
           now() - began, now());
    fflush(stdout);
    while (access("hold", F_OK) == 0)
        usleep(1000000 / STEPS_A_SECOND);
    printf("{\"rank\": %d, \"signals\": %d}\n", rank, (int)signals);
    fflush(stdout);
    return MPI_Finalize();
}
