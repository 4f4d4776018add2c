#include "symbols/scheduler.h"

#include <math.h>
#include <poll.h>

#include "base/clock.h"

#define WAITING_TICK_SECONDS 0.05
#define TIMEOUTS_PER_REQUEST 3

void tw_scheduler_init(struct tw_scheduler *scheduler, struct tw_objects *objects,
                       const char *program, double timeout)
{
    scheduler->objects = objects;
    scheduler->timeout = timeout;
    scheduler->pool.program = program;
    TAILQ_INIT(&scheduler->line);
    TAILQ_INIT(&scheduler->answered);
}

/* Whether the frame needs no child; `place` is then NULL if it will stay unknown. */
static bool is_known(struct tw_scheduler *scheduler, const struct tw_request_frame *frame,
                     struct tw_place **place)
{
    const struct tw_object *object = frame->object;
    *place = tw_cache_find(&scheduler->cache, object->owner, object->identity, frame->offset);
    /* Another rank may yet bring the descriptor that the first one lacked. */
    return *place || object->gave_up != 0 ||
           (object->unknown && (object->had_descriptor || object->parked < 0));
}

static bool is_overdue(const struct tw_scheduler *scheduler, const struct tw_request *request,
                       double now)
{
    return now > request->made + TIMEOUTS_PER_REQUEST * scheduler->timeout;
}

void tw_scheduler_add(struct tw_scheduler *scheduler, struct tw_request *request)
{
    bool overdue = is_overdue(scheduler, request, tw_clock_now());
    for (struct tw_request_frame *frame; (frame = tw_request_pending(request));) {
        struct tw_place *place;
        if (!is_known(scheduler, frame, &place) && !overdue) {
            if (TAILQ_EMPTY(&frame->object->waiting))
                TAILQ_INSERT_TAIL(&scheduler->line, frame->object, in_line);
            TAILQ_INSERT_TAIL(&frame->object->waiting, request, in_queue);
            return;
        }
        tw_request_settle(request, place);
    }
    tw_request_finish(scheduler->objects, request);
    TAILQ_INSERT_TAIL(&scheduler->answered, request, in_queue);
}

static struct tw_request *take_first(struct tw_scheduler *scheduler, struct tw_object *object)
{
    struct tw_request *request = TAILQ_FIRST(&object->waiting);
    TAILQ_REMOVE(&object->waiting, request, in_queue);
    if (TAILQ_EMPTY(&object->waiting))
        TAILQ_REMOVE(&scheduler->line, object, in_line);
    return request;
}

/* Sends on the requests at the head of an object's queue that need wait no longer. */
static void drain(struct tw_scheduler *scheduler, struct tw_object *object, double now)
{
    struct tw_place *place;
    for (struct tw_request *request; (request = TAILQ_FIRST(&object->waiting)) &&
                                     (is_known(scheduler, tw_request_pending(request), &place) ||
                                      is_overdue(scheduler, request, now));)
        tw_scheduler_add(scheduler, take_first(scheduler, object));
}

static void ask(struct tw_scheduler *scheduler, struct tw_object *object, double now)
{
    struct tw_reader *reader = tw_pool_idle_reader(&scheduler->pool, object->owner, now);
    if (!reader || tw_pool_is_reading(&scheduler->pool, object))
        return;
    object->had_descriptor = object->parked >= 0;
    object->unknown = false;
    if (tw_reader_ask(reader, object, tw_request_pending(TAILQ_FIRST(&object->waiting))->offset)) {
        tw_pool_dismiss(&scheduler->pool, reader);
        return;
    }
    tw_objects_hold(scheduler->objects, object);
    TAILQ_REMOVE(&scheduler->line, object, in_line);
    TAILQ_INSERT_TAIL(&scheduler->line, object, in_line);
}

static void serve_line(struct tw_scheduler *scheduler, double now)
{
    /* Draining reorders the line and may end an object's life, so this walks a held copy. */
    struct tw_list line = {0};
    struct tw_object *object;
    TAILQ_FOREACH(object, &scheduler->line, in_line)
    if (tw_list_append(&line, object) == 0)
        tw_objects_hold(scheduler->objects, object);
    for (size_t i = 0; i < line.count; i++)
        drain(scheduler, line.items[i], now);
    for (size_t i = 0; i < line.count; i++)
        tw_objects_release(scheduler->objects, line.items[i]);
    tw_list_clear(&line, NULL);

    struct tw_object *last = TAILQ_LAST(&scheduler->line, tw_object_line), *next;
    for (object = TAILQ_FIRST(&scheduler->line); object; object = next) {
        next = object == last ? NULL : TAILQ_NEXT(object, in_line);
        ask(scheduler, object, now);
    }
}

static void give_up(struct tw_scheduler *scheduler, struct tw_reader *reader, const char *why)
{
    if (reader->state == TW_READER_BUSY) {
        struct tw_object *failed = reader->object, *object;
        tw_log("reading the symbols of %s %s; its frames show as offsets", failed->shown_path, why);
        failed->gave_up = tw_clock_now();
        TAILQ_FOREACH(object, &scheduler->line, in_line)
        if (tw_object_same_file(object, failed))
            object->gave_up = failed->gave_up;
        tw_objects_release(scheduler->objects, failed);
    }
    tw_pool_dismiss(&scheduler->pool, reader);
}

static void receive(struct tw_scheduler *scheduler, struct tw_reader *reader)
{
    struct tw_object *object = reader->state == TW_READER_BUSY ? reader->object : NULL;
    struct tw_place *place = tw_reader_receive(reader);
    if (!place) {
        give_up(scheduler, reader, "failed");
        return;
    }
    if (object) {
        object->unknown = place->identity == 0;
        if (!object->unknown) {
            object->identity = place->identity;
            tw_cache_add(&scheduler->cache, object->owner, reader->offset, place);
        }
        tw_objects_release(scheduler->objects, object);
    }
    tw_place_release(place);
}

void tw_scheduler_turn(struct tw_scheduler *scheduler, int wake)
{
    double now = tw_clock_now();
    serve_line(scheduler, now);
    double patience = tw_pool_tidy(&scheduler->pool, now);

    struct pollfd polled[TW_POOL_SIZE + 1] = {{.fd = wake, .events = POLLIN}};
    struct tw_reader *readers[TW_POOL_SIZE + 1];
    size_t count = 1;
    bool waiting = !TAILQ_EMPTY(&scheduler->line);
    for (size_t i = 0; i < TW_POOL_SIZE; i++) {
        struct tw_reader *reader = &scheduler->pool.readers[i];
        if (reader->state == TW_READER_ABSENT)
            continue;
        waiting |= reader->state != TW_READER_IDLE;
        readers[count] = reader;
        polled[count++] = (struct pollfd){.fd = reader->socket, .events = POLLIN};
    }
    if (waiting)
        patience = fmin(patience, WAITING_TICK_SECONDS);
    if (!TAILQ_EMPTY(&scheduler->answered))
        patience = 0;
    now = tw_clock_now(); /* before polling: time spent stopped by a signal is not the child's */
    poll(polled, count, isinf(patience) ? -1 : (int)ceil(patience * 1000));

    for (size_t i = 1; i < count; i++)
        if (polled[i].revents)
            receive(scheduler, readers[i]);
        else if (readers[i]->state != TW_READER_IDLE &&
                 now > readers[i]->since + scheduler->timeout)
            give_up(scheduler, readers[i], "timed out");
}

void tw_scheduler_clear(struct tw_scheduler *scheduler)
{
    while (!TAILQ_EMPTY(&scheduler->line))
        tw_request_destroy(scheduler->objects,
                           take_first(scheduler, TAILQ_FIRST(&scheduler->line)));
    tw_pool_clear(&scheduler->pool);
    tw_cache_clear(&scheduler->cache);
}
