#include "shim/mpi/example.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "shim/host/reader.h"
#include "shim/mpi/arguments.h"
#include "shim/mpi/predefined.h"

enum {
    SHOWN_ELEMENTS = 4
};

static void append(char *text, const char *more)
{
    size_t used = strlen(text);
    snprintf(text + used, TW_WIRE_MAX_NAME - used, "%s", more);
}

static void append_number(char *text, int64_t number)
{
    char digits[24];
    snprintf(digits, sizeof digits, "%" PRId64, number);
    append(text, digits);
}

static void append_datatype(char *text, uintptr_t handle)
{
    const char *name = tw_predefined_name(TW_KIND_DATATYPE, handle);
    append(text, name ? name : "<derived>");
}

static void append_array(char *text, char letter, uintptr_t array, int64_t length)
{
    /* A wild pointer should crash once the call is on record, not while it is being described. */
    int64_t shown = length < 0 ? 0 : length < SHOWN_ELEMENTS ? length : SHOWN_ELEMENTS;
    if (!array ||
        !tw_is_readable(array, shown * tw_argument_element_size(TW_KIND_DATATYPE, letter))) {
        append(text, array ? "<bad pointer>" : "NULL");
        return;
    }
    append(text, "{");
    for (int64_t i = 0; i < shown; i++) {
        append(text, i ? ", " : "");
        if (letter == 'T')
            append_datatype(text, tw_mpi_handle_at(TW_KIND_DATATYPE, array, i));
        else
            append_number(text, tw_argument_element(letter, array, i));
    }
    append(text, length > SHOWN_ELEMENTS ? ", ...}" : "}");
}

/* Only the subarray and darray constructors have an int between an array and their datatype. */
static const char *order_name(const char *signature, size_t index, int value)
{
    if (index == 0 || !tw_argument_is_array(signature[index - 1]) || signature[index] != 'i')
        return NULL;
    if (value == tw_mpi.order_c)
        return "MPI_ORDER_C";
    return value == tw_mpi.order_fortran ? "MPI_ORDER_FORTRAN" : NULL;
}

void tw_example_write(enum tw_call call, const uintptr_t *arguments, char text[TW_WIRE_MAX_NAME])
{
    const char *signature = tw_calls[call].signature, *order;
    text[0] = '\0';
    if (tw_calls[call].kind != TW_KIND_DATATYPE || tw_calls[call].role != TW_ROLE_CREATE)
        return;
    append(text, tw_calls[call].name);
    for (size_t i = 0; signature[i] != 'o'; i++) {
        append(text, i ? ", " : "(");
        if (tw_argument_is_array(signature[i]))
            append_array(text, signature[i], arguments[i], tw_arguments_length(call, arguments));
        else if (signature[i] == 't')
            append_datatype(text, tw_mpi_handle(TW_KIND_DATATYPE, arguments[i]));
        else if ((order = order_name(signature, i, (int)arguments[i])))
            append(text, order);
        else
            append_number(text, tw_argument_number(signature[i], arguments[i]));
    }
    append(text, ")");
    if (strlen(text) == TW_WIRE_MAX_NAME - 1)
        memcpy(text + TW_WIRE_MAX_NAME - sizeof "...)", "...)", sizeof "...)");
}
