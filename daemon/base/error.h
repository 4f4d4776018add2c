/* error.h: one line for the user, with the cause and the remedy. */
#ifndef TW_BASE_ERROR_H
#define TW_BASE_ERROR_H

struct tw_error {
    char text[768];
};

/* Fills in `error`, which may be NULL, keeps errno and returns -1. */
int tw_fail(struct tw_error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Returns `memory`, and counts a failure if it is NULL. Whoever builds a result from many pieces
 * compares this thread's count before and after, and drops a result that lacks some. */
void *tw_allocated(void *memory);
unsigned tw_allocation_failures(void);

/* Writes "typewatch: LINE" to stderr in one piece, with control characters made harmless. */
void tw_log(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
