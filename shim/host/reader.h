/* reader.h: reads words at addresses that may be rubbish, such as those that a walk up a
 * coroutine's stack arrives at. Any thread; all of it keeps errno.
 *
 * A thread's own stack stays mapped for as long as the thread lives, so it is read freely. Of any
 * other page the kernel is asked, and its answer is believed for one walk only. */
#ifndef TW_HOST_READER_H
#define TW_HOST_READER_H

#include <stdbool.h>
#include <stddef.h>

#include "shim/guest.h"

/* The part of this thread's own stack that calls have been seen on. Its end never moves, and both
 * are 0 while it is unknown. */
struct tw_thread_stack {
    uintptr_t start, end;
};

extern _Thread_local struct tw_thread_stack tw_thread_stack;

/* On a work stack. Looks only once for each thread. */
void tw_thread_stack_find(void);

/* Zeroed, it knows nothing yet. */
struct tw_reader {
    uintptr_t start, span; /* a word may begin at any of these addresses */
};

/* For a walk from a live frame of the calling thread. */
struct tw_reader tw_reader_at(const void *frame);

/* The reader for the memory around an aligned address; a zeroed one if it cannot be read. */
struct tw_reader tw_reader_around(uintptr_t address);

static inline __attribute__((no_sanitize("address", "thread"))) uintptr_t
tw_word_at(uintptr_t address)
{
    return *(const uintptr_t *)address; // NOLINT(clang-analyzer-core.NullDereference)
}

static TW_INLINE bool tw_reader_read(struct tw_reader *reader, uintptr_t address, uintptr_t *word)
{
    if (TW_UNLIKELY(address - reader->start >= reader->span) &&
        !(*reader = tw_reader_around(address)).span)
        return false;
    *word = tw_word_at(address);
    return true;
}

/* Asks the kernel about each page of this range. */
bool tw_is_readable(uintptr_t address, size_t size);

/* The same for the page of one aligned word. */
bool tw_is_writable(uintptr_t address);

#endif
