/* error.h: one line for the user, with the cause and the remedy. */
#ifndef TW_BASE_ERROR_H
#define TW_BASE_ERROR_H

#include <stdbool.h>

struct tw_error {
    char text[768];
};

/* Fills in `error`, which may be NULL, keeps errno and returns -1. */
int tw_fail(struct tw_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

extern _Thread_local bool tw_lacks_memory; /* for the functions below */

/* Returns `memory`, and notes for this thread if it is NULL. A document is built from too many
 * pieces to check each, so whoever stores or sends one asks afterwards whether any was missing. */
static inline void *tw_allocated(void *memory)
{
    tw_lacks_memory |= !memory;
    return memory;
}
bool tw_allocation_failed(void);
void tw_allocation_forget(void);

/* Around a step that must tell its own failures from earlier ones. The second takes what the first
 * returned, and returns whether the step lacked memory. Both kinds stay noted. */
bool tw_allocation_begin(void);
bool tw_allocation_end(bool failed_earlier);

/* Writes "typewatch: LINE" to stderr in one piece, with control characters made harmless. */
void tw_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* From then on a thread writes the lines, so that no caller waits for stderr; those that find no
 * room are counted and dropped. The second gives the thread up to 2 s to finish. */
void tw_log_defer(void);
void tw_log_finish(void);

#endif
