/* descriptor.h: holding clients' descriptors without ever waiting for their file systems.
 *
 * close() waits for a FUSE server, and so does every exec of a child that inherits the descriptor.
 * So a file is parked: it stays in flight in a socket, which closes at once. Any thread. */
#ifndef TW_BASE_DESCRIPTOR_H
#define TW_BASE_DESCRIPTOR_H

#include <stddef.h>
#include <sys/types.h>

/* Returns a socket that holds a copy of `fd`, or -1. */
int tw_descriptor_park(int fd);

/* Returns a new descriptor of the parked file, which stays parked, or -1. */
int tw_descriptor_unpark(int parked);

/* Closes `fd`, unless it is -1, on another thread. */
void tw_descriptor_discard(int fd);

/* One packet with one descriptor, or with none if that is -1. Sending never blocks, and
 * receiving discards any further descriptors. */
int tw_descriptor_send(int socket, const void *bytes, size_t size, int fd);
ssize_t tw_descriptor_receive(int socket, void *bytes, size_t size, int flags, int *fd);

#endif
