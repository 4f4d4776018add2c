#include "cli/trace/line.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/trace/words.h"
#include "document/stack_json.h"

static json_object *hex(uint64_t value)
{
    char text[24];
    snprintf(text, sizeof text, "0x%" PRIx64, value);
    return tw_json_new_string(text);
}

static json_object *string_to_json(const struct tw_traced_argument *argument)
{
    char *bytes = calloc(argument->count + 1, 1);
    for (size_t i = 0; bytes && i < argument->count; i++)
        bytes[i] = (char)argument->numbers[i];
    json_object *json = tw_json_new_clean(bytes, argument->count);
    free(bytes);
    return json;
}

static json_object *number_to_json(const struct tw_trace_line *line, int index, int64_t value)
{
    const char *constant = tw_traced_constant(line->call, index, line->header->abi, value);
    return constant ? tw_json_new_string(constant) : tw_json_new_int(value);
}

/* Also notes a type's handle in `handles`. */
static json_object *element_to_json(const struct tw_trace_line *line, int index, size_t element,
                                    json_object *handles)
{
    struct tw_formatted buffer;
    const struct tw_traced_argument *argument = &line->call->arguments[index];
    if (!argument->types)
        return number_to_json(line, index, argument->numbers[element]);
    const struct tw_traced_type *type = &argument->types[element];
    const char *name = tw_traced_type_name(type, &buffer);
    if (type->kind != TW_TRACED_PREDEFINED)
        tw_json_set(handles, name, hex(type->handle));
    return tw_json_new_string(name);
}

static json_object *argument_to_json(const struct tw_trace_line *line, int index, char letter,
                                     json_object *handles)
{
    const struct tw_traced_argument *argument = &line->call->arguments[index];
    if (letter == 'f')
        return hex(argument->value);
    if (tw_trace_is_scalar(letter) && letter != 't')
        return number_to_json(line, index, argument->value);
    if (!argument->recorded)
        return NULL;
    if (letter == 's' || letter == 'r')
        return string_to_json(argument);
    if (strchr("tpoud", letter))
        return element_to_json(line, index, 0, handles);
    json_object *list = tw_json_array();
    for (size_t i = 0; i < argument->count; i++)
        tw_json_append(list, element_to_json(line, index, i, handles));
    return list;
}

static void add_place(json_object *json, const struct tw_trace_line *line)
{
    const struct tw_stack none = {0}, *stack = line->site ? &line->site->stack : &none;
    tw_json_set_string(json, "site_id", line->site ? line->site->id : NULL);
    tw_json_set(json, "frame",
                stack->depth ? tw_frame_to_json(&stack->frames[tw_stack_lead(stack)]) : NULL);
    if (line->details)
        tw_json_set(json, "stack", tw_stack_to_json(stack));
}

void tw_trace_jsonl_write(FILE *out, const struct tw_trace_line *line)
{
    const struct tw_traced_call *call = line->call;
    const char *signature = tw_traced_call_signature(call);
    int rank = line->header->rank;
    json_object *json = tw_json_object();
    tw_json_set_int(json, "sequence", (int64_t)call->sequence);
    tw_json_set_string(json, "call", tw_traced_call_name(call));
    json_object *arguments = tw_json_set(json, "arguments", tw_json_object());
    json_object *handles = tw_json_set(json, "handles", tw_json_object());
    for (int i = 0; signature[i]; i++)
        tw_json_set(arguments, tw_traced_parameter(call, i),
                    argument_to_json(line, i, signature[i], handles));
    tw_json_set(json, "result",
                call->outcome == TW_TRACED_RETURNED ? tw_json_new_int(call->result) : NULL);
    tw_json_set(json, "rank", rank >= 0 ? tw_json_new_int(rank) : NULL);
    tw_json_set_int(json, "thread", call->thread);
    tw_json_set_int(json, "time_ns", (int64_t)(line->header->started_ns + call->nanoseconds));
    add_place(json, line);
    const char *text = tw_json_dump(json);
    if (text)
        fprintf(out, "%s\n", text);
    json_object_put(json);
}
