/* guest.h: manners for code that runs on the program's threads and makes system calls. */
#ifndef TW_SHIM_GUEST_H
#define TW_SHIM_GUEST_H

#include <errno.h>
#include <pthread.h>
#include <stdint.h>
#include <time.h>

#define TW_LIKELY(condition) __builtin_expect(!!(condition), 1)
#define TW_UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define TW_INLINE inline __attribute__((always_inline)) /* on the path of every routine call */
#define TW_MILLISECOND UINT64_C(1000000)

struct tw_visit {
    int saved_errno, cancel_state;
};

/* Between these two the thread cannot be cancelled, and afterwards errno is as it was. */
static inline struct tw_visit tw_visit_begin(void)
{
    struct tw_visit visit = {.saved_errno = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &visit.cancel_state);
    return visit;
}

static inline void tw_visit_end(struct tw_visit visit)
{
    pthread_setcancelstate(visit.cancel_state, NULL);
    errno = visit.saved_errno;
}

static inline uint64_t tw_nanoseconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * 1000 * TW_MILLISECOND + (uint64_t)now.tv_nsec;
}

#endif
