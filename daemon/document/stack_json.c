#include "document/stack_json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/json_deferred.h"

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

struct deferred_stack {
    struct tw_json_source source;
    struct tw_stack stack;
};

static json_object *build_frames(const struct tw_json_source *source, size_t most)
{
    const struct tw_stack *stack = &((const struct deferred_stack *)source)->stack;
    return tw_stack_to_json(&(struct tw_stack){stack->frames, MIN(stack->depth, most)});
}

static void destroy_deferred(void *source)
{
    tw_stack_clear(&((struct deferred_stack *)source)->stack);
    free(source);
}

json_object *tw_stack_to_deferred_json(const struct tw_stack *stack)
{
    struct deferred_stack *deferred = tw_allocated(malloc(sizeof *deferred));
    if (!deferred)
        return NULL;
    *deferred = (struct deferred_stack){{build_frames, destroy_deferred}, tw_stack_share(stack)};
    return tw_json_defer(&deferred->source);
}

size_t tw_frame_index(const json_object *frames, json_object *frame, size_t least)
{
    for (size_t i = least; i < tw_json_length(frames); i++)
        if (json_object_equal(tw_json_at(frames, i), frame))
            return i;
    return least;
}

struct tw_stack tw_stack_from_json(const json_object *list)
{
    json_object *frames = tw_json_open(list);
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
    json_object_put(frames);
    return stack;
}
