#include "cli/trace/filter.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>

#include "rules/ignores.h"

enum {
    SHORTEST_ID = 4 /* below that, a function's name could pass for the start of an id */
};

static bool matches_routine(const char *pattern, const char *name)
{
    static const char *const prefixes[] = {"", "MPI_", "MPI_Type_", "MPI_Type_create_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        size_t length = strlen(prefixes[i]);
        if (strncmp(name, prefixes[i], length) == 0 &&
            fnmatch(pattern, name + length, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

int tw_trace_filter_check(const struct tw_trace_filter *filter, struct tw_error *error)
{
    for (size_t i = 0; i < filter->calls.count; i++) {
        const char *pattern = filter->calls.items[i];
        bool known = matches_routine(pattern, "MPI_Pcontrol");
        for (int call = 0; call < TW_CALL_COUNT && !known; call++)
            known = matches_routine(pattern, tw_calls[call].name);
        if (!known)
            return tw_fail(error, "no traced routine matches '%s'; try MPI_Type_vector or '*free'",
                           pattern);
    }
    return 0;
}

bool tw_trace_filter_takes_call(const struct tw_trace_filter *filter,
                                const struct tw_traced_call *call)
{
    for (size_t i = 0; i < filter->calls.count; i++)
        if (matches_routine(filter->calls.items[i], tw_traced_call_name(call)))
            return true;
    return filter->calls.count == 0;
}

/* Unlike in an ignore, an object counts only for frames that have no file, and a wildcard may stand
 * for the colon before a line. */
static bool matches_frame(const char *pattern, struct tw_frame frame)
{
    frame.object = frame.file ? NULL : frame.object;
    return tw_glob_matches_frame(pattern, &frame) || tw_glob_matches_line(pattern, &frame);
}

static bool matches_site(const char *pattern, const struct tw_traced_site *site)
{
    for (size_t i = 0; i < site->stack.depth; i++)
        if (matches_frame(pattern, site->stack.frames[i]))
            return true;
    return strlen(pattern) >= SHORTEST_ID && strncmp(site->id, pattern, strlen(pattern)) == 0;
}

bool tw_trace_filter_takes_site(const struct tw_trace_filter *filter, struct tw_traced_site *site)
{
    if (filter->sites.count == 0 || !site)
        return filter->sites.count == 0;
    if (site->chosen == 0) {
        site->chosen = -1;
        for (size_t i = 0; i < filter->sites.count; i++)
            if (matches_site(filter->sites.items[i], site))
                site->chosen = 1;
    }
    return site->chosen > 0;
}
