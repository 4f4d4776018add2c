/* object.h: one loaded executable or library, read from its own tables as the loader reads them.
 * Only inside tw_loader_visit. */
#ifndef TW_LOADER_OBJECT_H
#define TW_LOADER_OBJECT_H

#include <link.h>
#include <stdbool.h>
#include <stdint.h>

/* The object whose segments hold an address, or NULL. */
const struct link_map *tw_object_at(uintptr_t address);

/* Where the object itself defines a name, or 0. */
uintptr_t tw_object_symbol(const struct link_map *object, const char *name);

/* Lets look-ups find a name that the object defines under its second version, or hides it again.
 * Returns false if the system does not allow that. */
bool tw_object_show_symbol(const struct link_map *object, const char *name, bool is_shown);

/* Whether it leaves a name with this prefix for another object to define. */
bool tw_object_imports(const struct link_map *object, const char *prefix);

/* Whether its calls are bound as they are first made, and not when it is loaded. */
bool tw_object_is_lazy(const struct link_map *object);

/* A word in which the loader has put the address of a name, or will at its first use. */
struct tw_slot {
    const char *name;
    uintptr_t address;
    size_t next; /* of the relocations */
};

/* Steps from a zeroed slot through all those of MPI_ and MPIX_ names, with or without P. */
bool tw_object_next_mpi_slot(const struct link_map *object, struct tw_slot *slot);

/* The object that the slot points into: its own, or none, while it is not bound. */
const struct link_map *tw_slot_bound_to(const struct tw_slot *slot);

/* Binds it anew, unless the loader is still at work on its object. */
void tw_slot_bind(const struct tw_slot *slot, uintptr_t definition);

#endif
