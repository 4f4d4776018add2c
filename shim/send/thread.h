/* thread.h: the one thread that the program does not notice. */
#ifndef TW_SEND_THREAD_H
#define TW_SEND_THREAD_H

#include <stdbool.h>
#include <stdint.h>

/* With every signal blocked. */
bool tw_thread_start(void *(*run)(void *));

/* Waits at most so many nanoseconds for it to end. */
void tw_thread_join(uint64_t patience);

/* Whether the program's threads have all ended, as after pthread_exit in main. The calling thread
 * must then end too, or the process never would. */
bool tw_thread_is_last(void);

#endif
