/* stack_json.h: a stack in the job document's form, and back. */
#ifndef TW_DOCUMENT_STACK_JSON_H
#define TW_DOCUMENT_STACK_JSON_H

#include "base/json.h"
#include "model/stack.h"

json_object *tw_frame_to_json(const struct tw_frame *frame);
json_object *tw_stack_to_json(const struct tw_stack *stack);

/* As a deferred list, which shares the stack. */
json_object *tw_stack_to_deferred_json(const struct tw_stack *stack);

/* Where `frame` first stands among `frames`, from index `least` on; else `least`. */
size_t tw_frame_index(const json_object *frames, json_object *frame, size_t least);

/* The caller clears the result. */
struct tw_stack tw_stack_from_json(const json_object *list);

#endif
