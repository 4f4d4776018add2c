#include "cli/trace/call.h"

#include <stdlib.h>
#include <string.h>

void tw_traced_call_release(struct tw_traced_call *call)
{
    if (!call || --call->references > 0)
        return;
    for (int i = 0; i < TW_CALL_MAX_ARGUMENTS; i++) {
        free(call->arguments[i].numbers);
        free(call->arguments[i].types);
    }
    free(call);
}

const char *tw_traced_call_name(const struct tw_traced_call *call)
{
    return call->is_control ? "MPI_Pcontrol" : tw_calls[call->call].name;
}

const char *tw_traced_call_signature(const struct tw_traced_call *call)
{
    return call->is_control ? "i" : tw_calls[call->call].signature;
}

bool tw_traced_is_type(char letter)
{
    return strchr("tTpouU", letter) != NULL;
}

bool tw_traced_is_output(char letter)
{
    return strchr("oJBDUdur", letter) != NULL;
}

static bool is_known(char letter, const struct tw_traced_argument *argument)
{
    if (!tw_trace_is_scalar(letter) && argument->value && !argument->recorded)
        return false;
    for (size_t i = 0; argument->types && i < argument->count; i++)
        if (!argument->types[i].rebuildable)
            return false;
    return letter != 'f';
}

bool tw_traced_call_is_repeatable(const struct tw_traced_call *call)
{
    const char *signature = tw_traced_call_signature(call);
    for (int i = 0; signature[i]; i++)
        if (!tw_traced_is_output(signature[i]) && !is_known(signature[i], &call->arguments[i]))
            return false;
    return call->result == 0;
}
