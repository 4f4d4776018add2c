#include "shim/stack/unwind.h"

#include <unwind.h>

struct walk {
    uintptr_t first;
    struct tw_backtrace *backtrace;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct walk *walk = data;
    struct tw_backtrace *backtrace = walk->backtrace;
    int interrupted = 0;
    uintptr_t address = _Unwind_GetIPInfo(context, &interrupted);
    if (address == 0)
        return _URC_END_OF_STACK;
    if (backtrace->depth == 0 && address != walk->first)
        return _URC_NO_REASON;
    if (backtrace->depth == TW_WIRE_MAX_FRAMES) {
        backtrace->truncated = true;
        return _URC_END_OF_STACK;
    }
    backtrace->addresses[backtrace->depth++] = address + (interrupted != 0);
    return _URC_NO_REASON;
}

void tw_unwind(struct tw_caller caller, struct tw_backtrace *backtrace)
{
    struct walk walk = {(uintptr_t)caller.return_address, backtrace};
    backtrace->depth = 0;
    backtrace->truncated = false;
    _Unwind_Backtrace(add_frame, &walk);
    if (backtrace->depth == 0)
        backtrace->addresses[backtrace->depth++] = walk.first;
}
