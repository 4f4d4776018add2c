#include "shim/send/thread.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/guest.h"

enum {
    STACK = 1024 * 1024 /* the program's exit handlers may come to run on it */
};

static pthread_t thread;

/* The C library takes the program's thread-local variables out of every thread's stack. */
static int add_thread_locals(struct dl_phdr_info *object, size_t size, void *total)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

bool tw_thread_start(void *(*run)(void *))
{
    pthread_attr_t attributes;
    sigset_t all, before;
    size_t stack = STACK;
    if (pthread_attr_init(&attributes) != 0)
        return false;
    dl_iterate_phdr(add_thread_locals, &stack);
    pthread_attr_setstacksize(&attributes, stack);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    bool started = pthread_create(&thread, &attributes, run, NULL) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    pthread_attr_destroy(&attributes);
    if (started)
        pthread_setname_np(thread, "typewatch");
    return started;
}

void tw_thread_join(uint64_t patience)
{
    struct timespec deadline = tw_timespec(tw_nanoseconds(CLOCK_REALTIME) + patience);
    pthread_timedjoin_np(thread, NULL, &deadline);
}

bool tw_thread_is_last(void)
{
    /* Neither test needs a descriptor. A main thread that has left is still listed, but has no
     * executable; and the directory has two links besides one for each thread. */
    char unused;
    struct stat tasks;
    return readlink("/proc/self/exe", &unused, 1) < 0 && errno == ENOENT &&
           stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink == 2 + 2;
}
