/* Gives a made-up document the `profile` that a daemon would have written for its sites. */
#ifndef TW_TESTS_PROFILE_OF_H
#define TW_TESTS_PROFILE_OF_H

#include "document/profile.h"

static json_object *profile_of(const json_object *document)
{
    return tw_profile_of_block(document, tw_json_double(document, "rank_seconds"));
}

#endif
