/* calls.h: the MPI routines that typewatch watches. A row's number is in wire records, traces and
 * checkpoints, so it never changes, and a new row takes the next one.
 *
 * A signature has one letter for each argument. A handle is one of the row's kind.
 *   by value:  i int    a MPI_Aint    c MPI_Count    t handle    f file handle    x anything else
 *   inputs:    I, A, C, T  an array of those, as long as argument number `length` says
 *              p pointer to a handle    s text
 *   outputs:   o the new handle    u one handle that may be predefined    U an array of those
 *              J ints    B MPI_Aints    D MPI_Counts    d one offset    r text */
#ifndef TW_COMMON_CALLS_H
#define TW_COMMON_CALLS_H

#include <stdbool.h>

#include "shim/common/kinds.h"

/* The first four get their wrappers from wrap/regular.c. The others' are written by hand. */
enum tw_role {
    TW_ROLE_CREATE,           /* puts a new handle at `o` */
    TW_ROLE_RETAIN,           /* the same, but it may be one more reference to a live handle */
    TW_ROLE_COMMIT,           /* commits the handle at `p`, its only argument */
    TW_ROLE_FREE,             /* frees it */
    TW_ROLE_IRREGULAR_CREATE, /* hands out any number of handles */
    TW_ROLE_IRREGULAR_USE,    /* hands out none */
};

/* clang-format off */
/*  number, name,                       kind,     role,          arity, signature,    length */
#define TW_CALLS(X) \
    X( 0, Type_contiguous,              DATATYPE, CREATE,            3, "ito",        0) \
    X( 1, Type_vector,                  DATATYPE, CREATE,            5, "iiito",      0) \
    X( 2, Type_create_hvector,          DATATYPE, CREATE,            5, "iiato",      0) \
    X( 3, Type_indexed,                 DATATYPE, CREATE,            5, "iIIto",      0) \
    X( 4, Type_create_hindexed,         DATATYPE, CREATE,            5, "iIAto",      0) \
    X( 5, Type_create_indexed_block,    DATATYPE, CREATE,            5, "iiIto",      0) \
    X( 6, Type_create_hindexed_block,   DATATYPE, CREATE,            5, "iiAto",      0) \
    X( 7, Type_create_struct,           DATATYPE, CREATE,            5, "iIATo",      0) \
    X( 8, Type_create_subarray,         DATATYPE, CREATE,            7, "iIIIito",    0) \
    X( 9, Type_create_darray,           DATATYPE, CREATE,           10, "iiiIIIIito", 2) \
    X(10, Type_create_resized,          DATATYPE, CREATE,            4, "taao",       0) \
    X(11, Type_dup,                     DATATYPE, CREATE,            2, "to",         0) \
    X(12, Type_hvector,                 DATATYPE, CREATE,            5, "iiato",      0) \
    X(13, Type_hindexed,                DATATYPE, CREATE,            5, "iIAto",      0) \
    X(14, Type_struct,                  DATATYPE, CREATE,            5, "iIATo",      0) \
    X(15, Type_contiguous_c,            DATATYPE, CREATE,            3, "cto",        0) \
    X(16, Type_vector_c,                DATATYPE, CREATE,            5, "cccto",      0) \
    X(17, Type_create_hvector_c,        DATATYPE, CREATE,            5, "cccto",      0) \
    X(18, Type_indexed_c,               DATATYPE, CREATE,            5, "cCCto",      0) \
    X(19, Type_create_hindexed_c,       DATATYPE, CREATE,            5, "cCCto",      0) \
    X(20, Type_create_indexed_block_c,  DATATYPE, CREATE,            5, "ccCto",      0) \
    X(21, Type_create_hindexed_block_c, DATATYPE, CREATE,            5, "ccCto",      0) \
    X(22, Type_create_struct_c,         DATATYPE, CREATE,            5, "cCCTo",      0) \
    X(23, Type_create_subarray_c,       DATATYPE, CREATE,            7, "iCCCito",    0) \
    X(24, Type_create_darray_c,         DATATYPE, CREATE,           10, "iiiCIIIito", 2) \
    X(25, Type_create_resized_c,        DATATYPE, CREATE,            4, "tcco",       0) \
    X(26, Type_get_contents,            DATATYPE, IRREGULAR_CREATE,  7, "tiiiJBU",    0) \
    X(27, Type_get_contents_c,          DATATYPE, IRREGULAR_CREATE,  9, "tccccJBDU",  0) \
    X(28, File_get_view,                DATATYPE, IRREGULAR_CREATE,  5, "fduur",      0) \
    X(29, Type_commit,                  DATATYPE, COMMIT,            1, "p",          0) \
    X(30, Type_free,                    DATATYPE, FREE,              1, "p",          0) \
    X(31, Type_set_name,                DATATYPE, IRREGULAR_USE,     2, "ts",         0)
/* clang-format on */

#define TW_CALL_ENUMERATOR(number, name, ...) TW_CALL_##name = (number),
enum tw_call {
    TW_CALLS(TW_CALL_ENUMERATOR) TW_CALL_COUNT
};

/* A union is as large as its largest member. */
#define TW_CALL_ARITY(number, name, kind, role, arity, ...) char name[arity];
enum {
    TW_CALL_MAX_ARGUMENTS = sizeof(union {TW_CALLS(TW_CALL_ARITY)})
};

struct tw_call_info {
    const char *name;          /* "MPI_Type_vector" */
    const char *profiled_name; /* "PMPI_Type_vector" */
    const char *signature;
    unsigned char arity, length_argument;
    bool creates; /* it hands out handles, in any role */
    enum tw_kind kind;
    enum tw_role role;
};

/* clang-format off */
#define TW_ROLE_CREATES(role)                                                                      \
    ((role) == TW_ROLE_CREATE || (role) == TW_ROLE_RETAIN || (role) == TW_ROLE_IRREGULAR_CREATE)
#define TW_CALL_INFO(number, name, kind, role, arity, signature, length)                           \
    [number] = {"MPI_" #name, "PMPI_" #name, signature, arity, length,                             \
                TW_ROLE_CREATES(TW_ROLE_##role), TW_KIND_##kind, TW_ROLE_##role},
/* clang-format on */

extern const struct tw_call_info tw_calls[TW_CALL_COUNT];

/* Returns the row of a name such as "MPI_Type_vector", or -1. */
int tw_call_find(const char *name);

/* The row of the call that a large-count one widens. Returns -1 for any other, and for -1. */
int tw_call_narrower(int call);

#endif
