/* typewatch.h: count the MPI datatypes that one part of a program creates and frees.
 *
 *     long long before = typewatch_count("live");
 *     typewatch_begin("step");
 *     step();
 *     typewatch_end("step");
 *     assert(typewatch_count("live") == before);
 *
 * There is no library to link, but for -ldl with a glibc older than 2.34. Outside `typewatch run`
 * regions do nothing and every count is -1. For C99 and C++, from any thread. */
#ifndef TYPEWATCH_H
#define TYPEWATCH_H

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

/* From here to typewatch_begin is private. Programs carry it compiled in, so it never changes. */
enum typewatch_operation {
    TYPEWATCH_BEGIN = 1,
    TYPEWATCH_END = 2,
    TYPEWATCH_COUNT = 3
};

static inline long long typewatch_perform(enum typewatch_operation operation, const char *text)
{
    static void *found;
    static int sought;
    long long (*stopwatch)(int, const char *, size_t);
    void *address;
    if (!__atomic_load_n(&sought, __ATOMIC_ACQUIRE)) {
        int saved_errno = errno;
        /* NULL is RTLD_DEFAULT, a name that needs _GNU_SOURCE. */
        address = dlsym(NULL, "typewatch_stopwatch_v1");
        if (!address)
            dlerror();
        __atomic_store_n(&found, address, __ATOMIC_RELAXED);
        __atomic_store_n(&sought, 1, __ATOMIC_RELEASE);
        errno = saved_errno;
    }
    address = __atomic_load_n(&found, __ATOMIC_RELAXED);
    if (!address || !text)
        return -1;
    memcpy(&stopwatch, &address, sizeof stopwatch);
    return stopwatch(operation, text, strlen(text));
}

/* Opens a region, inside the one that this thread has open. The name is copied. */
static inline void typewatch_begin(const char *name)
{
    typewatch_perform(TYPEWATCH_BEGIN, name);
}

/* Closes this thread's innermost region of that name, and any still open inside it. */
static inline void typewatch_end(const char *name)
{
    typewatch_perform(TYPEWATCH_END, name);
}

/* This process's "live", "created" or "freed" datatypes so far. For another kind of handle, name it
 * first: "communicator live". -1 for any other text, and for a kind that is not watched. */
static inline long long typewatch_count(const char *what)
{
    return typewatch_perform(TYPEWATCH_COUNT, what);
}

#endif
