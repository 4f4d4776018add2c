/* guest.h: small things for code that runs on the program's threads. docs/architecture.md has the
 * rules that such code keeps, and host/ has the means. */
#ifndef TW_SHIM_GUEST_H
#define TW_SHIM_GUEST_H

#include <errno.h>
#include <stdint.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define TW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TW_INLINE inline __attribute__((always_inline)) /* on the fast path */
#define TW_MILLISECOND UINT64_C(1000000)

static inline uint64_t tw_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * TW_MILLISECOND + (uint64_t)now.tv_nsec;
}

static inline struct timespec tw_timespec(uint64_t nanoseconds)
{
    const uint64_t second = 1000 * TW_MILLISECOND;
    return (struct timespec){nanoseconds / second, nanoseconds % second};
}

/* A program may lower a limit at any time, and growing a file past its limit raises SIGXFSZ. */
static inline uint64_t tw_resource_limit(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : 0;
}

/* Keeps errno. The raw call is no cancellation point. */
static inline void tw_nap(uint64_t nanoseconds)
{
    int saved_errno = errno;
    struct timespec span = tw_timespec(nanoseconds);
    syscall(SYS_nanosleep, &span, NULL);
    errno = saved_errno;
}

#endif
