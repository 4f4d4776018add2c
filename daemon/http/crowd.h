/* crowd.h: fair shares among the connections of one listener, so that clients who stall or flood
 * cost only themselves. It bounds connections, handlers at work and bytes in unread replies, and
 * when one runs short the party that holds the most gives way. Any thread. */
#ifndef TW_HTTP_CROWD_H
#define TW_HTTP_CROWD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Requests wait only behind those of their own lane. */
enum tw_lane {
    TW_LANE_ORDINARY,
    TW_LANE_MONITORING, /* /metrics and /healthz */
    TW_LANE_CONTROL,    /* `run` opening and closing its job; these may wait on one another */
    TW_LANE_COUNT,
};

struct tw_crowd_limits {
    size_t connections;
    size_t handlers, handlers_per_party; /* in each lane but control */
    size_t unsent_bytes;                 /* one reply may always pass it */
    double wait_seconds;                 /* for a turn */
};

struct tw_crowd;
struct tw_guest;

struct tw_crowd *tw_crowd_create(const struct tw_crowd_limits *limits);
void tw_crowd_destroy(struct tw_crowd *crowd); /* once every guest has left; takes NULL */

/* Ends all waiting, now and later. */
void tw_crowd_close(struct tw_crowd *crowd);

/* Gives requests in progress a second to be answered: the one to stop the daemon is among them. */
void tw_crowd_await_replies(struct tw_crowd *crowd);

/* For the one thread that accepts: evicts if need be, and waits until a new guest fits. Returns
 * the number of arrivals so far, for tw_crowd_await_arrival, which waits briefly for the next. */
uint64_t tw_crowd_make_room(struct tw_crowd *crowd);
void tw_crowd_await_arrival(struct tw_crowd *crowd, uint64_t arrivals);

/* Eviction is shutdown(fd), so `fd` must stay open until the guest leaves. NULL without memory. */
struct tw_guest *tw_crowd_arrive(struct tw_crowd *crowd, int fd, uint64_t party);
void tw_crowd_leave(struct tw_crowd *crowd, struct tw_guest *guest);

/* Waits for a turn to run a handler; false if none came in time. */
bool tw_crowd_begin_turn(struct tw_crowd *crowd, struct tw_guest *guest, enum tw_lane lane);
void tw_crowd_end_turn(struct tw_crowd *crowd, struct tw_guest *guest, size_t reply_bytes);
void tw_crowd_reply_sent(struct tw_crowd *crowd, struct tw_guest *guest);

/* Adds to both. */
void tw_crowd_count(struct tw_crowd *crowd, uint64_t *connections, uint64_t *evicted);

#endif
