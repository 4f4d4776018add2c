#include "shim/mpi/predefined.h"

#include <stdio.h>
#include <stdlib.h>

static const struct tw_named_handle datatypes[] = {
    {"MPI_AINT", 0x4c000843, 0x201, "aint"},
    {"MPI_COUNT", 0x4c000845, 0x202, "count"},
    {"MPI_OFFSET", 0x4c000844, 0x203, "offset"},
    {"MPI_PACKED", 0x4c00010f, 0x207, "packed"},
    {"MPI_SHORT", 0x4c000203, 0x208, "short"},
    {"MPI_INT", 0x4c000405, 0x209, "int"},
    {"MPI_LONG", 0x4c000807, 0x20a, "long"},
    {"MPI_LONG_LONG", 0x4c000809, 0x20b, "long_long_int"},
    {"MPI_UNSIGNED_SHORT", 0x4c000204, 0x20c, "unsigned_short"},
    {"MPI_UNSIGNED", 0x4c000406, 0x20d, "unsigned"},
    {"MPI_UNSIGNED_LONG", 0x4c000808, 0x20e, "unsigned_long"},
    {"MPI_UNSIGNED_LONG_LONG", 0x4c000819, 0x20f, "unsigned_long_long"},
    {"MPI_FLOAT", 0x4c00040a, 0x210, "float"},
    {"MPI_C_FLOAT_COMPLEX", 0x4c000840, 0x212, "c_float_complex"},
    {"MPI_CXX_FLOAT_COMPLEX", 0x4c000834, 0x213, "cxx_cplex"},
    {"MPI_DOUBLE", 0x4c00080b, 0x214, "double"},
    {"MPI_C_DOUBLE_COMPLEX", 0x4c001041, 0x216, "c_double_complex"},
    {"MPI_CXX_DOUBLE_COMPLEX", 0x4c001035, 0x217, "cxx_dblcplex"},
    {"MPI_LOGICAL", 0x4c00041d, 0x218, "logical"},
    {"MPI_INTEGER", 0x4c00041b, 0x219, "integer"},
    {"MPI_REAL", 0x4c00041c, 0x21a, "real"},
    {"MPI_COMPLEX", 0x4c00081e, 0x21b, "cplex"},
    {"MPI_DOUBLE_PRECISION", 0x4c00081f, 0x21c, "dblprec"},
    {"MPI_DOUBLE_COMPLEX", 0x4c001022, 0x21d, "dblcplex"},
    {"MPI_CHARACTER", 0x4c00011a, 0x21e, "character"},
    {"MPI_LONG_DOUBLE", 0x4c00100c, 0x220, "long_double"},
    {"MPI_C_LONG_DOUBLE_COMPLEX", 0x4c002042, 0x224, "c_long_double_complex"},
    {"MPI_CXX_LONG_DOUBLE_COMPLEX", 0x4c002036, 0x225, "cxx_ldblcplex"},
    {"MPI_FLOAT_INT", 0x8c000000, 0x228, "float_int"},
    {"MPI_DOUBLE_INT", 0x8c000001, 0x229, "double_int"},
    {"MPI_LONG_INT", 0x8c000002, 0x22a, "long_int"},
    {"MPI_2INT", 0x4c000816, 0x22b, "2int"},
    {"MPI_SHORT_INT", 0x8c000003, 0x22c, "short_int"},
    {"MPI_LONG_DOUBLE_INT", 0x8c000004, 0x22d, "longdbl_int"},
    {"MPI_2REAL", 0x4c000821, 0x230, "2real"},
    {"MPI_2DOUBLE_PRECISION", 0x4c001023, 0x231, "2dblprec"},
    {"MPI_2INTEGER", 0x4c000820, 0x232, "2integer"},
    {"MPI_C_BOOL", 0x4c00013f, 0x238, "c_bool"},
    {"MPI_CXX_BOOL", 0x4c000133, 0x239, "cxx_bool"},
    {"MPI_WCHAR", 0x4c00040e, 0x23c, "wchar"},
    {"MPI_INT8_T", 0x4c000137, 0x240, "int8_t"},
    {"MPI_UINT8_T", 0x4c00013b, 0x241, "uint8_t"},
    {"MPI_CHAR", 0x4c000101, 0x243, "char"},
    {"MPI_SIGNED_CHAR", 0x4c000118, 0x244, "signed_char"},
    {"MPI_UNSIGNED_CHAR", 0x4c000102, 0x245, "unsigned_char"},
    {"MPI_BYTE", 0x4c00010d, 0x247, "byte"},
    {"MPI_INT16_T", 0x4c000238, 0x248, "int16_t"},
    {"MPI_UINT16_T", 0x4c00023c, 0x249, "uint16_t"},
    {"MPI_INT32_T", 0x4c000439, 0x250, "int32_t"},
    {"MPI_UINT32_T", 0x4c00043d, 0x251, "uint32_t"},
    {"MPI_INT64_T", 0x4c00083a, 0x258, "int64_t"},
    {"MPI_UINT64_T", 0x4c00083e, 0x259, "uint64_t"},
    {"MPI_LOGICAL1", 0x4c000147, 0x2c0, "logical1"},
    {"MPI_INTEGER1", 0x4c00012d, 0x2c1, "integer1"},
    {"MPI_LOGICAL2", 0x4c000248, 0x2c8, "logical2"},
    {"MPI_INTEGER2", 0x4c00022f, 0x2c9, "integer2"},
    {"MPI_REAL2", 0x4c000226, 0x2ca, "real2"},
    {"MPI_LOGICAL4", 0x4c000449, 0x2d0, "logical4"},
    {"MPI_INTEGER4", 0x4c000430, 0x2d1, "integer4"},
    {"MPI_REAL4", 0x4c000427, 0x2d2, "real4"},
    {"MPI_COMPLEX4", 0x4c00042e, 0x2d3, "complex4"},
    {"MPI_LOGICAL8", 0x4c00084a, 0x2d8, "logical8"},
    {"MPI_INTEGER8", 0x4c000831, 0x2d9, "integer8"},
    {"MPI_REAL8", 0x4c000829, 0x2da, "real8"},
    {"MPI_COMPLEX8", 0x4c000828, 0x2db, "complex8"},
    {"MPI_LOGICAL16", 0x4c00104b, 0x2e0, NULL},
    {"MPI_INTEGER16", 0x4c001032, 0x2e1, "integer16"},
    {"MPI_REAL16", 0x4c00102b, 0x2e2, "real16"},
    {"MPI_COMPLEX16", 0x4c00102a, 0x2e3, "complex16"},
    {"MPI_COMPLEX32", 0x4c00202c, 0x2eb, "complex32"},
    {"MPI_LB", 0x4c000010, 0, "lb"},
    {"MPI_UB", 0x4c000011, 0, "ub"},
    {"MPIX_C_FLOAT16", 0x4c000246, 0, NULL},
    {"MPI_2COMPLEX", 0x4c001024, 0, "2cplex"},
    {"MPI_2DOUBLE_COMPLEX", 0x4c002025, 0, "2dblcplex"},
    {"MPIX_BFLOAT16", 0x4c00024c, 0, NULL},
};

static const struct tw_named_handle communicators[] = {
    {"MPI_COMM_WORLD", 0x44000000, 0x101, "comm_world"},
    {"MPI_COMM_SELF", 0x44000001, 0x102, "comm_self"},
};

static const struct tw_named_handle groups[] = {
    {"MPI_GROUP_EMPTY", 0x48000000, 0x109, "group_empty"}};

static const struct tw_named_handle infos[] = {{"MPI_INFO_ENV", 0x5c000001, 0x131, "info_env"}};

static const struct tw_named_handle ops[] = {
    {"MPI_MAX", 0x58000001, 0x23, "op_max"},         {"MPI_MIN", 0x58000002, 0x22, "op_min"},
    {"MPI_SUM", 0x58000003, 0x21, "op_sum"},         {"MPI_PROD", 0x58000004, 0x24, "op_prod"},
    {"MPI_LAND", 0x58000005, 0x30, "op_land"},       {"MPI_BAND", 0x58000006, 0x28, "op_band"},
    {"MPI_LOR", 0x58000007, 0x31, "op_lor"},         {"MPI_BOR", 0x58000008, 0x29, "op_bor"},
    {"MPI_LXOR", 0x58000009, 0x32, "op_lxor"},       {"MPI_BXOR", 0x5800000a, 0x2a, "op_bxor"},
    {"MPI_MINLOC", 0x5800000b, 0x38, "op_minloc"},   {"MPI_MAXLOC", 0x5800000c, 0x39, "op_maxloc"},
    {"MPI_REPLACE", 0x5800000d, 0x3c, "op_replace"}, {"MPI_NO_OP", 0x5800000e, 0x3d, "op_no_op"},
};

static const struct tw_named_handle errhandlers[] = {
    {"MPI_ERRORS_ARE_FATAL", 0x54000000, 0x141, "errors_are_fatal"},
    {"MPI_ERRORS_RETURN", 0x54000001, 0x143, "errors_return"},
    {"MPI_ERRORS_ABORT", 0x54000003, 0x142, "errors_abort"},
    {"MPI::ERRORS_THROW_EXCEPTIONS", 0x54000002, 0, "errors_throw_exceptions"},
};

/* Open MPI's MPI_TAG_UB is 0, which reads as a keyval that was never set. */
static const struct tw_named_handle keyvals[] = {
    {"MPI_TAG_UB", 0x64400001, 501, NULL},
    {"MPI_HOST", 0x64400003, 503, "1"},
    {"MPI_IO", 0x64400005, 502, "2"},
    {"MPI_WTIME_IS_GLOBAL", 0x64400007, 504, "3"},
    {"MPI_APPNUM", 0x6440000d, 505, "4"},
    {"MPI_LASTUSEDCODE", 0x6440000b, 506, "5"},
    {"MPI_UNIVERSE_SIZE", 0x64400009, 507, "6"},
    {"MPI_WIN_BASE", 0x66000001, 601, "7"},
    {"MPI_WIN_SIZE", 0x66000003, 603, "8"},
    {"MPI_WIN_DISP_UNIT", 0x66000005, 602, "9"},
    {"MPI_WIN_CREATE_FLAVOR", 0x66000007, 604, "10"},
    {"MPI_WIN_MODEL", 0x66000009, 605, "11"},
};

#define LENGTH(rows) (sizeof(rows) / sizeof *(rows))
#define LIST(rows)                                                                                 \
    {                                                                                              \
        rows, LENGTH(rows), (uintptr_t[LENGTH(rows)])                                              \
        {                                                                                          \
            0                                                                                      \
        }                                                                                          \
    }

static const struct {
    const struct tw_named_handle *rows;
    size_t count;
    uintptr_t *handles; /* in the MPI at hand */
} lists[TW_KIND_COUNT] = {
    [TW_KIND_DATATYPE] = LIST(datatypes),
    [TW_KIND_COMMUNICATOR] = LIST(communicators),
    [TW_KIND_GROUP] = LIST(groups),
    [TW_KIND_INFO] = LIST(infos),
    [TW_KIND_OP] = LIST(ops),
    [TW_KIND_ERRHANDLER] = LIST(errhandlers),
    [TW_KIND_KEYVAL] = LIST(keyvals),
};

static uintptr_t value_of(enum tw_kind kind, const struct tw_named_handle *row,
                          void *(*find)(const char *name))
{
    char variable[64];
    if (tw_mpi.abi != TW_ABI_OPEN_MPI)
        return tw_mpi.abi == TW_ABI_MPICH ? row->mpich : row->standard;
    if (!row->open_mpi)
        return 0;
    if (!tw_mpi.is_wide[kind])
        return (uint32_t)strtol(row->open_mpi, NULL, 10);
    snprintf(variable, sizeof variable, kind == TW_KIND_REQUEST ? "ompi_%s" : "ompi_mpi_%s",
             row->open_mpi);
    return (uintptr_t)find(variable);
}

void tw_predefined_load(void *(*find_variable)(const char *name))
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        tw_mpi.null[kind] = value_of(kind, &tw_kinds[kind].null, find_variable);
        for (size_t i = 0; i < lists[kind].count; i++)
            lists[kind].handles[i] = value_of(kind, &lists[kind].rows[i], find_variable);
    }
}

const char *tw_predefined_name(enum tw_kind kind, uint64_t handle)
{
    for (size_t i = 0; handle && i < lists[kind].count; i++)
        if (lists[kind].handles[i] == handle)
            return lists[kind].rows[i].name;
    return handle && handle == tw_mpi.null[kind] ? tw_kinds[kind].null.name : NULL;
}
