#include "model/stack.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/text.h"

int tw_stack_push(struct tw_stack *stack, const struct tw_frame *frame)
{
    struct tw_frame *frames =
        tw_allocated(reallocarray(stack->frames, stack->depth + 1, sizeof *frames));
    if (!frames)
        return -1;
    stack->frames = frames;
    struct tw_frame *added = &frames[stack->depth++];
    *added = *frame;
    added->function = tw_text_clean(frame->function, SIZE_MAX);
    added->file = tw_text_clean(frame->file, SIZE_MAX);
    added->object = tw_text_clean(frame->object, SIZE_MAX);
    return 0;
}

void tw_stack_clear(struct tw_stack *stack)
{
    for (size_t i = 0; i < stack->depth; i++) {
        free(stack->frames[i].function);
        free(stack->frames[i].file);
        free(stack->frames[i].object);
    }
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
    /* A library frees some handles of its own at any call, which says nothing of the others. */
    if (own > 0 && other > 0)
        own = other = 0;
    while (own < leak->depth && other < tidy->depth &&
           is_same_place(&leak->frames[own], &tidy->frames[other]))
        own++, other++;
    while (own < leak->depth && !leak->frames[own].user)
        own++;
    return own < leak->depth && own > frame ? own : frame;
}

const char *tw_frame_name(const struct tw_frame *frame, char buffer[TW_FRAME_NAME_SIZE])
{
    if (frame->function)
        return frame->function;
    const char *object = frame->object ? tw_text_basename(frame->object) : NULL;
    if (!object || snprintf(buffer, TW_FRAME_NAME_SIZE, "%s+0x%" PRIx64, object, frame->offset) >=
                       TW_FRAME_NAME_SIZE)
        return "(unknown)";
    return buffer;
}

void tw_stack_site_id(const struct tw_stack *stack, const char *call, char id[TW_ID_SIZE])
{
    uint64_t hash = tw_hash_string(TW_HASH_START, call);
    for (size_t i = 0; i < stack->depth; i++)
        hash = hash_frame(hash, &stack->frames[i]);
    tw_hash_to_id(hash, id);
}
