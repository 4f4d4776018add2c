/* memo.h: a table of answers that can be worked out again, so a full row gives one up. All threads
 * share it, and it takes no lock. It has 2^bits rows, zeroed at first. A key is a well-mixed hash,
 * and a value is never 0. */
#ifndef TW_CORE_MEMO_H
#define TW_CORE_MEMO_H

#include <stdatomic.h>

#include "shim/common/hash.h"
#include "shim/guest.h"

enum {
    TW_MEMO_WAYS = 4 /* a row is one cache line */
};

/* Threads may write one entry at once. A reader who gets the halves of different writes computes a
 * key that nobody asks for. */
struct tw_memo_row {
    struct tw_memo_entry {
        _Atomic uint64_t key_xor_value, value;
    } ways[TW_MEMO_WAYS];
};

/* 0 if the key was never added, or has had to make room. */
static TW_INLINE uint64_t tw_memo_find(struct tw_memo_row *rows, unsigned bits, uint64_t key)
{
    struct tw_memo_entry *ways = rows[key >> (64 - bits)].ways;
    for (size_t way = 0; way < TW_MEMO_WAYS; way++) {
        /* Pairs with the release in tw_memo_add, so that what the value points to is seen. */
        uint64_t value = atomic_load_explicit(&ways[way].value, memory_order_acquire);
        if ((atomic_load_explicit(&ways[way].key_xor_value, memory_order_relaxed) ^ value) == key)
            return value;
    }
    return 0;
}

static inline void tw_memo_add(struct tw_memo_row *rows, unsigned bits, uint64_t key,
                               uint64_t value)
{
    static atomic_uint evictions;
    struct tw_memo_entry *ways = rows[key >> (64 - bits)].ways;
    size_t way = 0;
    while (way < TW_MEMO_WAYS && atomic_load_explicit(&ways[way].value, memory_order_relaxed))
        way++;
    /* Entries that are out of date look like the rest, so any may go. */
    if (way == TW_MEMO_WAYS)
        way = (++evictions * TW_SCRAMBLE >> 32) % TW_MEMO_WAYS;
    atomic_store_explicit(&ways[way].key_xor_value, key ^ value, memory_order_relaxed);
    atomic_store_explicit(&ways[way].value, value, memory_order_release);
}

#endif
