#include "shim/common/calls.h"

#include <string.h>

#define CHECK(number, name, kind, role, arity, signature, length)                                  \
    _Static_assert(sizeof(signature) == (arity) + 1, "the arity of " #name);
TW_CALLS(CHECK)

const struct tw_call_info tw_calls[TW_CALL_COUNT] = TW_CALL_INFOS;

int tw_call_find(const char *name)
{
    for (int call = 0; call < TW_CALL_COUNT; call++)
        if (strcmp(tw_calls[call].name, name) == 0)
            return call;
    return -1;
}

int tw_call_find_of(enum tw_kind kind, const char *name)
{
    for (int call = 0; call < TW_CALL_COUNT; call++)
        if (tw_calls[call].kind == kind && strcmp(tw_calls[call].name, name) == 0)
            return call;
    return -1;
}

int tw_call_narrower(int call)
{
    const char *name = call < 0 ? "" : tw_calls[call].name;
    size_t stem = strlen(name) - strlen("_c");
    if (call < 0 || tw_calls[call].is_optional || strcmp(name + stem, "_c") != 0)
        return -1;
    for (int older = 0; older < TW_CALL_COUNT; older++)
        if (strncmp(tw_calls[older].name, name, stem) == 0 && !tw_calls[older].name[stem])
            return older;
    return -1;
}
