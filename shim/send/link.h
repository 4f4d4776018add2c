/* link.h: the socket to the daemon. Only tw_link_await_release waits for the daemon. One thread at
 * a time. */
#ifndef TW_SEND_LINK_H
#define TW_SEND_LINK_H

#include "shim/common/paths.h"
#include "shim/host/descriptor.h"
#include "shim/send/batch.h"

struct tw_link {
    char path[TW_SOCKET_PATH_MAX + 1]; /* "" if there can be no daemon */
    struct tw_descriptor socket;
    bool journal_shared; /* the daemon can read the journal for itself */
    pid_t daemon;        /* the one that it took leave of; 0 if /proc does not show it */
};

enum tw_link_result {
    TW_LINK_DONE,
    TW_LINK_BUSY,   /* try again later */
    TW_LINK_ABSENT, /* nobody listens, or the connection is gone */
    TW_LINK_REFUSED,
};

/* Finds the socket's path in the environment. */
void tw_link_locate(struct tw_link *link);

/* Connects, and says hello if the daemon can be trusted. */
enum tw_link_result tw_link_open(struct tw_link *link);

/* Closes the link if the daemon, or the program, has closed it. */
bool tw_link_is_up(struct tw_link *link);

/* Opens a module's file to send it along, which may take as long as its file system likes. */
enum tw_link_result tw_link_send(struct tw_link *link, const struct tw_packet *packet);

/* Tells the daemon that nothing more will come, and hands over the socket to wait on; the link is
 * then down. Does neither if the daemon is stopped, since that would not answer. */
struct tw_descriptor tw_link_take_leave(struct tw_link *link);

/* Whether that daemon is still there, as far as can be told. */
bool tw_link_daemon_lives(const struct tw_link *link);

/* Waits until the daemon answers or hangs up, or CLOCK_MONOTONIC passes the deadline, and closes
 * the socket. Returns whether it answered. Needs little stack, and keeps errno. */
bool tw_link_await_release(struct tw_descriptor *socket, uint64_t deadline);

#endif
