#include "shim/loader/optional.h"

#include <string.h>

#include "shim/common/calls.h"
#include "shim/host/reader.h"
#include "shim/loader/bypass.h"
#include "shim/loader/mpi_objects.h"

/* The one optional name that makes no handle. */
static const char session_finalize[] = "PMPI_Session_finalize";

/* Only inside a visit. */
static uintptr_t followed;
static uint32_t stuck_kinds; /* some of their names could not be shown, or bound */

struct request {
    uintptr_t library;
    uint32_t missed_kinds;
};

/* With and without its first letter. */
static bool show_name(const struct link_map *library, const char *profiled_name)
{
    bool is_done = true;
    for (const char *name = profiled_name; name <= profiled_name + 1; name++)
        is_done &= tw_object_show_symbol(tw_loader_self(), name,
                                         library && tw_object_symbol(library, name));
    return is_done;
}

static void show_names(const struct link_map *library)
{
    for (const struct tw_call_info *row = tw_calls; row < tw_calls + TW_CALL_COUNT; row++)
        if (row->is_optional && !show_name(library, row->profiled_name))
            stuck_kinds |= TW_KIND_BIT(row->kind);
    show_name(library, session_finalize);
}

/* Only where the shim will pass the call on to that very definition. Returns the kinds concerned.
 */
static uint32_t bind_to_shim(const struct link_map *object)
{
    uint32_t kinds = 0;
    for (struct tw_slot slot = {0}; tw_object_next_mpi_slot(object, &slot);) {
        const char *name = slot.name + (slot.name[0] == 'P');
        int call = tw_call_find(name);
        if (call < 0 ? strcmp(name, session_finalize + 1) != 0 : !tw_calls[call].is_optional)
            continue;
        uintptr_t wrapper = tw_object_symbol(tw_loader_self(), slot.name);
        uint32_t kind = call < 0 ? 0 : TW_KIND_BIT(tw_calls[call].kind);
        if (!wrapper || tw_word_at(slot.address) != tw_scope_find(object, slot.name).address)
            continue;
        tw_slot_bind(&slot, wrapper);
        kinds |= kind;
        stuck_kinds |= tw_word_at(slot.address) == wrapper ? 0 : kind;
    }
    return kinds;
}

static void follow(void *data)
{
    struct request *request = data;
    const struct link_map *library = request->library ? tw_object_at(request->library) : NULL;
    if (followed != request->library) {
        followed = request->library;
        stuck_kinds = 0;
        show_names(library);
        for (const struct link_map *object = tw_loader_first(); library && object;
             object = object->l_next)
            if (tw_bypass_is_watched_caller(object))
                request->missed_kinds |= bind_to_shim(object);
    }
    request->missed_kinds |= stuck_kinds;
}

uint32_t tw_optional_names_follow(uintptr_t library)
{
    struct request request = {.library = library};
    tw_loader_visit(follow, &request);
    return request.missed_kinds;
}
