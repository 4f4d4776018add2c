#include "shim/common/kinds.h"

#include <string.h>

#define ROW(number, id, name, plural, mpich_width, other_width, ...)                               \
    [number] = {name, plural, mpich_width, other_width, {__VA_ARGS__}},

const struct tw_kind_info tw_kinds[TW_KIND_COUNT] = {TW_KINDS(ROW)};

int tw_kind_find(const char *name)
{
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (strcmp(tw_kinds[kind].name, name) == 0)
            return kind;
    return -1;
}
