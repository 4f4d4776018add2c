#include "model/resource.h"

#include <string.h>

const char *const tw_level_names[] = {"ok", "warning", "critical", NULL};

const char *tw_resource_name(int resource)
{
    return resource == TW_RESOURCE_MEMORY ? "memory" : tw_kinds[resource].plural;
}

int tw_resource_named(const char *name)
{
    for (int resource = 0; name && resource < TW_RESOURCE_COUNT; resource++)
        if (strcmp(name, tw_resource_name(resource)) == 0)
            return resource;
    return -1;
}

struct tw_formatted tw_resource_amount(int resource, int64_t amount)
{
    return resource == TW_RESOURCE_MEMORY ? tw_format_bytes(amount) : tw_format_count(amount);
}

bool tw_kind_uses(enum tw_kind kind, int resource)
{
    return resource == TW_RESOURCE_MEMORY || tw_kind_counts_toward(kind, resource);
}
