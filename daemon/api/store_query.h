/* store_query.h: reads the state directory for a request, on another thread, and gives up on a
 * file system that does not answer. Any thread, without the node's lock. */
#ifndef TW_API_STORE_QUERY_H
#define TW_API_STORE_QUERY_H

#include "store/job.h"

#define TW_STORE_STALLED "the state directory does not answer"

/* Each type calls its namesake in store.h or store/job.h. */
struct tw_store_query {
    enum {
        TW_QUERY_COUNT_NODES,
        TW_QUERY_RESOLVE,
        TW_QUERY_LOAD,
        TW_QUERY_LIST,
        TW_QUERY_MERGE,
        TW_QUERY_RECALL, /* its answer may be NULL */
    } type;
    struct tw_store *store;
    char job[2 * TW_JOB_ID_MAX];
    enum tw_detail detail;
    enum tw_extent extent;
    bool has_fresh_part;        /* of a merge, or of the one to recall */
    struct tw_fresh_part fresh; /* its document is taken over; its name is not counted */
    size_t count;               /* the limit of a list, and the answer for nodes */

    json_object *json; /* the caller's */
    char id[TW_JOB_ID_MAX + 1];
    struct tw_error error;
};

/* Returns 0, or -1 and errno, which is ETIMEDOUT if the state directory does not answer. */
int tw_store_ask(struct tw_store_query *query);

#endif
