/* scheduler.h: takes requests through the cache and the children to their answers. One thread.
 *
 * A request waits in the queue of the object that it needs next, and objects take turns. So an
 * object that hangs holds up only the stacks that run through it. */
#ifndef TW_SYMBOLS_SCHEDULER_H
#define TW_SYMBOLS_SCHEDULER_H

#include "symbols/cache.h"
#include "symbols/pool.h"
#include "symbols/request.h"

struct tw_scheduler {
    struct tw_objects *objects;
    double timeout;
    struct tw_pool pool;
    struct tw_cache cache;
    TAILQ_HEAD(tw_object_line, tw_object) line; /* the objects that requests wait for */
    struct tw_requests answered;                /* for the caller to take */
};

/* `scheduler` is all zeros. It borrows `objects` and `program`. */
void tw_scheduler_init(struct tw_scheduler *scheduler, struct tw_objects *objects,
                       const char *program, double timeout);
void tw_scheduler_clear(struct tw_scheduler *scheduler);

void tw_scheduler_add(struct tw_scheduler *scheduler, struct tw_request *request);

/* Does what can be done. Unless it has answers, it then waits for a child, a time-out or `wake`. */
void tw_scheduler_turn(struct tw_scheduler *scheduler, int wake);

#endif
