/* link.h: one rank as the daemon follows it. A link starts as a connection and may outlive it: a
 * program can close our socket and run on, and only its journal has its last counts.
 * For the loop's thread, under the node's lock. */
#ifndef TW_NODE_LINK_H
#define TW_NODE_LINK_H

#include "ingest/feed.h"
#include "node/watch.h"

struct tw_link {
    struct tw_node *node;
    struct tw_account *account;
    int fd;      /* -1 once it is loose */
    int journal; /* or -1 */
    pid_t pid;   /* 0 if it is in another namespace */
    struct tw_watch *watch;
    char *greeting; /* the first packet, while it waits for the watch to be ready */
    size_t greeting_size;
    struct tw_feed feed; /* has no rank before that */

    double check_at, check_interval; /* of a loose link, whether its process is still there */
    bool is_extra;                   /* it came past its user's limit */
    bool is_faulty;                  /* nothing more is read from it */
    bool is_over;                    /* only waits for symbols, to be retired */
};

/* Takes the connections that wait. Returns -1 if descriptors or memory have run out. */
int tw_links_accept(struct tw_node *node);

/* Reads some of what has come. */
void tw_link_read(struct tw_link *link);

/* For a watch that has just become ready: follows its restored ranks and those that waited. */
void tw_links_resume(struct tw_watch *watch);

/* Reads all that the job's ranks have counted so far, and notes those that have ended. */
void tw_links_drain(struct tw_watch *watch);

/* Notes the ranks that are gone although a child of theirs keeps the socket open. */
void tw_links_tick(struct tw_node *node);

/* Looks after the loose links, and frees those that are done. Returns when to call it again. */
double tw_links_settle(struct tw_node *node, double now);

void tw_link_destroy(void *item);

#endif
