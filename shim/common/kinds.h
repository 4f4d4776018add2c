/* kinds.h: the kinds of MPI handle that typewatch counts. A row's number is in wire records, so it
 * never changes. */
#ifndef TW_COMMON_KINDS_H
#define TW_COMMON_KINDS_H

#include <stdint.h>

/* number, id, name, plural; a handle's bytes in MPICH's ABI and in the others; the null handle */
/* clang-format off */
#define TW_KINDS(X)                                 \
    X(0, DATATYPE, "datatype", "datatypes", 4, 8,   \
      "MPI_DATATYPE_NULL", 0xc000000, 0x200, "datatype_null")
/* clang-format on */

#define TW_KIND_ENUMERATOR(number, id, ...) TW_KIND_##id = (number),
enum tw_kind {
    TW_KINDS(TW_KIND_ENUMERATOR) TW_KIND_COUNT
};

/* A handle that MPI names, as each ABI spells it. */
struct tw_named_handle {
    const char *name;
    uint32_t mpich, standard; /* 0 where there is none */
    const char *open_mpi;     /* the variable's name, after "ompi_mpi_"; or NULL */
};

struct tw_kind_info {
    const char *name, *plural; /* as users read and type them */
    unsigned char mpich_width, other_width;
    struct tw_named_handle null;
};

extern const struct tw_kind_info tw_kinds[TW_KIND_COUNT];

#endif
