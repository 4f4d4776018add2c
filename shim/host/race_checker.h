/* race_checker.h: for programs that are built with ThreadSanitizer. It sees the shim's calls of
 * memcpy and the like, but not the spin lock that orders them, and would report races. So such
 * calls stand between these two, which do nothing in any other program. */
#ifndef TW_HOST_RACE_CHECKER_H
#define TW_HOST_RACE_CHECKER_H

#include <stdbool.h>

/* Where the shim itself is built with it, for its tests, nothing is hidden. */
#if defined __SANITIZE_THREAD__
#define TW_IS_RACE_CHECKED true
#elif defined __has_feature
#define TW_IS_RACE_CHECKED __has_feature(thread_sanitizer)
#else
#define TW_IS_RACE_CHECKED false
#endif

__attribute__((weak)) void AnnotateIgnoreWritesBegin(const char *file, int line);
__attribute__((weak)) void AnnotateIgnoreWritesEnd(const char *file, int line);

/* ThreadSanitizer takes these for reads too. */
static inline void tw_race_checker_pause(void)
{
    if (!TW_IS_RACE_CHECKED && AnnotateIgnoreWritesBegin)
        AnnotateIgnoreWritesBegin("", 0);
}

static inline void tw_race_checker_resume(void)
{
    if (!TW_IS_RACE_CHECKED && AnnotateIgnoreWritesEnd)
        AnnotateIgnoreWritesEnd("", 0);
}

#endif
