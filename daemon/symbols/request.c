#include "symbols/request.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static bool comes_from(const struct tw_request_frame *frame, enum tw_origin origin)
{
    return frame->object && frame->object->origin == origin;
}

static int add_script_frame(struct tw_request *request, const struct tw_raw_frame *raw)
{
    enum tw_origin origin = tw_origin_of_script(raw->file);
    if (origin == TW_ORIGIN_MPI4PY || origin == TW_ORIGIN_INTERPRETER)
        return 0;
    struct tw_frame frame = {.function = tw_text_clean(raw->function, TW_SYMBOLS_MAX_FUNCTION),
                             .file = tw_text_clean(raw->file, TW_SYMBOLS_MAX_FILE),
                             .line = raw->line,
                             .user = origin == TW_ORIGIN_USER};
    int result = tw_stack_push(&request->script, &frame);
    free(frame.function);
    free(frame.file);
    return result;
}

/* A program that pip installed has no frame outside site-packages but, at most, its launcher. The
 * package that was started is then the user's own. */
static void adopt_started_package(struct tw_stack *script)
{
    size_t depth = script->depth;
    if (depth && tw_origin_is_launcher(script->frames[depth - 1].file))
        depth--;
    for (size_t i = 0; i < depth; i++)
        if (script->frames[i].user)
            return;
    const char *started = "";
    size_t length = 0;
    while (depth--) {
        struct tw_frame *frame = &script->frames[depth];
        if (!frame->file)
            continue;
        if (length == 0)
            length = tw_origin_package_length(started = frame->file);
        frame->user = length && strncmp(frame->file, started, length) == 0;
    }
}

/* The Python frames stand for the interpreter's, and for all beyond them. */
static void cut_at_interpreter(struct tw_request *request)
{
    for (size_t i = 0; i < request->count; i++)
        if (comes_from(&request->frames[i], TW_ORIGIN_INTERPRETER) ||
            comes_from(&request->frames[i], TW_ORIGIN_MPI4PY))
            request->count = i;
}

/* What starts a process or a thread is cut unread, which works for a stripped program too. */
static void cut_start_up(struct tw_request *request)
{
    const struct tw_request_frame *frames = request->frames;
    size_t count = request->count;
    if (count > 2 && frames[count - 1].object &&
        frames[count - 1].object->module.flags & TW_MODULE_MAIN &&
        comes_from(&frames[count - 2], TW_ORIGIN_RUNTIME))
        count--; /* _start */
    while (count > 1 &&
           (!frames[count - 1].object || comes_from(&frames[count - 1], TW_ORIGIN_RUNTIME)))
        count--;
    request->count = count;
}

struct tw_request *tw_request_create(struct tw_objects *objects, const struct tw_raw_frame *frames,
                                     size_t count, void *ticket)
{
    if (count > TW_WIRE_MAX_FRAMES)
        count = TW_WIRE_MAX_FRAMES;
    struct tw_request *request = calloc(1, sizeof *request + count * sizeof *request->frames);
    if (!request)
        return NULL;
    request->ticket = ticket;
    request->made = tw_clock_now();
    for (size_t i = 0; i < count; i++) {
        if (!frames[i].file) {
            request->frames[request->held++] =
                (struct tw_request_frame){.object = frames[i].object, .offset = frames[i].offset};
            tw_objects_hold(objects, frames[i].object);
        } else if (add_script_frame(request, &frames[i]) != 0) {
            tw_request_destroy(objects, request);
            return NULL;
        }
    }
    request->count = request->held;
    adopt_started_package(&request->script);
    if (request->script.depth)
        cut_at_interpreter(request);
    cut_start_up(request);
    return request;
}

static void let_go(struct tw_objects *objects, struct tw_request *request)
{
    for (size_t i = 0; i < request->held; i++) {
        tw_place_release(request->frames[i].place);
        tw_objects_release(objects, request->frames[i].object);
    }
    request->held = request->count = 0;
    tw_stack_clear(&request->script);
}

void tw_request_destroy(struct tw_objects *objects, struct tw_request *request)
{
    let_go(objects, request);
    tw_stack_clear(&request->answer);
    free(request);
}

struct tw_request_frame *tw_request_pending(struct tw_request *request)
{
    for (; request->next < request->count; request->next++) {
        struct tw_request_frame *frame = &request->frames[request->next];
        if (frame->object && !comes_from(frame, TW_ORIGIN_MPI) &&
            !comes_from(frame, TW_ORIGIN_MPI4PY))
            return frame;
    }
    return NULL;
}

void tw_request_settle(struct tw_request *request, struct tw_place *place)
{
    request->frames[request->next++].place = place ? tw_place_hold(place) : NULL;
    for (size_t i = 0; place && i < place->depth; i++)
        if (place->frames[i].marks & TW_MARK_MAIN)
            request->count = request->next;
}

void tw_request_finish(struct tw_objects *objects, struct tw_request *request)
{
    tw_compose(request->frames, request->count, &request->answer);
    for (size_t i = 0; i < request->script.depth; i++)
        tw_stack_push(&request->answer, &request->script.frames[i]);
    let_go(objects, request);
}
