/* Makes types from many call paths. Each write to its trace waits until another thread has read the
 * counts, as it would wait for a slow disk; that thread needs the shim's lock. */
#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "paths.h"
#include "typewatch.h"

static sem_t writing, counted;
static volatile int is_slow, writes;

ssize_t pwrite(int fd, const void *bytes, size_t size, off_t offset)
{
    if (is_slow) {
        writes++;
        sem_post(&writing);
        sem_wait(&counted);
    }
    return syscall(SYS_pwrite64, fd, bytes, size, offset);
}

static void *count(void *unused)
{
    while (sem_wait(&writing) == 0 && typewatch_count("live") >= 0)
        sem_post(&counted);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t thread;
    MPI_Init(&argc, &argv);
    sem_init(&writing, 0, 0);
    sem_init(&counted, 0, 0);
    pthread_create(&thread, NULL, count, NULL);
    is_slow = 1;
    for (unsigned path = 0; path < 1024; path++)
        make_by_path(10, path);
    is_slow = 0;
    printf("%d\n", writes);
    return MPI_Finalize();
}
