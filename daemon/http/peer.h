/* peer.h: who is at the other end of an accepted socket, by the kernel's word. */
#ifndef TW_HTTP_PEER_H
#define TW_HTTP_PEER_H

#include <stdint.h>
#include <sys/socket.h>

#include "http/message.h"

struct tw_peer {
    uid_t uid; /* TW_HTTP_NO_UID if remote, or if the kernel would not say */
    pid_t pid; /* Unix sockets only */
    bool by_socket, by_loopback;
    uint64_t client_id; /* the same for one user, or one remote address: the unit of fair shares */
};

struct tw_peer tw_peer_identify(int fd);

bool tw_address_is_loopback(const struct sockaddr *address);

#endif
