/* scope.h: which definition of a name the loader would give an object, were the shim not there.
 *
 * dlsym, dladdr and dlopen would answer that, but they wait for a lock that is held while plugins'
 * constructors and destructors run, and they replace the program's dlerror(). */
#ifndef TW_LOADER_SCOPE_H
#define TW_LOADER_SCOPE_H

#include "shim/loader/object.h"

/* The loader's counts of the objects that it has ever added and removed. */
struct tw_loader_counts {
    uint64_t added, removed;
};

/* Calls `visit`, which may be NULL, while no object can be added or removed. The loader holds the
 * lock for that only to change its list, never around the program's code. On a work stack. */
struct tw_loader_counts tw_loader_visit(void (*visit)(void *data), void *data);

/* What dlsym(RTLD_DEFAULT, name) would give, or NULL. On a work stack. */
void *tw_loader_global_symbol(const char *name);

/* The rest is for use inside a visit. */

/* The executable. The others follow by l_next, in the order of their loading. */
const struct link_map *tw_loader_first(void);

/* The shim. */
const struct link_map *tw_loader_self(void);

/* The library for requests, once request/link.h has found it; else NULL. Any thread may read it. */
extern _Atomic(const struct link_map *) tw_loader_for_requests;

/* Whether it is one of those two. */
bool tw_loader_is_own(const struct link_map *object);

/* The one of them that shows a wrapper of this name, or else the shim. */
const struct link_map *tw_loader_wrapping(const char *name);

/* Whether this address is that of a loaded object's link map, as dlopen's handles are. */
bool tw_loader_has(const void *object);

struct tw_definition {
    const struct link_map *object; /* NULL if there is none */
    uintptr_t address;
};

/* `caller` may be NULL, for one that sees only the global objects. Tools that come before the shim
 * are passed over: they have had the call already. */
struct tw_definition tw_scope_find(const struct link_map *caller, const char *name);

/* Whether every caller, however it is loaded later, gets what tw_scope_find gives for NULL. */
bool tw_scope_is_alike_for_all(const char *name);

bool tw_scope_is_global(const struct link_map *object);

/* Whether `object` is `root`, which the program has opened, or something that it needs. */
bool tw_scope_includes(const struct link_map *root, const struct link_map *object);

/* The first such root of an object; NULL if only the executable needs it. */
const struct link_map *tw_scope_root(const struct link_map *object);

#endif
