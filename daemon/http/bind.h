/* bind.h: the listening sockets, and errors that say what to do when one cannot be had. */
#ifndef TW_HTTP_BIND_H
#define TW_HTTP_BIND_H

#include <stdbool.h>

#include "base/error.h"

enum {
    TW_HOST_SIZE = 256,
    TW_URL_SIZE = TW_HOST_SIZE + 24,
};

/* How clients reach a TCP listener. */
struct tw_bound_name {
    /* As in a URL: IPv6 in brackets, and the node's name for "every address". */
    char host[TW_HOST_SIZE];
    unsigned port;
};

struct tw_bind_options {
    const char *address; /* HOST:PORT */
    unsigned last_port;  /* tried before PORT, unless it is 0 */
    bool fall_back;      /* to a free port */
    bool beyond_loopback;
};

/* Both return a descriptor, or -1. `type` is as for socket(); the first one blocks. */
int tw_listen_tcp(const struct tw_bind_options *options, struct tw_bound_name *name,
                  struct tw_error *error);
int tw_listen_unix(const char *path, int type, bool for_everyone, struct tw_error *error);

#endif
