#include "shim/stack/python_cache.h"

#include <stdatomic.h>

#include "shim/common/hash.h"
#include "shim/guest.h"
#include "shim/host/memory.h"

enum {
    WAYS = 4, /* a row is one cache line */
    ROW_BITS = 12,
};

/* Threads may write one entry at once. A reader who gets the halves of different writes computes a
 * key that nobody asks for. */
struct entry {
    _Atomic uint64_t key_xor_value;
    _Atomic(void *) value;
};

#define TABLE_SIZE (sizeof(struct entry) * WAYS << ROW_BITS)

static _Atomic(struct entry *) table; /* only a process that runs Python maps it */

static TW_INLINE struct entry *row_of(struct entry *entries, uint64_t key)
{
    return entries + WAYS * (key >> (64 - ROW_BITS));
}

void *tw_python_cache_find(uint64_t key)
{
    struct entry *entries = atomic_load_explicit(&table, memory_order_acquire);
    for (size_t way = 0; entries && way < WAYS; way++) {
        struct entry *entry = row_of(entries, key) + way;
        /* Pairs with the release in tw_python_cache_add, so that the value's fields are seen. */
        void *value = atomic_load_explicit(&entry->value, memory_order_acquire);
        if (atomic_load_explicit(&entry->key_xor_value, memory_order_relaxed) ==
            (key ^ (uintptr_t)value))
            return value;
    }
    return NULL;
}

static struct entry *mapped_table(void)
{
    struct entry *entries = table, *fresh = entries ? NULL : tw_map(TABLE_SIZE);
    if (fresh && !atomic_compare_exchange_strong(&table, &entries, fresh))
        tw_unmap(fresh, TABLE_SIZE);
    return table;
}

void tw_python_cache_add(uint64_t key, void *value)
{
    static atomic_uint evictions;
    struct entry *entries = mapped_table();
    if (!entries)
        return;
    struct entry *row = row_of(entries, key);
    size_t way = 0;
    while (way < WAYS && atomic_load_explicit(&row[way].value, memory_order_relaxed))
        way++;
    /* The entries of freed code look like the rest, so a full row gives up any. */
    if (way == WAYS)
        way = (++evictions * TW_SCRAMBLE >> 32) % WAYS;
    atomic_store_explicit(&row[way].key_xor_value, key ^ (uintptr_t)value, memory_order_relaxed);
    atomic_store_explicit(&row[way].value, value, memory_order_release);
}
