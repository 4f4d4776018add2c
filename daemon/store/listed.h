/* listed.h: the little that filtering and sorting need of a job. Threads share one, and count
 * their references to it. */
#ifndef TW_STORE_LISTED_H
#define TW_STORE_LISTED_H

#include "base/json.h"

enum tw_listed_text {
    TW_LISTED_ID,
    TW_LISTED_NAME,
    TW_LISTED_SCHEDULER_ID,
    TW_LISTED_SCHEDULER_ALIAS,
    TW_LISTED_USER,
    TW_LISTED_STATE,
    TW_LISTED_CONDITION,
    TW_LISTED_LEVEL,
    TW_LISTED_PROBLEM, /* why a damaged job cannot be read */
    TW_LISTED_TEXTS,
};

/* Those of a headline, the mildest first. */
extern const char *const tw_listed_levels[];

struct tw_listed {
    const char *texts[TW_LISTED_TEXTS]; /* "" for what it lacks; no state unless it was read */
    double started;
    bool is_running;
    int level; /* its index in tw_listed_levels */

    /* These are the catalog's. */
    int64_t marked; /* in microseconds; orders the jobs of one second */
    int64_t stamp;  /* of its files when they were read; 0 if that proves nothing */
    _Atomic double checked;
    _Atomic unsigned writes; /* the catalog's count when it was checked */
    char *head;              /* its row in a list, as text; under the catalog's lock */

    _Atomic unsigned references;
    char storage[];
};

/* `job` is a document, or NULL for one that could not be read. NULL without memory. */
struct tw_listed *tw_listed_create(const char *id, const json_object *job, const char *problem);
struct tw_listed *tw_listed_hold(struct tw_listed *listed);
void tw_listed_release(void *listed); /* takes NULL */

/* As much of a document as tw_listed_create reads. */
json_object *tw_listed_to_json(const struct tw_listed *listed);

#endif
