/* feed.h: applies one rank's records to the model, from its socket and its journal alike. What a
 * record refers to is checked here; its shape in record.h. */
#ifndef TW_INGEST_FEED_H
#define TW_INGEST_FEED_H

#include "base/error.h"
#include "ingest/places.h"

/* Set `rank` and `places`, and zero the rest, to begin. */
struct tw_feed {
    struct tw_rank *rank;
    struct tw_places *places;
    struct tw_list modules; /* struct tw_object, by the rank's ids; an item may be NULL */
    struct tw_list command; /* char *, from the hello until the rank has its launch */
    bool has_called;        /* set when a total moves; the owner clears it */
    bool has_raised;        /* set when the rank has had its signal; likewise */
    bool is_out_of_room;    /* it failed for want of room, and not for a bad record */
};

/* Applies the records of a packet, up to the first bad one. If it takes over the descriptor that
 * came with the packet, it sets *fd to -1. */
int tw_feed_packet(struct tw_feed *feed, const void *bytes, size_t size, int *fd,
                   struct tw_error *error);

/* Whether reading `fd` as a journal is sure not to block. */
bool tw_feed_accepts_journal(int fd);

/* Applies all that the journal holds now. The rank may still be writing to it. */
int tw_feed_journal(struct tw_feed *feed, int fd, struct tw_error *error);

void tw_feed_clear(struct tw_feed *feed);

#endif
