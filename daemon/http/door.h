/* door.h: one listening socket, with the threads that serve it. It accepts by itself, because
 * libmicrohttpd, once out of connections or descriptors, leaves new clients hanging or spins. */
#ifndef TW_HTTP_DOOR_H
#define TW_HTTP_DOOR_H

#include "http/exchange.h"

/* PEM text, which must outlive the door. */
struct tw_tls {
    char *certificate, *key;
};

struct tw_door;

/* Takes over `fd`, on failure too. `tls` may be NULL. */
struct tw_door *tw_door_create(int fd, struct tw_service *service, const struct tw_tls *tls);

/* Both take NULL, and wait for running handlers. A stopped door can still be counted. */
void tw_door_stop(struct tw_door *door);
void tw_door_destroy(struct tw_door *door);

/* Listens on `fd`, taken over, in place of the old socket. Open connections stay. */
int tw_door_replace_socket(struct tw_door *door, int fd);

void tw_door_count(struct tw_door *door, struct tw_http_counters *counters); /* adds */

#endif
