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
#include "shim/common/request_calls.h"

/* The first five get their wrappers from wrap/regular.c. The others' are written by hand. */
enum tw_role {
    TW_ROLE_CREATE,           /* puts a new handle at `o` */
    TW_ROLE_RETAIN,           /* the same, but it may be one more reference to a live handle */
    TW_ROLE_OPEN,             /* like CREATE, but neither a failure nor a null `o` is a misuse */
    TW_ROLE_COMMIT,           /* commits the handle at `p`, its only argument */
    TW_ROLE_FREE,             /* frees it */
    TW_ROLE_IRREGULAR_CREATE, /* hands out any number of handles */
    TW_ROLE_IRREGULAR_USE,    /* hands out none */
    TW_ROLE_COUNT
};

/* clang-format off */
/* number, name, kind, role, arity, signature, length. The shim always exports these. */
#define TW_EXPORTED_CALLS(X) \
    X(  0, Type_contiguous,              DATATYPE,     CREATE,            3, "ito",          0) \
    X(  1, Type_vector,                  DATATYPE,     CREATE,            5, "iiito",        0) \
    X(  2, Type_create_hvector,          DATATYPE,     CREATE,            5, "iiato",        0) \
    X(  3, Type_indexed,                 DATATYPE,     CREATE,            5, "iIIto",        0) \
    X(  4, Type_create_hindexed,         DATATYPE,     CREATE,            5, "iIAto",        0) \
    X(  5, Type_create_indexed_block,    DATATYPE,     CREATE,            5, "iiIto",        0) \
    X(  6, Type_create_hindexed_block,   DATATYPE,     CREATE,            5, "iiAto",        0) \
    X(  7, Type_create_struct,           DATATYPE,     CREATE,            5, "iIATo",        0) \
    X(  8, Type_create_subarray,         DATATYPE,     CREATE,            7, "iIIIito",      0) \
    X(  9, Type_create_darray,           DATATYPE,     CREATE,           10, "iiiIIIIito",   2) \
    X( 10, Type_create_resized,          DATATYPE,     CREATE,            4, "taao",         0) \
    X( 11, Type_dup,                     DATATYPE,     CREATE,            2, "to",           0) \
    X( 12, Type_hvector,                 DATATYPE,     CREATE,            5, "iiato",        0) \
    X( 13, Type_hindexed,                DATATYPE,     CREATE,            5, "iIAto",        0) \
    X( 14, Type_struct,                  DATATYPE,     CREATE,            5, "iIATo",        0) \
    X( 15, Type_contiguous_c,            DATATYPE,     CREATE,            3, "cto",          0) \
    X( 16, Type_vector_c,                DATATYPE,     CREATE,            5, "cccto",        0) \
    X( 17, Type_create_hvector_c,        DATATYPE,     CREATE,            5, "cccto",        0) \
    X( 18, Type_indexed_c,               DATATYPE,     CREATE,            5, "cCCto",        0) \
    X( 19, Type_create_hindexed_c,       DATATYPE,     CREATE,            5, "cCCto",        0) \
    X( 20, Type_create_indexed_block_c,  DATATYPE,     CREATE,            5, "ccCto",        0) \
    X( 21, Type_create_hindexed_block_c, DATATYPE,     CREATE,            5, "ccCto",        0) \
    X( 22, Type_create_struct_c,         DATATYPE,     CREATE,            5, "cCCTo",        0) \
    X( 23, Type_create_subarray_c,       DATATYPE,     CREATE,            7, "iCCCito",      0) \
    X( 24, Type_create_darray_c,         DATATYPE,     CREATE,           10, "iiiCIIIito",   2) \
    X( 25, Type_create_resized_c,        DATATYPE,     CREATE,            4, "tcco",         0) \
    X( 26, Type_get_contents,            DATATYPE,     IRREGULAR_CREATE,  7, "tiiiJBU",      0) \
    X( 27, Type_get_contents_c,          DATATYPE,     IRREGULAR_CREATE,  9, "tccccJBDU",    0) \
    X( 28, File_get_view,                DATATYPE,     IRREGULAR_CREATE,  5, "fduur",        0) \
    X( 29, Type_commit,                  DATATYPE,     COMMIT,            1, "p",            0) \
    X( 30, Type_free,                    DATATYPE,     FREE,              1, "p",            0) \
    X( 31, Type_set_name,                DATATYPE,     IRREGULAR_USE,     2, "ts",           0) \
    X( 32, Comm_dup,                     COMMUNICATOR, CREATE,            2, "to",           0) \
    X( 33, Comm_dup_with_info,           COMMUNICATOR, CREATE,            3, "txo",          0) \
    X( 34, Comm_idup,                    COMMUNICATOR, CREATE,            3, "tox",          0) \
    X( 35, Comm_create,                  COMMUNICATOR, CREATE,            3, "txo",          0) \
    X( 36, Comm_create_group,            COMMUNICATOR, CREATE,            4, "txxo",         0) \
    X( 37, Comm_split,                   COMMUNICATOR, CREATE,            4, "txxo",         0) \
    X( 38, Comm_split_type,              COMMUNICATOR, CREATE,            5, "txxxo",        0) \
    X( 39, Comm_spawn,                   COMMUNICATOR, OPEN,              8, "xxxxxxox",     0) \
    X( 40, Comm_spawn_multiple,          COMMUNICATOR, OPEN,              9, "xxxxxxxox",    0) \
    X( 41, Comm_accept,                  COMMUNICATOR, OPEN,              5, "xxxxo",        0) \
    X( 42, Comm_connect,                 COMMUNICATOR, OPEN,              5, "xxxxo",        0) \
    X( 43, Comm_join,                    COMMUNICATOR, OPEN,              2, "xo",           0) \
    X( 44, Intercomm_create,             COMMUNICATOR, CREATE,            6, "txxxxo",       0) \
    X( 45, Intercomm_merge,              COMMUNICATOR, CREATE,            3, "txo",          0) \
    X( 46, Cart_create,                  COMMUNICATOR, CREATE,            6, "txxxxo",       0) \
    X( 47, Cart_sub,                     COMMUNICATOR, CREATE,            3, "txo",          0) \
    X( 48, Graph_create,                 COMMUNICATOR, CREATE,            6, "txxxxo",       0) \
    X( 49, Dist_graph_create,            COMMUNICATOR, CREATE,            9, "txxxxxxxo",    0) \
    X( 50, Dist_graph_create_adjacent,   COMMUNICATOR, CREATE,           10, "txxxxxxxxo",   0) \
    X( 51, Comm_free,                    COMMUNICATOR, FREE,              1, "p",            0) \
    X( 52, Comm_disconnect,              COMMUNICATOR, FREE,              1, "p",            0) \
    X( 53, Win_create,                   WINDOW,       CREATE,            6, "xxxxxo",       0) \
    X( 54, Win_allocate,                 WINDOW,       CREATE,            6, "xxxxxo",       0) \
    X( 55, Win_allocate_shared,          WINDOW,       CREATE,            6, "xxxxxo",       0) \
    X( 56, Win_create_dynamic,           WINDOW,       CREATE,            3, "xxo",          0) \
    X( 57, Win_free,                     WINDOW,       FREE,              1, "p",            0) \
    X( 58, File_open,                    FILE,         OPEN,              5, "xxxxo",        0) \
    X( 59, File_close,                   FILE,         FREE,              1, "p",            0) \
    X( 60, Comm_group,                   GROUP,        RETAIN,            2, "xo",           0) \
    X( 61, Comm_remote_group,            GROUP,        RETAIN,            2, "xo",           0) \
    X( 62, Win_get_group,                GROUP,        RETAIN,            2, "xo",           0) \
    X( 63, File_get_group,               GROUP,        RETAIN,            2, "xo",           0) \
    X( 64, Group_incl,                   GROUP,        RETAIN,            4, "txxo",         0) \
    X( 65, Group_excl,                   GROUP,        RETAIN,            4, "txxo",         0) \
    X( 66, Group_range_incl,             GROUP,        RETAIN,            4, "txxo",         0) \
    X( 67, Group_range_excl,             GROUP,        RETAIN,            4, "txxo",         0) \
    X( 68, Group_union,                  GROUP,        RETAIN,            3, "tto",          0) \
    X( 69, Group_intersection,           GROUP,        RETAIN,            3, "tto",          0) \
    X( 70, Group_difference,             GROUP,        RETAIN,            3, "tto",          0) \
    X( 71, Group_free,                   GROUP,        FREE,              1, "p",            0) \
    X( 72, Info_create,                  INFO,         CREATE,            1, "o",            0) \
    X( 73, Info_dup,                     INFO,         CREATE,            2, "to",           0) \
    X( 74, Comm_get_info,                INFO,         CREATE,            2, "xo",           0) \
    X( 75, Win_get_info,                 INFO,         CREATE,            2, "xo",           0) \
    X( 76, File_get_info,                INFO,         CREATE,            2, "xo",           0) \
    X( 77, Info_free,                    INFO,         FREE,              1, "p",            0) \
    X( 78, Op_create,                    OP,           CREATE,            3, "xxo",          0) \
    X( 79, Op_free,                      OP,           FREE,              1, "p",            0) \
    X( 80, Comm_create_errhandler,       ERRHANDLER,   CREATE,            2, "xo",           0) \
    X( 81, Win_create_errhandler,        ERRHANDLER,   CREATE,            2, "xo",           0) \
    X( 82, File_create_errhandler,       ERRHANDLER,   CREATE,            2, "xo",           0) \
    X( 83, Comm_get_errhandler,          ERRHANDLER,   RETAIN,            2, "xo",           0) \
    X( 84, Win_get_errhandler,           ERRHANDLER,   RETAIN,            2, "xo",           0) \
    X( 85, File_get_errhandler,          ERRHANDLER,   RETAIN,            2, "xo",           0) \
    X( 86, Errhandler_free,              ERRHANDLER,   FREE,              1, "p",            0) \
    X( 87, Comm_create_keyval,           KEYVAL,       CREATE,            4, "xxox",         0) \
    X( 88, Type_create_keyval,           KEYVAL,       CREATE,            4, "xxox",         0) \
    X( 89, Win_create_keyval,            KEYVAL,       CREATE,            4, "xxox",         0) \
    X( 90, Keyval_create,                KEYVAL,       CREATE,            4, "xxox",         0) \
    X( 91, Comm_free_keyval,             KEYVAL,       FREE,              1, "p",            0) \
    X( 92, Type_free_keyval,             KEYVAL,       FREE,              1, "p",            0) \
    X( 93, Win_free_keyval,              KEYVAL,       FREE,              1, "p",            0) \
    X( 94, Keyval_free,                  KEYVAL,       FREE,              1, "p",            0)

/* Not every MPI has these, so the shim shows them only where it does: see loader/optional.h. */
#define TW_OPTIONAL_CALLS(X) \
    X( 95, Comm_idup_with_info,          COMMUNICATOR, CREATE,            4, "txox",         0) \
    X( 96, Comm_create_from_group,       COMMUNICATOR, CREATE,            5, "xxxxo",        0) \
    X( 97, Intercomm_create_from_groups, COMMUNICATOR, CREATE,            8, "xxxxxxxo",     0) \
    X( 98, Win_create_c,                 WINDOW,       CREATE,            6, "xxxxxo",       0) \
    X( 99, Win_allocate_c,               WINDOW,       CREATE,            6, "xxxxxo",       0) \
    X(100, Win_allocate_shared_c,        WINDOW,       CREATE,            6, "xxxxxo",       0) \
    X(101, Group_from_session_pset,      GROUP,        RETAIN,            3, "xxo",          0) \
    X(102, Info_create_env,              INFO,         CREATE,            3, "xxo",          0) \
    X(103, Session_get_info,             INFO,         CREATE,            2, "xo",           0) \
    X(104, Session_get_pset_info,        INFO,         CREATE,            3, "xxo",          0) \
    X(105, Get_hw_resource_info,         INFO,         CREATE,            1, "o",            0) \
    X(106, Abi_get_info,                 INFO,         CREATE,            1, "o",            0) \
    X(107, Abi_get_fortran_info,         INFO,         CREATE,            1, "o",            0) \
    X(108, T_event_get_info,             INFO,         OPEN,             12, "xxxxxxxxoxxx", 0) \
    X(109, T_source_get_info,            INFO,         OPEN,              9, "xxxxxxxxo",    0) \
    X(110, T_event_handle_get_info,      INFO,         OPEN,              2, "xo",           0) \
    X(111, T_event_callback_get_info,    INFO,         OPEN,              3, "xxo",          0) \
    X(112, Op_create_c,                  OP,           CREATE,            3, "xxo",          0) \
    X(113, Session_create_errhandler,    ERRHANDLER,   CREATE,            2, "xo",           0) \
    X(114, Session_get_errhandler,       ERRHANDLER,   RETAIN,            2, "xo",           0) \
    X(115, Errhandler_create,            ERRHANDLER,   CREATE,            2, "xo",           0) \
    X(116, Errhandler_get,               ERRHANDLER,   RETAIN,            2, "xo",           0)

/* The same, for names that begin with MPIX_. MPICH's Fortran and C++ bindings call the last five. */
#define TW_EXTENSION_CALLS(X) \
    X(117, Comm_shrink,                  COMMUNICATOR, CREATE,            2, "xo",           0) \
    X(118, Stream_comm_create,           COMMUNICATOR, CREATE,            3, "txo",          0) \
    X(119, Stream_comm_create_multiplex, COMMUNICATOR, CREATE,            4, "txxo",         0) \
    X(120, Comm_failure_get_acked,       GROUP,        RETAIN,            2, "xo",           0) \
    X(121, Comm_get_failed,              GROUP,        RETAIN,            2, "xo",           0) \
    X(122, Op_create_x,                  OP,           CREATE,            5, "xxxxo",        0) \
    X(123, Comm_create_errhandler_x,     ERRHANDLER,   CREATE,            4, "xxxo",         0) \
    X(124, Win_create_errhandler_x,      ERRHANDLER,   CREATE,            4, "xxxo",         0) \
    X(125, File_create_errhandler_x,     ERRHANDLER,   CREATE,            4, "xxxo",         0) \
    X(126, Session_create_errhandler_x,  ERRHANDLER,   CREATE,            4, "xxxo",         0)
/* clang-format on */

#define TW_CALLS(X) TW_EXPORTED_CALLS(X) TW_OPTIONAL_CALLS(X) TW_EXTENSION_CALLS(X)

#define TW_CALL_ENUMERATOR(number, name, ...) TW_CALL_##name = (number),
#define TW_REQUEST_ENUMERATOR(number, name, arity) TW_CALL_##name = (number),
enum tw_call {
    TW_CALLS(TW_CALL_ENUMERATOR)
    /* An idup makes a request beside its communicator, and so has a second row of the same name. */
    TW_CALL_IDUP_REQUEST = 127,
    TW_CALL_IDUP_WITH_INFO_REQUEST = 128,
    TW_CALL_UNPLACED = 129, /* stands for any call: see request/shared.h */
    TW_REQUEST_CALLS(TW_REQUEST_ENUMERATOR) TW_CALL_COUNT
};

/* A union is as large as its largest member. */
#define TW_CALL_ARITY(number, name, kind, role, arity, ...) char name[arity];
#define TW_REQUEST_ARITY(number, name, arity) char name[arity];
enum {
    TW_CALL_MAX_ARGUMENTS =
        sizeof(union {TW_CALLS(TW_CALL_ARITY) TW_REQUEST_CALLS(TW_REQUEST_ARITY)})
};

struct tw_call_info {
    const char *name;          /* "MPI_Type_vector" */
    const char *profiled_name; /* "PMPI_Type_vector" */
    const char *signature;
    unsigned char arity, length_argument;
    bool creates;     /* it hands out handles, in any role */
    bool is_optional; /* it is not among TW_EXPORTED_CALLS */
    bool copies;      /* it runs the program's callbacks that copy attributes */
    enum tw_kind kind;
    enum tw_role role;
};

/* clang-format off */
#define TW_ROLE_MAKES_ONE(role) ((role) <= TW_ROLE_OPEN)
#define TW_CALL_COPIES(call)                                                                       \
    ((call) == TW_CALL_Type_dup || (call) == TW_CALL_Comm_dup || (call) == TW_CALL_Comm_idup ||    \
     (call) == TW_CALL_Comm_dup_with_info || (call) == TW_CALL_Comm_idup_with_info)
#define TW_CALL_INFO(prefix, is_optional, number, name, kind, role, arity, signature, length)      \
    [number] = {prefix #name, "P" prefix #name, signature, arity, length,                          \
                TW_ROLE_MAKES_ONE(TW_ROLE_##role) || TW_ROLE_##role == TW_ROLE_IRREGULAR_CREATE,   \
                is_optional, TW_CALL_COPIES(TW_CALL_##name), TW_KIND_##kind, TW_ROLE_##role},
#define TW_EXPORTED_INFO(...) TW_CALL_INFO("MPI_", false, __VA_ARGS__)
#define TW_OPTIONAL_INFO(...) TW_CALL_INFO("MPI_", true, __VA_ARGS__)
#define TW_EXTENSION_INFO(...) TW_CALL_INFO("MPIX_", true, __VA_ARGS__)
#define TW_REQUEST_INFO(number, name, arity)                                                       \
    [number] = {#name, "P" #name, &"xxxxxxxxxxxxo"[13 - (arity)], arity, 0, true, true, false,     \
                TW_KIND_REQUEST, TW_ROLE_CREATE},
#define TW_CALL_INFOS                                                                              \
    {TW_EXPORTED_CALLS(TW_EXPORTED_INFO) TW_OPTIONAL_CALLS(TW_OPTIONAL_INFO)                       \
     TW_EXTENSION_CALLS(TW_EXTENSION_INFO) TW_REQUEST_CALLS(TW_REQUEST_INFO)                       \
     TW_REQUEST_INFO(TW_CALL_IDUP_REQUEST, MPI_Comm_idup, 3)                                       \
     TW_REQUEST_INFO(TW_CALL_IDUP_WITH_INFO_REQUEST, MPI_Comm_idup_with_info, 4)                   \
     TW_REQUEST_INFO(TW_CALL_UNPLACED, MPI_Request, 1)}
/* clang-format on */

extern const struct tw_call_info tw_calls[TW_CALL_COUNT];

/* Returns the first row of a name such as "MPI_Type_vector", or -1. */
int tw_call_find(const char *name);

/* The same among the rows of one kind. */
int tw_call_find_of(enum tw_kind kind, const char *name);

/* A name that no other row has, for making ids. */
static inline const char *tw_call_key(enum tw_call call)
{
    bool is_twin = call == TW_CALL_IDUP_REQUEST || call == TW_CALL_IDUP_WITH_INFO_REQUEST;
    return is_twin ? tw_calls[call].profiled_name : tw_calls[call].name;
}

/* The row of the call that an exported large-count one widens. -1 for any other, and for -1. */
int tw_call_narrower(int call);

#endif
