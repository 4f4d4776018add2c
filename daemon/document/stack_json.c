#include "document/stack_json.h"

#include <inttypes.h>
#include <stdlib.h>

json_object *tw_frame_to_json(const struct tw_frame *frame)
{
    char offset[24];
    snprintf(offset, sizeof offset, "0x%" PRIx64, frame->offset);
    json_object *json = tw_json_object();
    tw_json_set_string(json, "function", frame->function);
    tw_json_set_string(json, "file", frame->file);
    tw_json_set(json, "line", frame->line ? tw_json_new_int(frame->line) : NULL);
    tw_json_set_string(json, "object", frame->object);
    tw_json_set_string(json, "offset", frame->object ? offset : NULL);
    tw_json_set_bool(json, "user", frame->user);
    return json;
}

json_object *tw_stack_to_json(const struct tw_stack *stack)
{
    json_object *frames = tw_json_array();
    for (size_t i = 0; i < stack->depth; i++)
        tw_json_append(frames, tw_frame_to_json(&stack->frames[i]));
    return frames;
}

size_t tw_frame_index(const json_object *frames, json_object *frame, size_t least)
{
    for (size_t i = least; i < tw_json_length(frames); i++)
        if (json_object_equal(tw_json_at(frames, i), frame))
            return i;
    return least;
}

struct tw_stack tw_stack_from_json(const json_object *frames)
{
    struct tw_stack stack = {0};
    for (size_t i = 0; i < tw_json_length(frames); i++) {
        const json_object *frame = tw_json_at(frames, i);
        tw_stack_push(
            &stack, &(struct tw_frame){.function = (char *)tw_json_string(frame, "function"),
                                       .file = (char *)tw_json_string(frame, "file"),
                                       .object = (char *)tw_json_string(frame, "object"),
                                       .offset = strtoull(tw_json_text(frame, "offset"), NULL, 16),
                                       .line = (uint32_t)tw_json_int(frame, "line"),
                                       .user = tw_json_bool(frame, "user")});
    }
    return stack;
}
