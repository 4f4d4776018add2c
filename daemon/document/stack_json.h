/* stack_json.h: a stack in the job document's form, and back. */
#ifndef TW_DOCUMENT_STACK_JSON_H
#define TW_DOCUMENT_STACK_JSON_H

#include "base/json.h"
#include "model/stack.h"

json_object *tw_frame_to_json(const struct tw_frame *frame);
json_object *tw_stack_to_json(const struct tw_stack *stack);

/* The caller clears the result. */
struct tw_stack tw_stack_from_json(const json_object *frames);

#endif
