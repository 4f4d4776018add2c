/* signal_order.h: `run --signal` in the rank. The daemon says when, and the rank signals itself:
 * only with the signal that its own environment names, and only once. */
#ifndef TW_SEND_SIGNAL_ORDER_H
#define TW_SEND_SIGNAL_ORDER_H

#include <stdbool.h>

#include "shim/common/wire.h"

/* Publishes the DEADLINE record, if there is anything to say in it. Only at the start. */
void tw_signal_order_publish(uint64_t time_limit);

/* The rest is for the sender's thread, without tw_lock. */

/* Whether the rank has asked for a signal, and has had no order yet. */
bool tw_signal_order_is_awaited(void);

/* Reads any order that waits on the socket, which may be -1. */
void tw_signal_order_receive(int socket);

/* Nanoseconds until the signal is due; UINT64_MAX if none is to come. */
uint64_t tw_signal_order_wait(void);

/* Notes in the journal that the signal is raised, and returns its number for the caller to raise.
 * Returns 0 if none is due. */
int tw_signal_order_take(void);

#endif
