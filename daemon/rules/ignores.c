#include "rules/ignores.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"

static bool matches_path(const char *glob, const char *path)
{
    for (const char *tail = path; tail; tail = strchr(tail, '/')) {
        if (tail == path && fnmatch(glob, path, 0) == 0)
            return true;
        if (*tail == '/' && fnmatch(glob, ++tail, 0) == 0)
            return true;
    }
    return false;
}

bool tw_glob_matches_line(const char *glob, const struct tw_frame *frame)
{
    if (!frame->file)
        return false;
    struct tw_path place = tw_path("%s:%u", frame->file, frame->line);
    return matches_path(glob, place.text);
}

/* A C++ name such as operator[] is no pattern for itself. */
static bool matches_function(const char *glob, const char *function)
{
    return function && (strcmp(glob, function) == 0 || fnmatch(glob, function, 0) == 0);
}

int tw_ignore_check(const char *value, struct tw_error *error)
{
    if (value[0] && strlen(value) <= TW_IGNORE_TEXT_MAX)
        return 0;
    return tw_fail(error, "a pattern has 1 to %d bytes", TW_IGNORE_TEXT_MAX);
}

bool tw_glob_matches_frame(const char *glob, const struct tw_frame *frame)
{
    return matches_function(glob, frame->function) || matches_path(glob, frame->file) ||
           (strchr(glob, ':') && tw_glob_matches_line(glob, frame)) ||
           matches_path(glob, frame->object);
}

bool tw_ignores_match(const struct tw_list *globs, const struct tw_stack *stack)
{
    for (size_t i = 0; i < globs->count; i++)
        for (size_t j = 0; j < stack->depth; j++)
            if (tw_glob_matches_frame(globs->items[i], &stack->frames[j]))
                return true;
    return false;
}
