/* daemon_socket.h: the rank's connection to its daemon. Only tw_daemon_await_release waits for the
 * daemon. One thread at a time. */
#ifndef TW_SEND_DAEMON_SOCKET_H
#define TW_SEND_DAEMON_SOCKET_H

#include "shim/common/paths.h"
#include "shim/host/descriptor.h"
#include "shim/send/batch.h"

struct tw_daemon_socket {
    char path[TW_SOCKET_PATH_MAX + 1]; /* "" if there can be no daemon */
    struct tw_descriptor socket;
    bool journal_shared; /* the daemon can read the journal for itself */
    pid_t pid;           /* of the daemon that it took leave of; 0 if /proc does not show it */
};

enum tw_send_result {
    TW_SEND_DONE,
    TW_SEND_BUSY,   /* try again later */
    TW_SEND_ABSENT, /* nobody listens, or the connection is gone */
    TW_SEND_REFUSED,
};

/* Finds the socket's path in the environment. */
void tw_daemon_locate(struct tw_daemon_socket *daemon);

/* Connects, and says hello if the daemon can be trusted. */
enum tw_send_result tw_daemon_open(struct tw_daemon_socket *daemon);

/* Closes the socket if the daemon, or the program, has closed it. */
bool tw_daemon_is_up(struct tw_daemon_socket *daemon);

/* Opens a module's file to send it along, which may take as long as its file system likes. */
enum tw_send_result tw_daemon_send(struct tw_daemon_socket *daemon, const struct tw_packet *packet);

/* Tells the daemon that nothing more will come, and hands over the socket to wait on, which ends
 * the connection. Does neither if the daemon is stopped, since that would not answer. */
struct tw_descriptor tw_daemon_take_leave(struct tw_daemon_socket *daemon);

/* Whether that daemon is still there, as far as can be told. */
bool tw_daemon_lives(const struct tw_daemon_socket *daemon);

/* Waits until the daemon answers or hangs up, or CLOCK_MONOTONIC passes the deadline, and closes
 * the socket. Returns whether it answered. Needs little stack, and keeps errno. */
bool tw_daemon_await_release(struct tw_descriptor *socket, uint64_t deadline);

#endif
