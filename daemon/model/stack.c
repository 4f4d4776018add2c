#include "model/stack.h"

#include <stdlib.h>

#include "base/text.h"

static char *copy(const char *text, bool *failed)
{
    char *result = text ? strdup(text) : NULL;
    *failed |= text && !result;
    return result;
}

static void free_frame(struct tw_frame *frame)
{
    free(frame->function);
    free(frame->file);
    free(frame->object);
}

int tw_stack_push(struct tw_stack *stack, const struct tw_frame *frame)
{
    struct tw_frame *frames = reallocarray(stack->frames, stack->depth + 1, sizeof *frames);
    if (!frames)
        return -1;
    stack->frames = frames;
    bool failed = false;
    struct tw_frame *added = &frames[stack->depth];
    *added = *frame;
    added->function = copy(frame->function, &failed);
    added->file = copy(frame->file, &failed);
    added->object = copy(frame->object, &failed);
    if (failed) {
        free_frame(added);
        return -1;
    }
    stack->depth++;
    return 0;
}

void tw_stack_clear(struct tw_stack *stack)
{
    for (size_t i = 0; i < stack->depth; i++)
        free_frame(&stack->frames[i]);
    free(stack->frames);
    *stack = (struct tw_stack){0};
}

size_t tw_stack_lead(const struct tw_stack *stack)
{
    for (size_t i = 0; i < stack->depth; i++)
        if (stack->frames[i].user)
            return i;
    return 0;
}

void tw_stack_site_id(const struct tw_stack *stack, const char *call, char id[TW_ID_SIZE])
{
    uint64_t hash = tw_hash_string(TW_HASH_START, call);
    for (size_t i = 0; i < stack->depth; i++) {
        const struct tw_frame *frame = &stack->frames[i];
        bool has_line = frame->file && frame->line;
        const char *place = has_line ? frame->file : frame->object;
        hash = tw_hash_string(hash, frame->function);
        hash = tw_hash_string(hash, place ? tw_text_basename(place) : NULL);
        /* Code outside any file lies at another address in every process. */
        hash = tw_hash_number(hash, has_line ? frame->line : place ? frame->offset : 0);
    }
    tw_hash_to_id(hash, id);
}
