#include "symbols/request.h"

#include <string.h>

/* What one frame's verdict may depend on in the others. */
struct context {
    uint32_t marks;
    const char *program;
};

static size_t depth_of(const struct tw_request_frame *frame)
{
    return frame->place && frame->place->depth ? frame->place->depth : 1;
}

static const struct tw_place_frame *source_of(const struct tw_request_frame *frame, size_t level)
{
    static const struct tw_place_frame unknown = {0};
    return frame->place && frame->place->depth ? &frame->place->frames[level] : &unknown;
}

/* A program may hold a tool or a binding, but never is one. */
static bool exports(const struct tw_request_frame *frame, unsigned what)
{
    return frame->place && frame->place->exports & what &&
           !(frame->object->module.flags & TW_MODULE_MAIN);
}

static bool is_mpi(const struct tw_request_frame *frame)
{
    return frame->object &&
           (frame->object->origin == TW_ORIGIN_MPI || frame->object->origin == TW_ORIGIN_MPI4PY ||
            exports(frame, TW_EXPORTS_PMPI));
}

static bool is_wrapper(const struct tw_request_frame *frame, const struct tw_place_frame *source)
{
    if (source->marks & TW_MARK_WRAPPER)
        return true;
    /* A tool wraps other routines too, and a wrapper that ends in a jump leaves only its helper. */
    return exports(frame, TW_EXPORTS_MPI) &&
           (!source->function || strstr(source->function, "MPI_"));
}

static bool is_user(const struct tw_request_frame *frame, const struct tw_place_frame *source,
                    const struct context *context)
{
    if (!frame->object ||
        (!(source->marks & TW_MARK_MAIN) && tw_origin_marks_library(source->marks, context->marks)))
        return false;
    switch (frame->object->origin) {
    case TW_ORIGIN_USER:
        return true;
    case TW_ORIGIN_VERSIONED:
        return source->file || (context->program && tw_origin_installed_together(
                                                        context->program, frame->object->path));
    case TW_ORIGIN_INSTALLED:
        return context->program &&
               tw_origin_installed_together(context->program, frame->object->path);
    default:
        return false;
    }
}

static struct context survey(const struct tw_request_frame *frames, size_t count)
{
    struct context context = {0};
    for (size_t i = 0; i < count; i++) {
        const struct tw_object *object = frames[i].object;
        if (object && object->module.flags & TW_MODULE_MAIN && object->origin == TW_ORIGIN_USER)
            context.program = object->path;
        for (size_t level = 0; level < depth_of(&frames[i]); level++)
            context.marks |= source_of(&frames[i], level)->marks;
    }
    return context;
}

/* In a run of frames from one object, whatever a wrapper calls is the wrapper's helper. Returns
 * how many frames, inlined ones included, lie inside the outermost wrapper, with that one. */
static size_t count_wrapped(const struct tw_request_frame *run, size_t length)
{
    size_t seen = 0, wrapped = 0;
    for (size_t i = 0; i < length; i++)
        for (size_t level = 0; level < depth_of(&run[i]); level++) {
            seen++;
            if (is_wrapper(&run[i], source_of(&run[i], level)))
                wrapped = seen;
        }
    return wrapped;
}

/* Returns whether it came to the main program. */
static bool add_run(const struct tw_request_frame *run, size_t length,
                    const struct context *context, struct tw_stack *stack)
{
    size_t seen = 0, wrapped = count_wrapped(run, length);
    for (const struct tw_request_frame *frame = run; frame < run + length; frame++)
        for (size_t level = 0; level < depth_of(frame); level++) {
            const struct tw_place_frame *source = source_of(frame, level);
            if (++seen <= wrapped || source->marks & TW_MARK_GLUE)
                continue;
            tw_stack_push(stack, &(struct tw_frame){
                                     .function = source->function,
                                     .file = source->file,
                                     .line = source->line,
                                     .object = frame->object ? frame->object->shown_path : NULL,
                                     .offset = frame->offset,
                                     .user = is_user(frame, source, context)});
            if (source->marks & TW_MARK_MAIN)
                return true;
        }
    return false;
}

void tw_compose(const struct tw_request_frame *frames, size_t count, struct tw_stack *stack)
{
    struct context context = survey(frames, count);
    for (size_t start = 0, end; start < count; start = end) {
        for (end = start + 1; end < count && frames[end].object == frames[start].object;)
            end++;
        if (!is_mpi(&frames[start]) && add_run(frames + start, end - start, &context, stack))
            return;
    }
}
