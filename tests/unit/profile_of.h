/* Gives a made-up document the `profile` that a daemon would have written for its sites. */
#ifndef TW_TESTS_PROFILE_OF_H
#define TW_TESTS_PROFILE_OF_H

#include "document/profile.h"
#include "document/stack_json.h"

static void add_sites(struct tw_profile *profile, const json_object *sites)
{
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        const json_object *site = tw_json_at(sites, i);
        struct tw_stack stack = tw_stack_from_json(tw_json_get(site, "stack"));
        tw_profile_add(profile, tw_json_text(site, "call"), tw_json_int(site, "calls"),
                       tw_json_double(site, "seconds"), &stack);
        tw_stack_clear(&stack);
    }
}

static json_object *profile_of(const json_object *document)
{
    struct tw_profile *profile = tw_profile_create();
    add_sites(profile, tw_json_get(document, "sites"));
    add_sites(profile, tw_json_get(document, "call_paths"));
    json_object *json =
        tw_profile_to_json(profile, tw_json_double(document, "rank_seconds"), SIZE_MAX);
    tw_profile_destroy(profile);
    return json;
}

#endif
