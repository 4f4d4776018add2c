/* kinds.h: the kinds of MPI handle that typewatch counts. A row's number is in wire records, so it
 * never changes. */
#ifndef TW_COMMON_KINDS_H
#define TW_COMMON_KINDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tw_kind_trait {
    TW_TRAIT_SHARED = 1 << 0,   /* getters give one value many times, and predefined ones too */
    TW_TRAIT_ANY_TIME = 1 << 1, /* MPI 4 allows some of its calls while MPI is not running */
    TW_TRAIT_CONTEXT = 1 << 2,  /* each handle takes a communicator's place in the library */
    TW_TRAIT_CALLBACK = 1 << 3, /* it holds a function, so a binding may make it without C's call */
};

/* number, id, name, plural; a handle's bytes in MPICH's ABI and in the others; the null handle;
 * the library's memory for one handle; traits */
/* clang-format off */
#define TW_KINDS(X)                                                                                \
    X(0, DATATYPE, "datatype", "datatypes", 4, 8,                                                  \
      "MPI_DATATYPE_NULL", 0x0c000000, 0x200, "datatype_null", 700, 0)                             \
    X(1, COMMUNICATOR, "communicator", "communicators", 4, 8,                                      \
      "MPI_COMM_NULL", 0x04000000, 0x100, "comm_null", 8000, TW_TRAIT_CONTEXT)                     \
    X(2, WINDOW, "window", "windows", 4, 8,                                                        \
      "MPI_WIN_NULL", 0x20000000, 0x110, "win_null", 15000, TW_TRAIT_CONTEXT)                      \
    X(3, FILE, "file", "files", 8, 8,                                                              \
      "MPI_FILE_NULL", 0, 0x118, "file_null", 30000, TW_TRAIT_CONTEXT)                             \
    X(4, GROUP, "group", "groups", 4, 8,                                                           \
      "MPI_GROUP_NULL", 0x08000000, 0x108, "group_null", 50, TW_TRAIT_SHARED)                      \
    X(5, INFO, "info", "infos", 4, 8,                                                              \
      "MPI_INFO_NULL", 0x1c000000, 0x130, "info_null", 100, TW_TRAIT_ANY_TIME)                     \
    X(6, OP, "op", "ops", 4, 8,                                                                    \
      "MPI_OP_NULL", 0x18000000, 0x20, "op_null", 50, TW_TRAIT_CALLBACK)                           \
    X(7, ERRHANDLER, "errhandler", "errhandlers", 4, 8,                                            \
      "MPI_ERRHANDLER_NULL", 0x14000000, 0x140, "errhandler_null", 50,                             \
      TW_TRAIT_SHARED | TW_TRAIT_ANY_TIME | TW_TRAIT_CALLBACK)                                     \
    X(8, KEYVAL, "keyval", "keyvals", 4, 4,                                                        \
      "MPI_KEYVAL_INVALID", 0x24000000, 0, "-1", 100, TW_TRAIT_CALLBACK)                           \
    X(9, REQUEST, "request", "requests", 4, 8,                                                     \
      "MPI_REQUEST_NULL", 0x2c000000, 0x180, "request_null", 500, 0)
/* clang-format on */

#define TW_KIND_ENUMERATOR(number, id, ...) TW_KIND_##id = (number),
enum tw_kind {
    TW_KINDS(TW_KIND_ENUMERATOR) TW_KIND_COUNT
};

/* A set of kinds is a uint32_t with these bits. */
#define TW_KIND_BIT(kind) (UINT32_C(1) << (kind))
#define TW_ALL_KINDS (TW_KIND_BIT(TW_KIND_COUNT) - 1)
/* Requests lie on the path of messages, so they are watched only when they are asked for. */
#define TW_DEFAULT_KINDS (TW_ALL_KINDS & ~TW_KIND_BIT(TW_KIND_REQUEST))

/* A handle that MPI names, as each ABI spells it. */
struct tw_named_handle {
    const char *name;
    uint32_t mpich, standard; /* 0 where there is none */
    const char *open_mpi; /* the variable's name after "ompi_mpi_", a keyval's number, or NULL */
};

struct tw_kind_info {
    const char *name, *plural; /* as users read and type them */
    unsigned char mpich_width, other_width;
    struct tw_named_handle null;
    unsigned usual_bytes; /* very rough: for sites that come without an estimate */
    unsigned traits;      /* enum tw_kind_trait bits */
};

/* clang-format off */
#define TW_KIND_ROW(number, id, name, plural, mpich_width, other_width, null, mpich, standard,     \
                    open_mpi, ...)                                                                 \
    [number] = {name, plural, mpich_width, other_width, {null, mpich, standard, open_mpi},         \
                __VA_ARGS__},
/* clang-format on */

extern const struct tw_kind_info tw_kinds[TW_KIND_COUNT];

/* The kind with this name or plural, in any letter case, or -1. */
int tw_kind_find(const char *word, size_t length);

/* Whether a handle of `kind` counts toward the limit on `limited`. */
bool tw_kind_counts_toward(enum tw_kind kind, enum tw_kind limited);

/* Whether a rank that fails to make a handle, with so many in use, has met that limit. A count is
 * only the least that is in use: a file may take two communicators, and the library has its own. */
bool tw_kind_is_near_limit(enum tw_kind limited, int64_t used, int64_t files, int64_t limit);

/* Reads the list of --watch and TYPEWATCH_WATCH: kinds, "default" and "all", with commas or blanks
 * between them. Returns NULL; or the first word that is none of those, or the end of a list that
 * has no word. A word's length is strcspn(word, TW_KINDS_SEPARATORS). */
#define TW_KINDS_SEPARATORS ", \t\r\n"
const char *tw_kinds_parse(const char *list, uint32_t *kinds);

/* The kinds that a rank takes from TYPEWATCH_WATCH: the default ones if it is NULL, empty or wrong,
 * since a mistake must not stop the job. `is_wrong` may be NULL. */
uint32_t tw_kinds_asked_for(const char *setting, bool *is_wrong);

#endif
