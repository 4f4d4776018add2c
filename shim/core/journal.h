/* journal.h: the rank's records, in memory that the daemon can read after the rank is gone.
 * Hold tw_lock for all of it, and to change a record in place, unless a comment says otherwise. */
#ifndef TW_CORE_JOURNAL_H
#define TW_CORE_JOURNAL_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>

#include "shim/common/calls.h"
#include "shim/common/wire.h"
#include "shim/guest.h"
#include "shim/host/descriptor.h"

enum {
    TW_JOURNAL_EVENTS = 16,     /* in one batch */
    TW_JOURNAL_ESSENTIAL = 128, /* bytes that are kept back for each call */
};

/* A record that changes in place. Its owner keeps this, zeroed at first, for good. */
struct tw_changing {
    struct tw_wire_header *record;
    struct tw_changing *next;
    bool queued;
};

/* The handles of one kind, over all sites. */
struct tw_journal_kind {
    uint64_t created, freed;
    uint64_t *peak, *low;        /* in PROCESS for datatypes, and else in `record` */
    struct tw_wire_kind *record; /* NULL if the kind is not watched */
    struct tw_changing changing; /* of that record */
};

struct tw_journal {
    /* These two may be read without the lock, `used` first: that pairs with its store in
     * tw_journal_publish, which follows the record and any wider view. Published records stay where
     * they are, but `bytes` may come to show them at another address as well. */
    _Atomic(char *) bytes;
    atomic_size_t used;
    struct tw_descriptor file; /* closed where the memory could not be shared */
    struct tw_wire_process *process;
    struct tw_journal_kind kinds[TW_KIND_COUNT];
    struct tw_changing *changed; /* since the last batch */
    struct tw_wire_event events[TW_JOURNAL_EVENTS];
    atomic_uint event_count; /* the lock orders `events`; without it, this is only a hint */
    atomic_bool fast_path;   /* calls need only be counted; set under the lock, read without */
    bool process_changed;
    bool reader_asleep; /* the next change must wake it */
    void (*wake_reader)(void);
};

extern struct tw_journal tw_journal;

/* Before any other thread can use it. Returns -1 if there is no memory at all. */
int tw_journal_open(void);

/* The descriptor to pass to a daemon, or -1. If the program has closed it, the journal moves to a
 * new one at the same address. Only the sender calls it, without the lock. */
int tw_journal_share(void);

/* Returns `size` zeroed bytes for a record and its strings, or NULL if the journal is full. Fill
 * in all but the header and publish it before letting go of the lock. HELLO and MODULE are
 * about no handle, and their `kind` is not used. */
void *tw_journal_reserve(size_t size);
void tw_journal_publish(struct tw_wire_header *record, enum tw_wire_type type, enum tw_kind kind,
                        size_t size);

/* Never NULL: for a call's overflow site. */
void *tw_journal_reserve_essential(size_t size);

/* Publishes the KIND record of a kind that is to be watched. Only at the start. */
void tw_journal_open_kind(enum tw_kind kind);

/* Needs no lock once tw_rank_mode has shown that there is a journal. */
static inline bool tw_journal_watches(enum tw_kind kind)
{
    return tw_journal.kinds[kind].record != NULL;
}

static inline struct tw_wire_header *tw_journal_at(size_t offset)
{
    return (struct tw_wire_header *)(tw_journal.bytes + offset);
}

void tw_journal_queue(struct tw_changing *changing);

/* Has the record sent again in the next batch. */
static TW_INLINE void tw_journal_touch(struct tw_changing *changing)
{
    if (TW_UNLIKELY(!changing->queued))
        tw_journal_queue(changing);
}

/* Needs no lock. */
static inline unsigned tw_journal_event_count(void)
{
    return atomic_load_explicit(&tw_journal.event_count, memory_order_relaxed);
}

/* Call it after changing the PROCESS record. */
void tw_journal_touch_process(void);

void tw_journal_note_gap(enum tw_wire_gap gap);

/* For a set of kinds. Takes tw_lock itself. */
void tw_journal_note_kind_gaps(uint32_t kinds, enum tw_wire_kind_gap gap);

#endif
