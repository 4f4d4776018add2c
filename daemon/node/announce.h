/* announce.h: tells Prometheus and systemd that the daemon is there. */
#ifndef TW_NODE_ANNOUNCE_H
#define TW_NODE_ANNOUNCE_H

#include "base/error.h"

/* Writes a file_sd target into `directory`. Returns the file's path, malloc'd. */
char *tw_announce_to_prometheus(const char *directory, const char *host, const char *address,
                                struct tw_error *error);

/* Does nothing outside a service of Type=notify. */
void tw_announce_to_systemd(const char *state);

#endif
