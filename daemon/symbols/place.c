#include "symbols/place.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

struct tw_place *tw_place_create(void)
{
    struct tw_place *place = calloc(1, sizeof *place);
    return place ? tw_place_hold(place) : NULL;
}

struct tw_place *tw_place_hold(struct tw_place *place)
{
    place->references++;
    return place;
}

static void drop_last(struct tw_place *place)
{
    place->depth--;
    free(place->frames[place->depth].function);
    free(place->frames[place->depth].file);
}

void tw_place_release(struct tw_place *place)
{
    if (!place || --place->references)
        return;
    while (place->depth)
        drop_last(place);
    free(place->frames);
    free(place);
}

/* The end of a path says more than its start. */
static const char *tail(const char *text, size_t limit)
{
    size_t length = text ? strlen(text) : 0;
    return length > limit ? text + length - limit : text;
}

void tw_place_add(struct tw_place *place, const char *function, const char *file, uint32_t line,
                  uint32_t marks)
{
    if (place->depth == TW_SYMBOLS_MAX_INLINED)
        drop_last(place);
    struct tw_place_frame *frames = reallocarray(place->frames, place->depth + 1, sizeof *frames);
    if (!frames)
        return;
    place->frames = frames;
    frames[place->depth++] = (struct tw_place_frame){
        .function = tw_text_clean(function, TW_SYMBOLS_MAX_FUNCTION),
        .file = tw_text_clean(tail(file, TW_SYMBOLS_MAX_FILE), TW_SYMBOLS_MAX_FILE),
        .line = line,
        .marks = marks};
}

size_t tw_place_size(const struct tw_place *place)
{
    size_t size = sizeof *place;
    for (size_t i = 0; i < place->depth; i++) {
        const struct tw_place_frame *frame = &place->frames[i];
        size += sizeof *frame + (frame->function ? strlen(frame->function) : 0) +
                (frame->file ? strlen(frame->file) : 0);
    }
    return size;
}

json_object *tw_place_to_json(const struct tw_place *place)
{
    json_object *json = tw_json_object();
    tw_json_set_int(json, "identity", (int64_t)place->identity);
    tw_json_set_int(json, "exports", place->exports);
    json_object *frames = tw_json_set(json, "frames", tw_json_array());
    for (size_t i = 0; i < place->depth; i++) {
        json_object *frame = tw_json_append(frames, tw_json_object());
        tw_json_set_string(frame, "function", place->frames[i].function);
        tw_json_set_string(frame, "file", place->frames[i].file);
        tw_json_set_int(frame, "line", place->frames[i].line);
        tw_json_set_int(frame, "marks", place->frames[i].marks);
    }
    return json;
}

struct tw_place *tw_place_from_json(const json_object *json)
{
    struct tw_place *place = tw_place_create();
    if (!place)
        return NULL;
    place->identity = tw_json_int(json, "identity");
    place->exports = tw_json_int(json, "exports");
    const json_object *frames = tw_json_get(json, "frames");
    for (size_t i = 0; i < tw_json_length(frames); i++) {
        const json_object *frame = tw_json_at(frames, i);
        tw_place_add(place, tw_json_string(frame, "function"), tw_json_string(frame, "file"),
                     tw_json_int(frame, "line"), tw_json_int(frame, "marks"));
    }
    return place;
}
