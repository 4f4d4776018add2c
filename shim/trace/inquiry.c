#include "shim/trace/inquiry.h"

#include <stdio.h>

#include "shim/host/work_stack.h"

struct question {
    uint64_t type;
    struct tw_envelope envelope;
    char *name;
};

static void find_name(void *data)
{
    const struct question *question = data;
    enum tw_type_origin origin = question->envelope.origin;
    int length, count = (int)question->envelope.integers, numbers[2] = {0};
    intptr_t unused[1];
    if (origin == TW_TYPE_NAMED) {
        if (tw_mpi.get_name)
            tw_mpi.get_name(question->type, question->name, &length);
        return;
    }
    if (!tw_mpi.get_contents || count > 2 ||
        tw_mpi.get_contents(question->type, count, 0, 0, numbers, unused, unused) != 0)
        return;
    if (origin == TW_TYPE_F90_INTEGER)
        snprintf(question->name, TW_INQUIRY_NAME_SIZE, "f90_integer(%d)", numbers[0]);
    else
        snprintf(question->name, TW_INQUIRY_NAME_SIZE, "f90_%s(%d, %d)",
                 origin == TW_TYPE_F90_REAL ? "real" : "complex", numbers[0], numbers[1]);
}

bool tw_inquiry_predefined(uint64_t type, char name[TW_INQUIRY_NAME_SIZE])
{
    struct question question = {type, tw_mpi_envelope(type), name};
    name[0] = '\0';
    if (question.envelope.origin == TW_TYPE_DERIVED)
        return false;
    tw_work_stack_run(find_name, &question);
    return true;
}
