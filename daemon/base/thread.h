/* thread.h: starting threads, waiting for them by tw_clock_now, and sharing out work in order. */
#ifndef TW_BASE_THREAD_H
#define TW_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

/* The thread has every signal blocked, and is detached if `thread` is NULL. Returns an errno. */
int tw_thread_create(pthread_t *thread, void *(*work)(void *), void *context);

void tw_condition_init(pthread_cond_t *condition);

/* Waits once, like pthread_cond_wait. Returns false, without waiting, if `deadline` has passed. */
bool tw_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);

struct tw_turns;
typedef void tw_step_f(size_t index, struct tw_turns *turns, void *context);

/* Calls `step` for each index below `count`, on the caller's thread and, with `shares`, on up to two
 * more if there are cores for them. A step must call tw_turn_wait, which returns once all earlier steps
 * have; the rest of it then runs alone. A lack of memory is noted for the caller. */
void tw_turns_run(size_t count, bool shares, tw_step_f *step, void *context);
void tw_turn_wait(struct tw_turns *turns, size_t index);

#endif
