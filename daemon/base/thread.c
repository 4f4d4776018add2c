#include "base/thread.h"

#include <math.h>
#include <signal.h>

#include "base/clock.h"

int tw_thread_create(pthread_t *thread, void *(*work)(void *), void *context)
{
    sigset_t all, before;
    pthread_t unjoined;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread ? thread : &unjoined, NULL, work, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure || thread ? failure : pthread_detach(unjoined);
}

void tw_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &steady);
    pthread_condattr_destroy(&steady);
}

bool tw_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline)
{
    const double an_hour = 3600; /* a deadline may be infinite */
    double now = tw_clock_now(), until = fmin(deadline, now + an_hour) - tw_clock_from_monotonic(0);
    if (deadline <= now)
        return false;
    pthread_cond_timedwait(condition, lock,
                           &(struct timespec){(time_t)until, (long)(fmod(until, 1) * 1e9)});
    return true;
}
