/* place.h: what is known about one address: its function, and those that it was inlined into. */
#ifndef TW_SYMBOLS_PLACE_H
#define TW_SYMBOLS_PLACE_H

#include "base/json.h"
#include "symbols/protocol.h"

struct tw_place_frame {
    char *function, *file; /* NULL if unknown */
    uint32_t line;
    uint32_t marks; /* enum tw_mark bits (origin.h) */
};

struct tw_place {
    unsigned references;
    uint64_t identity; /* see protocol.h */
    unsigned exports;  /* enum tw_export bits */
    size_t depth;
    struct tw_place_frame *frames; /* innermost first */
};

/* An empty place with one reference, or NULL. Counting is for one thread. */
struct tw_place *tw_place_create(void);
struct tw_place *tw_place_hold(struct tw_place *place);
void tw_place_release(struct tw_place *place); /* takes NULL */

/* Adds the next frame outwards, with cleaned and bounded copies of the names. In a full place it
 * replaces the last. Without memory it is left out. */
void tw_place_add(struct tw_place *place, const char *function, const char *file, uint32_t line,
                  uint32_t marks);

size_t tw_place_size(const struct tw_place *place); /* bytes of memory, roughly */

json_object *tw_place_to_json(const struct tw_place *place);
struct tw_place *tw_place_from_json(const json_object *json);

#endif
