/* object.h: the executables and libraries that ranks have loaded. */
#ifndef TW_SYMBOLS_OBJECT_H
#define TW_SYMBOLS_OBJECT_H

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>
#include <sys/types.h>

#include "symbols/origin.h"

enum {
    TW_OBJECT_BUCKETS = 1024
};

struct tw_request;
TAILQ_HEAD(tw_requests, tw_request);

struct tw_object {
    /* Fixed for life. */
    uint64_t serial;
    uid_t owner;
    struct tw_wire_module module;
    enum tw_origin origin;
    char *path;       /* as the rank gave it */
    char *shown_path; /* valid UTF-8 */

    atomic_int parked;      /* its descriptor (descriptor.h), or -1 until one comes */
    _Atomic double gave_up; /* when reading it crashed or timed out; else 0 */

    /* Under the table's lock. */
    size_t references;
    LIST_ENTRY(tw_object) in_bucket;

    /* The scheduler's own. */
    uint64_t identity; /* of its files, once a child has vouched for them */
    bool unknown;      /* a child found no such file */
    bool had_descriptor;
    struct tw_requests waiting;
    TAILQ_ENTRY(tw_object) in_line;
};

/* Any thread. Initialise the lock, and zero the rest. */
struct tw_objects {
    pthread_mutex_t lock;
    uint64_t last_serial;
    LIST_HEAD(, tw_object) buckets[TW_OBJECT_BUCKETS];
};

void tw_objects_clear(struct tw_objects *objects); /* also those still referred to */

/* Returns a reference, or NULL without memory. Leaves `fd`, which may be -1, to the caller. */
struct tw_object *tw_objects_add(struct tw_objects *objects, uid_t owner,
                                 const struct tw_wire_module *module, const char *path, int fd);
void tw_objects_hold(struct tw_objects *objects, struct tw_object *object);    /* or NULL */
void tw_objects_release(struct tw_objects *objects, struct tw_object *object); /* or NULL */

/* Whether reading one would hang if reading the other does. */
bool tw_object_same_file(const struct tw_object *a, const struct tw_object *b);

#endif
