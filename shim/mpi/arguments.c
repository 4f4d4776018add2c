#include "shim/mpi/arguments.h"

const char *tw_handle_fault(uintptr_t handle)
{
    if (handle == tw_mpi.null_datatype)
        return "the datatype is MPI_DATATYPE_NULL";
    return handle ? NULL : "the datatype was never set";
}

static const char *pointer_or_handle_fault(const char *signature, const uintptr_t *arguments,
                                           int64_t length)
{
    const char *fault = NULL;
    for (size_t i = 0; signature[i] && !fault; i++) {
        bool followed = signature[i] == 'o' || (tw_argument_is_array(signature[i]) && length > 0);
        if (followed && !arguments[i])
            return "a null pointer";
        if (signature[i] == 't')
            fault = tw_handle_fault(tw_mpi_handle(arguments[i]));
    }
    return fault;
}

static const char *subarray_fault(char letter, const uintptr_t *arguments, int64_t dimensions)
{
    int order = (int)arguments[4];
    if (order != tw_mpi.order_c && order != tw_mpi.order_fortran)
        return "the order is neither MPI_ORDER_C nor MPI_ORDER_FORTRAN";
    for (int64_t i = 0; i < dimensions; i++) {
        int64_t size = tw_argument_element(letter, arguments[1], i);
        int64_t subsize = tw_argument_element(letter, arguments[2], i);
        int64_t start = tw_argument_element(letter, arguments[3], i);
        if (subsize < 0 || start < 0 || subsize > size || start > size - subsize)
            return "the subarray does not fit in its array";
    }
    return NULL;
}

static const char *darray_fault(const uintptr_t *arguments, int64_t dimensions)
{
    int64_t size = (int)arguments[0], rank = (int)arguments[1], grid = 1;
    if (rank < 0 || rank >= size)
        return "the rank is outside the process grid";
    for (int64_t i = 0; i < dimensions && grid > 0 && grid <= size; i++)
        grid *= tw_argument_element('I', arguments[6], i);
    return grid == size ? NULL : "the process grid does not have the given size";
}

/* In every constructor that has blocks, the second argument says how long they are, and a struct's
 * fourth has their types. It stops at the first fault, as MPI does: the count may be the mistake.
 */
static const char *block_fault(const char *signature, const uintptr_t *arguments, int64_t count)
{
    static const char negative[] = "a negative block length";
    const char letter = signature[1], *fault = NULL;
    if (letter == 'i' || letter == 'c')
        return tw_argument_number(letter, arguments[1]) < 0 ? negative : NULL;
    for (int64_t i = 0; tw_argument_is_array(letter) && i < count && !fault; i++) {
        if (tw_argument_element(letter, arguments[1], i) < 0)
            return negative;
        if (signature[3] == 'T')
            fault = tw_handle_fault(tw_mpi_handle_at(arguments[3], i));
    }
    return fault;
}

const char *tw_arguments_fault(enum tw_call call, const uintptr_t *arguments)
{
    const char *signature = tw_calls[call].signature;
    if (signature[0] == 't')
        return pointer_or_handle_fault(signature, arguments, 0);
    int64_t length = tw_arguments_length(call, arguments);
    const char *fault =
        length < 0 ? "a negative count" : pointer_or_handle_fault(signature, arguments, length);
    if (fault)
        return fault;
    if (call == TW_CALL_Type_create_subarray || call == TW_CALL_Type_create_subarray_c)
        return subarray_fault(signature[1], arguments, length);
    if (call == TW_CALL_Type_create_darray || call == TW_CALL_Type_create_darray_c)
        return darray_fault(arguments, length);
    return block_fault(signature, arguments, length);
}
