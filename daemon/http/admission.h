/* admission.h: fair shares among the connections of one listener, so that clients who stall or
 * flood cost only themselves. It bounds connections, handlers at work and bytes in unread replies,
 * and when one runs short the client that holds the most gives way. Any thread. */
#ifndef TW_HTTP_ADMISSION_H
#define TW_HTTP_ADMISSION_H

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

struct tw_admission_limits {
    size_t connections;
    size_t handlers, handlers_per_client; /* in each lane but control */
    size_t unsent_bytes;                  /* one reply may always pass it */
    double wait_seconds;                  /* for a turn */
};

struct tw_admission;
struct tw_http_connection;

struct tw_admission *tw_admission_create(const struct tw_admission_limits *limits);
void tw_admission_destroy(
    struct tw_admission *admission); /* once every connection has left; takes NULL */

/* Ends all waiting, now and later. */
void tw_admission_close(struct tw_admission *admission);

/* Gives requests in progress a second to be answered: the one to stop the daemon is among them. */
void tw_admission_await_replies(struct tw_admission *admission);

/* For the one thread that accepts: evicts if need be, and waits until a new connection fits.
 * Returns the number of arrivals so far, for tw_admission_await_arrival, which waits briefly for
 * the next. */
uint64_t tw_admission_make_room(struct tw_admission *admission);
void tw_admission_await_arrival(struct tw_admission *admission, uint64_t arrivals);

/* Eviction is shutdown(fd), so `fd` must stay open until the connection leaves. NULL without
 * memory. */
struct tw_http_connection *tw_admission_arrive(struct tw_admission *admission, int fd,
                                               uint64_t client);
void tw_admission_leave(struct tw_admission *admission, struct tw_http_connection *connection);

/* Waits for a turn to run a handler; false if none came in time. */
bool tw_admission_begin_turn(struct tw_admission *admission, struct tw_http_connection *connection,
                             enum tw_lane lane);
void tw_admission_end_turn(struct tw_admission *admission, struct tw_http_connection *connection,
                           size_t reply_bytes);
void tw_admission_reply_sent(struct tw_admission *admission, struct tw_http_connection *connection);

#endif
