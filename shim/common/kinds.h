/* kinds.h: the kinds of MPI handle that typewatch counts. A row's number is in wire records, so it
 * never changes. */
#ifndef TW_COMMON_KINDS_H
#define TW_COMMON_KINDS_H

/* clang-format off */
/*    number  id        name        plural */
#define TW_KINDS(X) \
    X(0,      DATATYPE, "datatype", "datatypes")
/* clang-format on */

#define TW_KIND_ENUMERATOR(number, id, ...) TW_KIND_##id = (number),
enum tw_kind {
    TW_KINDS(TW_KIND_ENUMERATOR) TW_KIND_COUNT
};

struct tw_kind_info {
    const char *name, *plural; /* as users read and type them */
};

extern const struct tw_kind_info tw_kinds[TW_KIND_COUNT];

/* Returns the kind with this name, or -1. */
int tw_kind_find(const char *name);

#endif
