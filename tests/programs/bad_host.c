/* Preloaded into a daemon. While the file "stall" exists, its calls on paths under "state" hang, as
 * on a file system that does not answer. While "starve" exists, its helper threads sometimes get no
 * memory. Both files are in the working directory. */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void hang_on(const char *path)
{
    while (strstr(path, "/state") && access("stall", F_OK) == 0)
        usleep(3000000);
}

DIR *opendir(const char *path)
{
    hang_on(path);
    return ((DIR * (*)(const char *)) dlsym(RTLD_NEXT, "opendir"))(path);
}

int stat(const char *path, struct stat *status)
{
    hang_on(path);
    return ((int (*)(const char *, struct stat *))dlsym(RTLD_NEXT, "stat"))(path, status);
}

static int is_refused(void)
{
    static _Thread_local unsigned seed = 1;
    int saved_errno = errno;
    int refused = rand_r(&seed) % 4000 == 0 && gettid() != getpid() && access("starve", F_OK) == 0;
    errno = refused ? ENOMEM : saved_errno;
    return refused;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void *__libc_malloc(size_t size), *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *memory, size_t size);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

void *malloc(size_t size)
{
    return is_refused() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return is_refused() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *memory, size_t size)
{
    return is_refused() ? NULL : __libc_realloc(memory, size);
}
