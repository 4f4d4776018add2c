#include "shim/request/link.h"

#include "shim/common/environment.h"
#include "shim/loader/scope.h"
#include "shim/request/make.h"
#include "shim/request/use.h"

static void find_library(void *unused)
{
    static const struct tw_request_stamp own = {TW_REQUEST_STAMP};
    (void)unused;
    for (const struct link_map *object = tw_loader_first(); object && !tw_loader_for_requests;
         object = object->l_next) {
        struct tw_request_link *link = (void *)tw_object_symbol(object, TW_REQUEST_LINK_NAME);
        if (!link || memcmp(&link->stamp, &own, sizeof own) != 0 || !tw_scope_is_global(object))
            continue;
        link->make = tw_request_make;
        link->use_one = tw_request_use_one;
        link->use_many = tw_request_use_many;
        link->made = tw_request_made;
        link->changed = tw_request_changed;
        link->used = tw_request_used;
        tw_loader_for_requests = object;
    }
}

bool tw_request_link_open(void)
{
    if (tw_kinds_asked_for(tw_getenv(TW_ENV_WATCH), NULL) & TW_KIND_BIT(TW_KIND_REQUEST))
        tw_loader_visit(find_library, NULL);
    return tw_loader_for_requests != NULL;
}
