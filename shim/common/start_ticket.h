/* start_ticket.h: keeps all the processes of a node, which come at once, from each starting a
 * daemon. It only saves work: the daemon's lock decides which one serves. */
#ifndef TW_COMMON_START_TICKET_H
#define TW_COMMON_START_TICKET_H

/* Returns a descriptor to hold while starting the daemon for this socket. Returns -1 with
 * EADDRINUSE if another process holds it, which is then worth waiting for, but not for ever. */
int tw_start_ticket_take(const char *socket_path);

#endif
