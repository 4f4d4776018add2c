/* listener.h: the socket that ranks connect to, and the lock that makes one daemon its owner. */
#ifndef TW_NODE_LISTENER_H
#define TW_NODE_LISTENER_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/error.h"
#include "shim/common/paths.h"

struct tw_listener {
    int fd, lock_fd;
    char path[TW_SOCKET_PATH_MAX + 1];
    bool shared;
    ino_t inode; /* of the socket's file */
};

/* Returns the descriptor that holds the lock of `socket`. Fails with EWOULDBLOCK if it is taken. */
int tw_listener_lock(const char *socket, struct tw_error *error);

/* The pid that the lock's last holder wrote there, or 0. */
int tw_listener_last_pid(const char *socket);

/* For a listener with `lock_fd` set and `fd` -1. Replaces a dead daemon's socket. */
int tw_listener_open(struct tw_listener *listener, const char *socket, bool shared,
                     struct tw_error *error);

enum tw_listener_health {
    TW_LISTENER_WELL,
    TW_LISTENER_REMOVED,  /* the lock is ours, and tw_listener_bind makes the socket again */
    TW_LISTENER_REPLACED, /* another daemon has taken our place */
};

/* Cleaners of /tmp remove old files. This takes the lock again if its file is gone. */
enum tw_listener_health tw_listener_check(struct tw_listener *listener);

/* Replaces `fd`, if it succeeds. */
int tw_listener_bind(struct tw_listener *listener, struct tw_error *error);

/* Removes the socket's file if it is still ours. Connections that wait can still be accepted. */
void tw_listener_withdraw(struct tw_listener *listener);

/* Withdraws and closes the socket; the lock stays. */
void tw_listener_close(struct tw_listener *listener);

#endif
