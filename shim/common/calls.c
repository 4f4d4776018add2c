#include "shim/common/calls.h"

#include <string.h>

#define CREATING(name, signature, length) {"MPI_" #name, signature, length, true},
#define OTHER(name, signature, length) {"MPI_" #name, signature, length, false},

const struct tw_call_info tw_calls[TW_CALL_COUNT] = {TW_CONSTRUCTORS(CREATING) TW_DECODERS(CREATING)
                                                         TW_OTHER_CALLS(OTHER)};

int tw_call_find(const char *name)
{
    for (int call = 0; call < TW_CALL_COUNT; call++)
        if (strcmp(tw_calls[call].name, name) == 0)
            return call;
    return -1;
}
