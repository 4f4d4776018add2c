#include "base/json_deferred.h"

#include <errno.h>
#include <string.h>

static int write_items(json_object *list, struct printbuf *out, int level, int flags)
{
    (void)level;
    int earlier = errno; /* by which tw_json_format learns of a failure before this list */
    json_object *items = tw_json_open(list);
    const char *text = items ? tw_json_format(items, flags) : NULL;
    int result = text ? printbuf_memappend(out, text, (int)strlen(text)) : -1;
    json_object_put(items);
    errno = result < 0 ? ENOMEM : earlier;
    return result;
}

static void destroy_source(json_object *list, void *source)
{
    (void)list;
    ((struct tw_json_source *)source)->destroy(source);
}

json_object *tw_json_defer(struct tw_json_source *source)
{
    json_object *list = tw_json_array();
    if (list)
        json_object_set_serializer(list, write_items, source, destroy_source);
    else
        source->destroy(source);
    return list;
}

const struct tw_json_source *tw_json_source_of(const json_object *value)
{
    return json_object_is_type(value, json_type_array)
               ? json_object_get_userdata((json_object *)value)
               : NULL;
}

json_object *tw_json_open_first(const json_object *value, size_t count)
{
    const struct tw_json_source *source = tw_json_source_of(value);
    return source ? source->build(source, count) : json_object_get((json_object *)value);
}

json_object *tw_json_open(const json_object *value)
{
    return tw_json_open_first(value, SIZE_MAX);
}

bool tw_json_expand(const json_object *value)
{
    if (!tw_json_source_of(value))
        return false;
    json_object *list = (json_object *)value, *items = tw_json_open(value);
    json_object_set_serializer(list, NULL, NULL, NULL);
    for (size_t i = 0; i < tw_json_length(items); i++)
        tw_json_append(list, json_object_get(tw_json_at(items, i)));
    json_object_put(items);
    return true;
}
