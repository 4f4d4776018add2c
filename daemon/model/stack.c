#include "model/stack.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

static char *copy(const char *text, bool *failed)
{
    char *result = text ? tw_allocated(strdup(text)) : NULL;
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
    struct tw_frame *frames =
        tw_allocated(reallocarray(stack->frames, stack->depth + 1, sizeof *frames));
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

/* Leaves out whatever may differ between processes and nodes. */
static uint64_t hash_frame(uint64_t hash, const struct tw_frame *frame)
{
    bool has_line = frame->file && frame->line;
    const char *place = has_line ? frame->file : frame->object;
    hash = tw_hash_string(hash, frame->function);
    hash = tw_hash_string(hash, place ? tw_text_basename(place) : NULL);
    /* Code outside any file lies at another address in every process. */
    return tw_hash_number(hash, has_line ? frame->line : place ? frame->offset : 0);
}

static bool is_same_place(const struct tw_frame *a, const struct tw_frame *b)
{
    return a->line == b->line && hash_frame(TW_HASH_START, a) == hash_frame(TW_HASH_START, b);
}

size_t tw_stack_frame_to_fix(const struct tw_stack *leak, size_t frame, const struct tw_stack *tidy)
{
    size_t own = tw_stack_lead(leak), other = tw_stack_lead(tidy);
    while (own < leak->depth && other < tidy->depth &&
           is_same_place(&leak->frames[own], &tidy->frames[other]))
        own++, other++;
    while (own < leak->depth && !leak->frames[own].user)
        own++;
    return own < leak->depth && own > frame ? own : frame;
}

void tw_stack_site_id(const struct tw_stack *stack, const char *call, char id[TW_ID_SIZE])
{
    uint64_t hash = tw_hash_string(TW_HASH_START, call);
    for (size_t i = 0; i < stack->depth; i++)
        hash = hash_frame(hash, &stack->frames[i]);
    tw_hash_to_id(hash, id);
}
