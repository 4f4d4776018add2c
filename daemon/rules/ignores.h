/* ignores.h: patterns for the sites that the user has accepted. */
#ifndef TW_RULES_IGNORES_H
#define TW_RULES_IGNORES_H

#include "base/error.h"
#include "base/list.h"
#include "model/stack.h"

enum {
    TW_IGNORES_MAX = 64, /* from the daemon's settings, and as many again from a job */
    TW_IGNORE_TEXT_MAX = 256,
};

int tw_ignore_check(const char *value, struct tw_error *error);

/* Whether it matches the frame's "file:line". A path matches whole, or after any of its slashes. */
bool tw_glob_matches_line(const char *glob, const struct tw_frame *frame);

/* Whether it matches the frame's function, file or object, or has a colon and matches its line. */
bool tw_glob_matches_frame(const char *glob, const struct tw_frame *frame);

/* Whether one of `globs` (char *) matches any frame. */
bool tw_ignores_match(const struct tw_list *globs, const struct tw_stack *stack);

#endif
