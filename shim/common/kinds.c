#include "shim/common/kinds.h"

#define ROW(number, id, name, plural, mpich_width, other_width, ...)                               \
    [number] = {name, plural, mpich_width, other_width, {__VA_ARGS__}},

const struct tw_kind_info tw_kinds[TW_KIND_COUNT] = {TW_KINDS(ROW)};
