#include "base/thread.h"

#include <math.h>
#include <signal.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/error.h"

enum {
    MOST_HELPERS = 2 /* more would only wait for their turns */
};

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

struct tw_turns {
    size_t count;
    tw_step_f *step;
    void *context;
    atomic_size_t begun;
    atomic_bool lacks_memory;
    pthread_mutex_t lock; /* over `ended` */
    pthread_cond_t moved;
    size_t ended;
};

void tw_turn_wait(struct tw_turns *turns, size_t index)
{
    pthread_mutex_lock(&turns->lock);
    while (turns->ended < index)
        pthread_cond_wait(&turns->moved, &turns->lock);
    pthread_mutex_unlock(&turns->lock);
}

static void *take_steps(void *context)
{
    struct tw_turns *turns = context;
    for (size_t index; (index = turns->begun++) < turns->count;) {
        turns->step(index, turns, turns->context);
        pthread_mutex_lock(&turns->lock);
        turns->ended++;
        pthread_cond_broadcast(&turns->moved);
        pthread_mutex_unlock(&turns->lock);
    }
    if (tw_allocation_failed())
        turns->lacks_memory = true;
    return NULL;
}

void tw_turns_run(size_t count, bool shares, tw_step_f *step, void *context)
{
    struct tw_turns turns = {count, step, context, .lock = PTHREAD_MUTEX_INITIALIZER,
                             .moved = PTHREAD_COND_INITIALIZER};
    cpu_set_t cores;
    int wanted = shares && sched_getaffinity(0, sizeof cores, &cores) == 0
                     ? MIN(CPU_COUNT(&cores) - 1, MOST_HELPERS)
                     : 0;
    pthread_t helpers[MOST_HELPERS];
    int started = 0;
    while (started < wanted && tw_thread_create(&helpers[started], take_steps, &turns) == 0)
        started++;
    take_steps(&turns);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    tw_allocated(turns.lacks_memory ? NULL : &turns);
}
