/* acceptor.h: one listening socket, with the threads that serve it. It accepts by itself, because
 * libmicrohttpd, once out of connections or descriptors, leaves new clients hanging or spins. */
#ifndef TW_HTTP_ACCEPTOR_H
#define TW_HTTP_ACCEPTOR_H

#include "http/exchange.h"

/* PEM text, which must outlive the acceptor. */
struct tw_tls {
    char *certificate, *key;
};

struct tw_acceptor;

/* Takes over `fd`, on failure too. `tls` may be NULL. */
struct tw_acceptor *tw_acceptor_create(int fd, struct tw_service *service,
                                       const struct tw_tls *tls);

/* Takes NULL. Waits for running handlers. */
void tw_acceptor_destroy(struct tw_acceptor *acceptor);

/* Listens on `fd`, taken over, in place of the old socket. Open connections stay. */
int tw_acceptor_replace_socket(struct tw_acceptor *acceptor, int fd);

#endif
