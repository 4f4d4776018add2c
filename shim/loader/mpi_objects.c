#include "shim/loader/mpi_objects.h"

#include <string.h>

uintptr_t tw_mpi_library_of(const struct link_map *object)
{
    /* Tools and stubs define neither of these. MPI-2 has only the second. */
    uintptr_t library = object ? tw_object_symbol(object, "PMPI_Get_library_version") : 0;
    return library || !object ? library : tw_object_symbol(object, "PMPI_Comm_rank");
}

static uintptr_t library_seen_from(const struct link_map *caller)
{
    const struct link_map *object = tw_scope_find(caller, "PMPI_Get_library_version").object;
    return tw_mpi_library_of(object ? object : tw_scope_find(caller, "PMPI_Comm_rank").object);
}

static void find_any_library(void *data)
{
    uintptr_t *library = data;
    *library = library_seen_from(NULL);
    for (const struct link_map *object = tw_loader_first(); object && !*library;
         object = object->l_next)
        *library = tw_mpi_library_of(object);
}

uintptr_t tw_mpi_any_library(void)
{
    uintptr_t library = 0;
    tw_loader_visit(find_any_library, &library);
    return library;
}

/* A tool has a way to pass calls on, and a stub has none. */
static bool is_tool(const struct link_map *object)
{
    return tw_object_imports(object, "PMPI_") || tw_object_imports(object, "dlsym") ||
           tw_object_imports(object, "dlvsym");
}

static uintptr_t library_behind(const struct link_map *object)
{
    uintptr_t library = tw_mpi_library_of(object);
    if (library || !object)
        return library;
    if (!tw_scope_is_global(object))
        return is_tool(object) ? library_seen_from(object) : 0;
    find_any_library(&library);
    /* Where it is all that the program has, it stands for an MPI that we do not know. */
    if (!library)
        return tw_scope_find(NULL, "MPI_Init").address;
    return is_tool(object) ? library : 0;
}

static struct tw_destination destination_of(struct tw_definition found)
{
    return (struct tw_destination){.routine = found.address,
                                   .library = library_behind(found.object),
                                   .is_direct = tw_mpi_library_of(found.object) != 0};
}

static struct tw_destination destination_from(const struct link_map *caller, const char *name)
{
    struct tw_destination found = destination_of(tw_scope_find(caller, name));
    /* A stub's earlier calls have been bound past the shim, so a lazy caller is being bound just
     * now, when a global library may have come. */
    if (found.routine && !found.library && caller && tw_object_is_lazy(caller)) {
        struct tw_destination global = destination_of(tw_scope_find(NULL, name));
        return global.routine ? global : found;
    }
    return found;
}

/* The first definitions of a name that lead to MPI and that do not, wherever they are. */
struct candidates {
    struct tw_destination mpi, stub;
};

static void consider(struct candidates *candidates, struct tw_destination next, uintptr_t watched)
{
    struct tw_destination *kept = next.library ? &candidates->mpi : &candidates->stub;
    if (!kept->routine || (next.library == watched && kept->library != watched))
        *kept = next;
}

static struct candidates find_definitions(const char *name, uintptr_t watched)
{
    struct candidates found = {0};
    for (const struct link_map *object = tw_loader_wrapping(name);
         object && (object = object->l_next);) {
        uintptr_t routine = tw_object_symbol(object, name);
        if (routine)
            consider(&found, destination_of((struct tw_definition){object, routine}), watched);
    }
    return found;
}

/* Binds the callers of stubs and of `unwatched` past the shim. Returns where the objects that may
 * have made this call would have sent it. */
static struct candidates rebind_callers(const struct tw_call_origin *origin, uintptr_t unwatched)
{
    struct candidates found = {0};
    for (const struct link_map *object = tw_loader_first(); object; object = object->l_next) {
        if (tw_loader_is_own(object) ||
            !(tw_object_imports(object, "MPI_") || tw_object_imports(object, "PMPI_") ||
              tw_object_symbol(object, "MPI_Init") || tw_object_symbol(object, origin->name)))
            continue;
        for (struct tw_slot slot = {0}; tw_object_next_mpi_slot(object, &slot);) {
            const struct link_map *self = tw_loader_wrapping(slot.name);
            if (!tw_object_symbol(self, slot.name) || tw_slot_bound_to(&slot) != self)
                continue;
            struct tw_destination bare = destination_from(object, slot.name);
            if (bare.routine && (!bare.library || bare.library == unwatched))
                tw_slot_bind(&slot, bare.routine);
            if (bare.routine && strcmp(slot.name, origin->name) == 0)
                consider(&found, bare, origin->watched);
        }
    }
    return found;
}

static struct tw_destination choose(struct candidates candidates, bool suits_mpi)
{
    return candidates.mpi.routine && (suits_mpi || !candidates.stub.routine) ? candidates.mpi
                                                                             : candidates.stub;
}

struct search {
    const struct tw_call_origin *origin;
    struct tw_destination found;
};

static void find_destination(void *data)
{
    struct search *search = data;
    const struct tw_call_origin *origin = search->origin;
    const struct link_map *caller = tw_object_at(origin->return_address);
    struct tw_destination found = destination_from(caller, origin->name);
    found.is_for_all = tw_scope_is_alike_for_all(origin->name);
    /* A caller whose own MPI lacks the name must not be given another's. */
    bool is_known = found.routine || library_seen_from(caller);
    struct candidates defined = find_definitions(origin->name, origin->watched);
    bool has_stub = defined.stub.routine || find_definitions("MPI_Init", 0).stub.routine;
    uintptr_t unwatched = origin->watched && found.library != origin->watched ? found.library : 0;
    if (!is_known || has_stub || unwatched) {
        struct tw_destination guess = choose(rebind_callers(origin, unwatched), origin->suits_mpi);
        if (!is_known)
            found = guess.routine ? guess : choose(defined, true);
    }
    found.is_guess = !is_known;
    search->found = found;
}

struct tw_destination tw_mpi_destination(const struct tw_call_origin *origin)
{
    struct search search = {.origin = origin};
    tw_loader_visit(find_destination, &search);
    return search.found;
}

struct question {
    uintptr_t library;
    const char *name; /* NULL to ask for the library itself */
    uintptr_t address;
};

static void ask_library(void *data)
{
    struct question *question = data;
    const struct link_map *object = tw_object_at(question->library);
    if (!object || tw_mpi_library_of(object) != question->library)
        return;
    question->address =
        question->name ? tw_object_symbol(object, question->name) : question->library;
}

void *tw_mpi_library_symbol(uintptr_t library, const char *name)
{
    struct question question = {.library = library, .name = name};
    tw_loader_visit(ask_library, &question);
    return (void *)question.address;
}

bool tw_mpi_library_is_loaded(uintptr_t library)
{
    return tw_mpi_library_symbol(library, NULL) != NULL;
}
