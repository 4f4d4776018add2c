/* rank_connection.h: one rank as the daemon follows it. A connection is loose once its socket has
 * closed, and is still followed: the program may run on, and only its journal has its last counts.
 * For the loop's thread, under the node's lock. */
#ifndef TW_NODE_RANK_CONNECTION_H
#define TW_NODE_RANK_CONNECTION_H

#include "ingest/feed.h"
#include "node/tracked_job.h"

struct tw_rank_connection {
    struct tw_node *node;
    struct tw_account *account;
    int fd;      /* -1 once it is loose */
    int journal; /* or -1 */
    pid_t pid;   /* 0 if it is in another namespace */
    struct tw_tracked_job *tracked;
    char *greeting; /* the first packet, while it waits for its job to be ready */
    size_t greeting_size;
    struct tw_feed feed; /* has no rank before that */

    double check_at, check_interval; /* of a loose connection, whether its process is still there */
    bool is_extra;                   /* it came past its user's limit */
    bool has_order;                  /* to raise its signal */
    bool is_faulty;                  /* nothing more is read from it */
    bool is_over;                    /* only waits for symbols, to be retired */
};

/* Takes the connections that wait. Returns -1 if descriptors or memory have run out. */
int tw_connections_accept(struct tw_node *node);

/* Reads some of what has come. */
void tw_connection_read(struct tw_rank_connection *connection);

/* For a job that has just become ready: follows its restored ranks and those that waited. */
void tw_connections_resume(struct tw_tracked_job *tracked);

/* Reads all that the job's ranks have counted so far, and notes those that have ended. */
void tw_connections_drain(struct tw_tracked_job *tracked);

/* Notes the ranks that are gone although a child of theirs keeps the socket open. */
void tw_connections_tick(struct tw_node *node);

/* Looks after the loose connections, and frees those that are done. Returns when to call it again.
 */
double tw_connections_settle(struct tw_node *node, double now);

void tw_connection_destroy(void *item);

#endif
