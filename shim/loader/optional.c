#include "shim/loader/optional.h"

#include <string.h>

#include "shim/common/calls.h"
#include "shim/host/reader.h"
#include "shim/loader/bypass.h"
#include "shim/loader/mpi_objects.h"

/* The optional names that make no handle. */
static const char session_finalize[] = "PMPI_Session_finalize";
#define USE(name) "P" #name,
static const char *const request_uses[] = {TW_REQUEST_USES(USE, USE)};

/* Only inside a visit. */
static uintptr_t followed;
static const struct link_map *followed_for_requests;
static uint32_t stuck_kinds; /* some of their names could not be shown, or bound */

struct request {
    uintptr_t library;
    uint32_t missed_kinds;
};

/* With and without its first letter. */
static void show_name(const struct link_map *library, const char *profiled_name, uint32_t kinds)
{
    bool is_for_requests = kinds == TW_KIND_BIT(TW_KIND_REQUEST);
    const struct link_map *owner = is_for_requests ? tw_loader_for_requests : tw_loader_self();
    for (const char *name = profiled_name; owner && name <= profiled_name + 1; name++)
        if (!tw_object_show_symbol(owner, name, library && tw_object_symbol(library, name)))
            stuck_kinds |= kinds;
}

static void show_names(const struct link_map *library)
{
    /* The uses come first, so that no request is seen to be made whose wait would be missed. */
    for (size_t i = 0; i < sizeof request_uses / sizeof *request_uses; i++)
        show_name(library, request_uses[i], TW_KIND_BIT(TW_KIND_REQUEST));
    for (int call = 0; call < TW_CALL_COUNT; call++)
        if (tw_calls[call].is_optional && (call < TW_CALL_IDUP_REQUEST || call > TW_CALL_UNPLACED))
            show_name(library, tw_calls[call].profiled_name, TW_KIND_BIT(tw_calls[call].kind));
    show_name(library, session_finalize, 0);
}

bool tw_optional_name_is_of_requests(const char *name)
{
    return followed && followed_for_requests && tw_object_symbol(followed_for_requests, name);
}

/* Only where the shim will pass the call on to that very definition. Returns the kinds concerned.
 */
static uint32_t bind_to_shim(const struct link_map *object)
{
    uint32_t kinds = 0;
    for (struct tw_slot slot = {0}; tw_object_next_mpi_slot(object, &slot);) {
        const struct link_map *owner = tw_loader_wrapping(slot.name);
        uintptr_t wrapper = tw_object_symbol(owner, slot.name);
        if (!wrapper || tw_word_at(slot.address) != tw_scope_find(object, slot.name).address)
            continue;
        const char *name = slot.name + (slot.name[0] == 'P');
        int call = tw_call_find(name);
        uint32_t kind = owner == tw_loader_for_requests           ? TW_KIND_BIT(TW_KIND_REQUEST)
                        : call >= 0 && tw_calls[call].is_optional ? TW_KIND_BIT(tw_calls[call].kind)
                                                                  : 0;
        if (!kind && strcmp(name, session_finalize + 1) != 0)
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
    if (followed != request->library || followed_for_requests != tw_loader_for_requests) {
        followed = request->library;
        followed_for_requests = NULL;
        stuck_kinds = 0;
        show_names(library);
        for (const struct link_map *object = tw_loader_first(); library && object;
             object = object->l_next)
            if (tw_bypass_is_watched_caller(object))
                request->missed_kinds |= bind_to_shim(object);
        followed_for_requests = tw_loader_for_requests;
    }
    request->missed_kinds |= stuck_kinds;
}

uint32_t tw_optional_names_follow(uintptr_t library)
{
    struct request request = {.library = library};
    tw_loader_visit(follow, &request);
    return request.missed_kinds;
}
