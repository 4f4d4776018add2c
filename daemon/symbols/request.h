/* request.h: one stack on its way from raw frames to the user's terms. One thread at a time. */
#ifndef TW_SYMBOLS_REQUEST_H
#define TW_SYMBOLS_REQUEST_H

#include "symbols/object.h"
#include "symbols/place.h"
#include "symbols/symbols.h"

struct tw_request_frame {
    struct tw_object *object; /* NULL outside any file */
    uint64_t offset;
    struct tw_place *place; /* NULL if unknown, or not looked up */
};

struct tw_request {
    TAILQ_ENTRY(tw_request) in_queue;
    void *ticket;
    double made;
    struct tw_stack script; /* the Python frames */
    struct tw_stack answer;
    size_t next;  /* the native frames before this one are settled */
    size_t count; /* those that can show in the answer */
    size_t held;  /* those whose objects it holds */
    struct tw_request_frame frames[];
};

struct tw_request *tw_request_create(struct tw_objects *objects, const struct tw_raw_frame *frames,
                                     size_t count, void *ticket);
void tw_request_destroy(struct tw_objects *objects, struct tw_request *request);

/* The innermost frame that has yet to be looked up, or NULL. */
struct tw_request_frame *tw_request_pending(struct tw_request *request);

/* Settles the pending frame, and holds on to `place` unless that is NULL. */
void tw_request_settle(struct tw_request *request, struct tw_place *place);

/* Composes the answer from what is known, and lets go of every place and object. */
void tw_request_finish(struct tw_objects *objects, struct tw_request *request);

/* Picks the native frames that users see, and says which are their own. Appends to `stack`. Frames
 * for which there is no memory are left out. */
void tw_compose(const struct tw_request_frame *frames, size_t count, struct tw_stack *stack);

#endif
