/* packet.h: one message from a rank's socket, with the descriptor that may come with it. */
#ifndef TW_NODE_PACKET_H
#define TW_NODE_PACKET_H

#include <stddef.h>

#include "shim/common/wire.h"

struct tw_packet {
    size_t size;
    int fd; /* the caller's, or -1 */
    char bytes[TW_WIRE_MAX_PACKET];
};

enum tw_receipt {
    TW_RECEIVED,
    TW_RECEIVED_NOTHING,
    TW_RECEIVED_END,
    TW_RECEIVED_TOO_MUCH,
};

/* Never waits. Descriptors that have no place are discarded. */
enum tw_receipt tw_packet_receive(int socket, struct tw_packet *packet);

#endif
