/* batch.h: cuts what is new in the journal into packets. One thread at a time; takes tw_lock. */
#ifndef TW_SEND_BATCH_H
#define TW_SEND_BATCH_H

#include "shim/core/journal.h"

struct tw_packet {
    size_t size;
    bool closes_batch;
    _Alignas(8) char bytes[TW_WIRE_MAX_PACKET];
};

/* For a new connection: the next batch holds everything. */
void tw_batch_rewind(void);

/* Whether there is anything to send. If not, and `sleep` is set, the next change wakes the
 * journal's reader. With `sleep`, a change in the rank's resident memory counts too. */
bool tw_batch_has_news(bool sleep);

bool tw_batch_has_unsent_modules(void);

/* Adds all that has changed to the sites' curves. Returns how long until it should be called again,
 * in nanoseconds. Any thread may call it. */
uint64_t tw_batch_sample(void);

/* The next packet of the batch under way, or the first of a new one. A module comes alone. */
void tw_batch_next(struct tw_packet *packet);

#endif
