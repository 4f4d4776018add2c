/* thread.h: starting threads, and waiting for them by tw_clock_now. */
#ifndef TW_BASE_THREAD_H
#define TW_BASE_THREAD_H

#include <pthread.h>
#include <stdbool.h>

/* The thread has every signal blocked, and is detached if `thread` is NULL. Returns an errno. */
int tw_thread_create(pthread_t *thread, void *(*work)(void *), void *context);

void tw_condition_init(pthread_cond_t *condition);

/* Waits once, like pthread_cond_wait. Returns false, without waiting, if `deadline` has passed. */
bool tw_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline);

#endif
