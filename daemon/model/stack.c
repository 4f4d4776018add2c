#include "model/stack.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

/* What a stack's `frames` lie in. */
struct block {
    atomic_size_t owners;
    struct tw_frame frames[];
};

static struct block *block_of(const struct tw_stack *stack)
{
    return stack->frames ? (void *)((char *)stack->frames - offsetof(struct block, frames)) : NULL;
}

/* Neighbouring frames are mostly of one file and one object, and then share the text. */
static char *copy_text(const char *text, char *before)
{
    return text && before && strcmp(text, before) == 0 ? before : tw_text_clean(text, SIZE_MAX);
}

static struct tw_frame frame_before(const struct tw_stack *stack, size_t index)
{
    return index > 0 ? stack->frames[index - 1] : (struct tw_frame){0};
}

int tw_stack_push(struct tw_stack *stack, const struct tw_frame *frame)
{
    struct block *block = tw_allocated(
        realloc(block_of(stack), sizeof *block + (stack->depth + 1) * sizeof *block->frames));
    if (!block)
        return -1;
    atomic_init(&block->owners, 1);
    stack->frames = block->frames;
    struct tw_frame before = frame_before(stack, stack->depth);
    struct tw_frame *added = &stack->frames[stack->depth++];
    *added = *frame;
    added->function = tw_text_clean(frame->function, SIZE_MAX);
    added->file = copy_text(frame->file, before.file);
    added->object = copy_text(frame->object, before.object);
    return 0;
}

struct tw_stack tw_stack_share(const struct tw_stack *stack)
{
    if (stack->frames)
        block_of(stack)->owners++;
    return *stack;
}

void tw_stack_clear(struct tw_stack *stack)
{
    struct block *block = block_of(stack);
    if (block && --block->owners == 0) {
        for (size_t i = stack->depth; i-- > 0;) {
            struct tw_frame *frame = &stack->frames[i], before = frame_before(stack, i);
            free(frame->function);
            free(frame->file == before.file ? NULL : frame->file);
            free(frame->object == before.object ? NULL : frame->object);
        }
        free(block);
    }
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
