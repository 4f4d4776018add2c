/* calls.h: the MPI routines that typewatch watches.
 *
 * A row's position is its number in wire records and traces, so rows are only ever appended.
 *
 * A signature has one letter for each argument:
 *   i int     a MPI_Aint     c MPI_Count     t datatype     x anything else
 *   I, A, C, T   an input array of those, as long as argument `length_argument` says
 *   o  pointer to the new datatype           p  pointer to a datatype that is read */
#ifndef TW_COMMON_CALLS_H
#define TW_COMMON_CALLS_H

#include <stdbool.h>

#include "shim/common/kinds.h"

/* clang-format off */
#define TW_CONSTRUCTORS(X)                            \
    X(Type_contiguous,              "ito",        0)  \
    X(Type_vector,                  "iiito",      0)  \
    X(Type_create_hvector,          "iiato",      0)  \
    X(Type_indexed,                 "iIIto",      0)  \
    X(Type_create_hindexed,         "iIAto",      0)  \
    X(Type_create_indexed_block,    "iiIto",      0)  \
    X(Type_create_hindexed_block,   "iiAto",      0)  \
    X(Type_create_struct,           "iIATo",      0)  \
    X(Type_create_subarray,         "iIIIito",    0)  \
    X(Type_create_darray,           "iiiIIIIito", 2)  \
    X(Type_create_resized,          "taao",       0)  \
    X(Type_dup,                     "to",         0)  \
    X(Type_hvector,                 "iiato",      0)  \
    X(Type_hindexed,                "iIAto",      0)  \
    X(Type_struct,                  "iIATo",      0)  \
    X(Type_contiguous_c,            "cto",        0)  \
    X(Type_vector_c,                "cccto",      0)  \
    X(Type_create_hvector_c,        "cccto",      0)  \
    X(Type_indexed_c,               "cCCto",      0)  \
    X(Type_create_hindexed_c,       "cCCto",      0)  \
    X(Type_create_indexed_block_c,  "ccCto",      0)  \
    X(Type_create_hindexed_block_c, "ccCto",      0)  \
    X(Type_create_struct_c,         "cCCTo",      0)  \
    X(Type_create_subarray_c,       "iCCCito",    0)  \
    X(Type_create_darray_c,         "iiiCIIIito", 2)  \
    X(Type_create_resized_c,        "tcco",       0)

/* These hand out datatypes too, but any number of them. */
#define TW_DECODERS(X)                                \
    X(Type_get_contents,            "tiiixxx",    0)  \
    X(Type_get_contents_c,          "tccccxxxx",  0)  \
    X(File_get_view,                "xxxxx",      0)

#define TW_OTHER_CALLS(X)                             \
    X(Type_commit,                  "p",          0)  \
    X(Type_free,                    "p",          0)  \
    X(Type_set_name,                "tx",         0)
/* clang-format on */

#define TW_CALL_ENUMERATOR(name, signature, length_argument) TW_CALL_##name,
enum tw_call {
    TW_CONSTRUCTORS(TW_CALL_ENUMERATOR)
    TW_DECODERS(TW_CALL_ENUMERATOR) TW_OTHER_CALLS(TW_CALL_ENUMERATOR) TW_CALL_COUNT
};

enum {
    TW_CALL_MAX_ARGUMENTS = 10
};

struct tw_call_info {
    const char *name;          /* "MPI_Type_vector" */
    const char *profiled_name; /* "PMPI_Type_vector" */
    const char *signature;
    unsigned char length_argument;
    bool creates;
    enum tw_kind kind;
};

extern const struct tw_call_info tw_calls[TW_CALL_COUNT];

/* Returns the row of a name such as "MPI_Type_vector", or -1. */
int tw_call_find(const char *name);

/* The row of the call that a large-count one widens. Returns -1 for any other, and for -1. */
int tw_call_narrower(int call);

#endif
