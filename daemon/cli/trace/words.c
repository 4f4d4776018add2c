#include "cli/trace/words.h"

#include <inttypes.h>
#include <string.h>

#define VECTOR "count", "blocklength", "stride", "oldtype", "newtype"
#define INDEXED "count", "blocklengths", "displacements", "oldtype", "newtype"
#define BLOCKS "count", "blocklength", "displacements", "oldtype", "newtype"
#define STRUCT "count", "blocklengths", "displacements", "types", "newtype"

/* A large-count constructor has the parameters of the call that it widens. */
static const char *const parameters[TW_CALL_COUNT][TW_CALL_MAX_ARGUMENTS] = {
    [TW_CALL_Type_contiguous] = {"count", "oldtype", "newtype"},
    [TW_CALL_Type_vector] = {VECTOR},
    [TW_CALL_Type_create_hvector] = {VECTOR},
    [TW_CALL_Type_indexed] = {INDEXED},
    [TW_CALL_Type_create_hindexed] = {INDEXED},
    [TW_CALL_Type_create_indexed_block] = {BLOCKS},
    [TW_CALL_Type_create_hindexed_block] = {BLOCKS},
    [TW_CALL_Type_create_struct] = {STRUCT},
    [TW_CALL_Type_create_subarray] = {"ndims", "sizes", "subsizes", "starts", "order", "oldtype",
                                      "newtype"},
    [TW_CALL_Type_create_darray] = {"size", "rank", "ndims", "gsizes", "distribs", "dargs",
                                    "psizes", "order", "oldtype", "newtype"},
    [TW_CALL_Type_create_resized] = {"oldtype", "lb", "extent", "newtype"},
    [TW_CALL_Type_dup] = {"oldtype", "newtype"},
    [TW_CALL_Type_hvector] = {VECTOR},
    [TW_CALL_Type_hindexed] = {INDEXED},
    [TW_CALL_Type_struct] = {STRUCT},
    [TW_CALL_Type_get_contents] = {"datatype", "max_integers", "max_addresses", "max_datatypes",
                                   "integers", "addresses", "datatypes"},
    [TW_CALL_Type_get_contents_c] = {"datatype", "max_integers", "max_addresses",
                                     "max_large_counts", "max_datatypes", "integers", "addresses",
                                     "large_counts", "datatypes"},
    [TW_CALL_File_get_view] = {"fh", "disp", "etype", "filetype", "datarep"},
    [TW_CALL_Type_commit] = {"datatype"},
    [TW_CALL_Type_free] = {"datatype"},
    [TW_CALL_Type_set_name] = {"datatype", "name"},
};

static const struct {
    const char *parameter, *name;
    int values[3]; /* by enum tw_abi: MPICH, Open MPI, the standard ABI */
} constants[] = {
    {"order", "MPI_ORDER_C", {56, 0, 12}},
    {"order", "MPI_ORDER_FORTRAN", {57, 1, 15}},
    {"distribs", "MPI_DISTRIBUTE_BLOCK", {121, 0, 17}},
    {"distribs", "MPI_DISTRIBUTE_CYCLIC", {122, 1, 18}},
    {"distribs", "MPI_DISTRIBUTE_NONE", {123, 2, 16}},
    {"dargs", "MPI_DISTRIBUTE_DFLT_DARG", {-49767, -1, 19}},
};

const char *tw_traced_type_name(const struct tw_traced_type *type, struct tw_formatted *buffer)
{
    if (type->name)
        return type->name;
    if (type->number)
        snprintf(buffer->text, sizeof buffer->text, "t%" PRIu64, type->number);
    else
        snprintf(buffer->text, sizeof buffer->text, "unknown_0x%" PRIx64, type->handle);
    return buffer->text;
}

const char *tw_traced_parameter(const struct tw_traced_call *call, int index)
{
    if (call->is_control)
        return "level";
    int row = parameters[call->call][0] ? (int)call->call : tw_call_narrower(call->call);
    return parameters[row][index];
}

const char *tw_traced_constant(const struct tw_traced_call *call, int index, enum tw_abi abi,
                               int64_t value)
{
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (constants[i].values[abi - TW_ABI_MPICH] == value &&
            strcmp(constants[i].parameter, tw_traced_parameter(call, index)) == 0)
            return constants[i].name;
    return NULL;
}
