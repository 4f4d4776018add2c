#include "shim/trace/inquiry.h"

#include <stdio.h>

/* MPI_COMBINER_F90_COMPLEX and MPI_COMBINER_F90_INTEGER follow MPI_COMBINER_F90_REAL. */
static const struct {
    int named, f90_real;
} combiners[] = {
    [TW_TRACE_ABI_MPICH] = {1, 15},
    [TW_TRACE_ABI_OPEN_MPI] = {0, 14},
    [TW_TRACE_ABI_STANDARD] = {101, 113},
};

void tw_inquiry_prepare(struct tw_inquiry *inquiry, const struct tw_trace_setup *setup)
{
    inquiry->abi = setup->abi;
    inquiry->envelope = setup->find("PMPI_Type_get_envelope");
    inquiry->envelope_c = setup->find("PMPI_Type_get_envelope_c");
    inquiry->contents = setup->find("PMPI_Type_get_contents");
    inquiry->name = setup->find("PMPI_Type_get_name");
}

struct tw_envelope tw_inquiry_envelope(const struct tw_inquiry *inquiry, uint64_t type)
{
    struct tw_envelope large;
    int integers, addresses, datatypes, combiner;
    /* MPICH's plain form aborts on a type from a large-count constructor. */
    if (inquiry->envelope_c) {
        if (inquiry->envelope_c(type, &large.integers, &large.addresses, &large.large_counts,
                                &large.datatypes, &large.combiner) == 0)
            return large;
    } else if (inquiry->envelope &&
               inquiry->envelope(type, &integers, &addresses, &datatypes, &combiner) == 0) {
        return (struct tw_envelope){integers, addresses, 0, datatypes, combiner};
    }
    return (struct tw_envelope){.combiner = -1};
}

bool tw_inquiry_predefined(const struct tw_inquiry *inquiry, uint64_t type,
                           char name[TW_INQUIRY_NAME_SIZE])
{
    struct tw_envelope envelope = tw_inquiry_envelope(inquiry, type);
    int length, numbers[2] = {0}, f90 = envelope.combiner - combiners[inquiry->abi].f90_real;
    intptr_t unused[1];
    name[0] = '\0';
    if (envelope.combiner == combiners[inquiry->abi].named) {
        if (inquiry->name)
            inquiry->name(type, name, &length);
        return true;
    }
    if (f90 < 0 || f90 > 2)
        return false;
    if (!inquiry->contents || envelope.integers > 2 ||
        inquiry->contents(type, (int)envelope.integers, 0, 0, numbers, unused, unused) != 0)
        return true;
    if (f90 == 2)
        snprintf(name, TW_INQUIRY_NAME_SIZE, "f90_integer(%d)", numbers[0]);
    else
        snprintf(name, TW_INQUIRY_NAME_SIZE, "f90_%s(%d, %d)", f90 ? "complex" : "real", numbers[0],
                 numbers[1]);
    return true;
}
