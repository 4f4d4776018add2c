/* The checks of the datatypes' constructors, and the wrappers of their irregular calls. */
#include "shim/wrap/datatype.h"

#include <sys/param.h>

#include "shim/mpi/arguments.h"
#include "shim/mpi/ceilings.h"
#include "shim/mpi/estimate.h"
#include "shim/mpi/predefined.h"
#include "shim/wrap/call.h"

#define KIND TW_KIND_DATATYPE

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
 * fourth has their types. Stop at the first fault, as MPI does: the count may be the mistake. */
static const char *block_fault(const char *signature, const uintptr_t *arguments, int64_t count)
{
    static const char negative[] = "a negative block length";
    const char letter = signature[1], *fault = NULL;
    if (letter == 'i' || letter == 'c')
        return tw_argument_number(letter, arguments[1]) < 0 ? negative : NULL;
    for (int64_t i = 0; (letter == 'I' || letter == 'C') && i < count && !fault; i++) {
        if (tw_argument_element(letter, arguments[1], i) < 0)
            return negative;
        if (signature[3] == 'T')
            fault = tw_handle_fault(KIND, tw_mpi_handle_at(KIND, arguments[3], i));
    }
    return fault;
}

const char *tw_datatype_fault(enum tw_call call, const uintptr_t *arguments)
{
    const char *signature = tw_calls[call].signature;
    if (signature[0] == 't')
        return tw_arguments_fault(call, arguments);
    int64_t length = tw_arguments_length(call, arguments);
    const char *fault = length < 0 ? "a negative count" : tw_arguments_fault(call, arguments);
    if (fault)
        return fault;
    if (call == TW_CALL_Type_create_subarray || call == TW_CALL_Type_create_subarray_c)
        return subarray_fault(signature[1], arguments, length);
    if (call == TW_CALL_Type_create_darray || call == TW_CALL_Type_create_darray_c)
        return darray_fault(arguments, length);
    return block_fault(signature, arguments, length);
}

/* Of the datatypes that a call hands out, only the derived ones need a free. */
static void count_result(const struct tw_wrapped_call *wrapped, struct tw_result result)
{
    const uintptr_t handle = result.handle;
    if ((result.envelope = tw_mpi_envelope(handle)).origin != TW_TYPE_DERIVED)
        return;
    tw_lock();
    result.was_held = tw_ledger_site(&tw_ledgers[KIND], handle) != NULL;
    /* A library may make a view's types by calls that we saw, and then hand them over. */
    if (wrapped->call == TW_CALL_File_get_view)
        tw_ledger_disown(&tw_ledgers[KIND], handle);
    /* MPICH gives another reference to the old handle, and Open MPI a new handle. */
    tw_count_created(KIND, wrapped->site,
                     tw_ledger_retain(&tw_ledgers[KIND], handle, wrapped->site));
    tw_unlock();
    if (wrapped->site)
        tw_estimate_result(wrapped->site, &result);
    tw_ceilings_review(KIND);
}

static void before_get_contents(struct tw_wrapped_call *wrapped)
{
    tw_wrapped_call_check(wrapped);
    if (tw_predefined_name(KIND, wrapped->handle))
        tw_wrapped_call_suspect(wrapped, "a predefined datatype has no contents");
}

static void after_get_contents(struct tw_wrapped_call *wrapped)
{
    const uintptr_t *arguments = wrapped->arguments;
    bool is_large = wrapped->call == TW_CALL_Type_get_contents_c;
    uintptr_t datatypes = arguments[is_large ? 8 : 6];
    size_t room = is_large ? arguments[4] : (uint32_t)arguments[3];
    size_t count =
        wrapped->result == TW_MPI_SUCCESS ? tw_mpi_envelope(wrapped->handle).datatypes : 0;
    struct tw_result result = {.outer = wrapped->handle};
    count = datatypes ? MIN(count, room) : 0;
    for (size_t i = 0; i < count; i++)
        result.count += !tw_predefined_name(KIND, tw_mpi_handle_at(KIND, datatypes, i));
    for (size_t i = 0; i < count; i++) {
        result.handle = tw_mpi_handle_at(KIND, datatypes, i);
        count_result(wrapped, result);
    }
    tw_wrapped_call_count(wrapped);
}

static void after_get_view(struct tw_wrapped_call *wrapped)
{
    if (wrapped->result == TW_MPI_SUCCESS) {
        uintptr_t etype = wrapped->arguments[2], filetype = wrapped->arguments[3];
        wrapped->handle = tw_mpi_handle_at(KIND, filetype, 0);
        count_result(wrapped, (struct tw_result){.handle = tw_mpi_handle_at(KIND, etype, 0)});
        count_result(wrapped, (struct tw_result){.handle = wrapped->handle});
    }
    tw_wrapped_call_count(wrapped);
}

static void after_set_name(struct tw_wrapped_call *wrapped)
{
    const char *name = (const char *)wrapped->arguments[1];
    tw_lock();
    struct tw_site *made_at = tw_ledger_site(&tw_ledgers[KIND], wrapped->handle);
    if (wrapped->site && wrapped->result == TW_MPI_SUCCESS && made_at && name)
        tw_site_set_name(made_at, name);
    tw_count_call(wrapped->site);
    tw_unlock();
}

static const struct tw_steps get_contents = {before_get_contents, after_get_contents},
                             get_view = {tw_wrapped_call_check, after_get_view},
                             set_name = {tw_wrapped_call_check, after_set_name};

TW_WRAP_IRREGULAR(Type_get_contents, 7, get_contents)
TW_WRAP_IRREGULAR(Type_get_contents_c, 9, get_contents)
TW_WRAP_IRREGULAR(File_get_view, 5, get_view)
TW_WRAP_IRREGULAR(Type_set_name, 2, set_name)

/* Each of these gives the same handle for the same arguments, and it must never be freed. */
static int look_up_f90(struct tw_target *target, const uintptr_t *arguments, uintptr_t out,
                       const void *return_address)
{
    struct tw_route route = tw_route_of(target, return_address);
    int result = tw_forward(target, route, arguments);
    if (result == TW_MPI_SUCCESS && route.is_watched && tw_rank_is_counting()) {
        tw_lock();
        tw_ledger_make_permanent(&tw_ledgers[KIND], tw_mpi_handle_at(KIND, out, 0));
        tw_unlock();
    }
    return result;
}

TW_WRAP(Type_create_f90_real, 3, look_up_f90(&next, TW_ARGUMENTS(3), argument2, TW_RETURN))
TW_WRAP(Type_create_f90_complex, 3, look_up_f90(&next, TW_ARGUMENTS(3), argument2, TW_RETURN))
TW_WRAP(Type_create_f90_integer, 2, look_up_f90(&next, TW_ARGUMENTS(2), argument1, TW_RETURN))
