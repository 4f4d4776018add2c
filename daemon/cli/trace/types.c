#include "cli/trace/types.h"

#include <regex.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "shim/common/hash.h"

#define NUMBER "-?(0|[1-9][0-9]{0,8})"
#define SAFE_NAME                                                                                  \
    "^(MPIX?_[A-Z0-9_]+|f90_integer\\(" NUMBER "\\)|f90_(real|complex)\\(" NUMBER ", " NUMBER      \
    "\\))$"

enum {
    STALE_SLOTS = 4096
};

/* Both trees hold items that begin with a struct tw_traced_type, and so with the handle. */
struct tw_types {
    void *predefined, *newest;
    TAILQ_HEAD(, tw_live_type) live;
    uint64_t created;
    regex_t safe_name;
    struct tw_traced_type stale[STALE_SLOTS]; /* recently freed, by a hash of the handle */
};

static void *find_in(void *const *tree, uint64_t handle)
{
    void **found = tfind(&handle, tree, tw_compare_keys);
    return found ? *found : NULL;
}

static size_t stale_slot(uint64_t handle)
{
    return tw_hash_number(TW_HASH_START, handle) % STALE_SLOTS;
}

struct tw_types *tw_types_create(void)
{
    struct tw_types *types = calloc(1, sizeof *types);
    if (!types || regcomp(&types->safe_name, SAFE_NAME, REG_EXTENDED | REG_NOSUB) != 0) {
        free(types);
        return NULL;
    }
    TAILQ_INIT(&types->live);
    return types;
}

static void free_live_type(struct tw_live_type *type)
{
    tw_traced_call_release(type->origin);
    free(type);
}

void tw_types_destroy(struct tw_types *types)
{
    if (!types)
        return;
    tdestroy(types->predefined, free);
    tdestroy(types->newest, tw_keep_item);
    for (struct tw_live_type *type = TAILQ_FIRST(&types->live), *next; type; type = next) {
        next = TAILQ_NEXT(type, in_order);
        free_live_type(type);
    }
    regfree(&types->safe_name);
    free(types);
}

struct tw_traced_type tw_types_find(const struct tw_types *types, uint64_t handle)
{
    const struct tw_traced_type *type, *stale = &types->stale[stale_slot(handle)];
    if ((type = find_in(&types->newest, handle)) || (type = find_in(&types->predefined, handle)))
        return *type;
    return stale->handle == handle ? *stale : (struct tw_traced_type){.handle = handle};
}

static void retire_handle(struct tw_types *types, uint64_t handle)
{
    struct tw_live_type *type = find_in(&types->newest, handle);
    if (type)
        tdelete(&handle, &types->newest, tw_compare_keys);
    for (struct tw_live_type *older; type; type = older) {
        older = type->older;
        TAILQ_REMOVE(&types->live, type, in_order);
        free_live_type(type);
    }
}

int tw_types_predefine(struct tw_types *types, uint64_t handle, const char *name)
{
    retire_handle(types, handle);
    if (find_in(&types->predefined, handle))
        return 0;
    struct tw_traced_type *type = malloc(sizeof *type + strlen(name) + 1);
    if (!type)
        return -1;
    bool safe = regexec(&types->safe_name, name, 0, NULL, 0) == 0;
    *type = (struct tw_traced_type){
        .handle = handle,
        .kind = TW_TRACED_PREDEFINED,
        .name = safe ? memcpy(type + 1, name, strlen(name) + 1) : NULL,
        .rebuildable = safe,
    };
    if (tsearch(type, &types->predefined, tw_compare_keys))
        return 0;
    free(type);
    return -1;
}

static int make_newest(struct tw_types *types, struct tw_live_type *type)
{
    struct tw_live_type **slot = tsearch(type, &types->newest, tw_compare_keys);
    if (!slot)
        return -1;
    type->older = *slot == type ? NULL : *slot;
    *slot = type;
    return 0;
}

struct tw_live_type *tw_types_add(struct tw_types *types, uint64_t handle, bool shares)
{
    if (!shares)
        retire_handle(types, handle);
    struct tw_live_type *type = malloc(sizeof *type);
    if (!type)
        return NULL;
    *type = (struct tw_live_type){
        .type = {.handle = handle, .number = ++types->created, .kind = TW_TRACED_DERIVED}};
    if (make_newest(types, type) != 0) {
        free(type);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&types->live, type, in_order);
    return type;
}

struct tw_live_type *tw_types_begin_free(struct tw_types *types, uint64_t handle)
{
    struct tw_live_type **slot = tfind(&handle, &types->newest, tw_compare_keys);
    if (!slot)
        return NULL;
    struct tw_live_type *type = *slot;
    if (type->older)
        *slot = type->older;
    else
        tdelete(&handle, &types->newest, tw_compare_keys);
    types->stale[stale_slot(handle)] = (struct tw_traced_type){
        .handle = handle, .number = type->type.number, .kind = TW_TRACED_STALE};
    return type;
}

void tw_types_end_free(struct tw_types *types, struct tw_live_type *type, bool freed)
{
    if (freed) {
        TAILQ_REMOVE(&types->live, type, in_order);
        free_live_type(type);
    } else {
        make_newest(types, type);
    }
}

void tw_types_forget_stale(struct tw_types *types)
{
    memset(types->stale, 0, sizeof types->stale);
}

const struct tw_live_type *tw_types_oldest(const struct tw_types *types)
{
    return TAILQ_FIRST(&types->live);
}
