#include "shim/core/ledger.h"

#include "shim/common/hash.h"
#include "shim/guest.h"
#include "shim/host/memory.h"

enum {
    FIRST_CAPACITY = 1024,
    MAX_CAPACITY = 1 << 30,
    REMEMBERED = 4096, /* freed handles, beside an eighth of all entries */
    SEARCHED = 8,      /* references to one handle, for the variable that is being freed */
    DEEPEST = 256,     /* and for the oldest */
};

enum state {
    UNCHAINED, /* spare, or an older reference */
    NOT_HELD,
    HELD, /* by the program */
    PERMANENT,
};

/* One entry of a handle is in a bucket's chain and holds the program's newest reference. Earlier
 * ones hang from it. When nothing holds the handle the entry is dead, and stays until needed. */
struct tw_ledger_entry {
    uintptr_t handle;
    struct tw_site *site;
    union {
        struct { /* while held */
            uint32_t older;
            union {
                uint32_t variable; /* the low bits of the address that it was put at, or 0 */
                uint32_t size;
            };
        };
        struct tw_site *freed_at; /* afterwards */
    };
    uint32_t next;
    uint16_t library; /* at its maximum it stays there */
    uint8_t state;    /* enum state */
    bool committed;
};

_Static_assert(sizeof(struct tw_ledger_entry) == 32, "millions of handles may be live");

/* Neighbouring handles get neighbouring buckets, which spares the cache when millions are live. */
static TW_INLINE uint32_t *bucket_of(const struct tw_ledger *ledger, uintptr_t handle)
{
    uint64_t scattered = (uint64_t)(handle >> 10) * TW_SCRAMBLE >> 32;
    return &ledger->buckets[(scattered + handle) & (ledger->capacity - 1)];
}

static __attribute__((noinline)) struct tw_ledger_entry *search(struct tw_ledger *ledger,
                                                                uintptr_t handle)
{
    for (uint32_t at = ledger->capacity ? *bucket_of(ledger, handle) : 0; at;
         at = ledger->entries[at].next)
        if (ledger->entries[at].handle == handle)
            return ledger->recent = &ledger->entries[at];
    return NULL;
}

/* A handle is usually committed as soon as it is made, and made again as soon as it is freed. */
static TW_INLINE struct tw_ledger_entry *find(struct tw_ledger *ledger, uintptr_t handle)
{
    struct tw_ledger_entry *recent = ledger->recent;
    return TW_LIKELY(recent && recent->handle == handle) ? recent : search(ledger, handle);
}

static TW_INLINE bool is_dead(const struct tw_ledger_entry *entry)
{
    return entry->state == NOT_HELD && !entry->library;
}

static void chain(struct tw_ledger *ledger, uint32_t index)
{
    uint32_t *bucket = bucket_of(ledger, ledger->entries[index].handle);
    ledger->entries[index].next = *bucket;
    *bucket = index;
}

/* The entries' pages are moved, not copied, and take memory only once they are used. */
static bool grow(struct tw_ledger *ledger)
{
    size_t old = ledger->capacity, capacity = old ? 2 * old : FIRST_CAPACITY;
    size_t entry_size = sizeof *ledger->entries, bucket_size = sizeof *ledger->buckets;
    uint32_t *buckets = capacity <= MAX_CAPACITY ? tw_map(capacity * bucket_size) : NULL;
    if (!buckets)
        return false;
    void *entries = tw_remap(ledger->entries, old * entry_size, capacity * entry_size);
    if (!entries) {
        tw_unmap(buckets, capacity * bucket_size);
        return false;
    }
    if (old)
        tw_unmap(ledger->buckets, old * bucket_size);
    ledger->recent = NULL;
    ledger->entries = entries;
    ledger->buckets = buckets;
    ledger->capacity = capacity;
    for (uint32_t index = 1; index <= ledger->used; index++)
        if (ledger->entries[index].state != UNCHAINED)
            chain(ledger, index);
    return true;
}

static uint32_t evict_dead(struct tw_ledger *ledger)
{
    struct tw_ledger_entry *entry;
    do {
        ledger->sweep = ledger->sweep % ledger->used + 1;
        entry = &ledger->entries[ledger->sweep];
    } while (!is_dead(entry));
    uint32_t *link = bucket_of(ledger, entry->handle);
    while (*link != ledger->sweep)
        link = &ledger->entries[*link].next;
    *link = entry->next;
    ledger->recent = NULL;
    ledger->dead--;
    return ledger->sweep;
}

/* Returns 0 without memory. May move the entries. */
static uint32_t allocate(struct tw_ledger *ledger)
{
    uint32_t index = ledger->spare;
    if (index) {
        ledger->spare = ledger->entries[index].next;
        return index;
    }
    if (ledger->dead > REMEMBERED + ledger->used / 8)
        return evict_dead(ledger);
    if (ledger->used + 1 >= ledger->capacity && !grow(ledger))
        return ledger->dead ? evict_dead(ledger) : 0;
    return ++ledger->used;
}

/* Moves the next older reference up. */
static __attribute__((noinline)) void pop(struct tw_ledger *ledger, struct tw_ledger_entry *entry)
{
    uint32_t index = entry->older;
    struct tw_ledger_entry *older = &ledger->entries[index];
    entry->site = older->site;
    entry->committed = older->committed;
    entry->older = older->older;
    entry->variable = older->variable;
    older->next = ledger->spare;
    ledger->spare = index;
    ledger->repeats--;
}

static __attribute__((noinline)) struct tw_ledger_entry *add(struct tw_ledger *ledger,
                                                             uintptr_t handle)
{
    uint32_t index = allocate(ledger);
    if (!index)
        return NULL;
    ledger->entries[index] = (struct tw_ledger_entry){.handle = handle, .state = NOT_HELD};
    chain(ledger, index);
    return ledger->recent = &ledger->entries[index];
}

/* The caller must leave the entry alive. */
static TW_INLINE struct tw_ledger_entry *revive(struct tw_ledger *ledger, uintptr_t handle)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    if (!entry)
        return add(ledger, handle);
    ledger->dead -= is_dead(entry);
    return entry;
}

static TW_INLINE struct tw_ledger_entry *renew(struct tw_ledger *ledger, uintptr_t handle)
{
    struct tw_ledger_entry *entry = revive(ledger, handle);
    while (TW_UNLIKELY(entry && entry->state == HELD && entry->older))
        pop(ledger, entry);
    return entry;
}

TW_INLINE bool tw_ledger_create(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *site)
{
    struct tw_ledger_entry *entry = renew(ledger, handle);
    if (TW_UNLIKELY(!entry))
        return false;
    *entry = (struct tw_ledger_entry){.handle = handle,
                                      .site = site,
                                      .freed_at = NULL,
                                      .next = entry->next,
                                      .library = !site,
                                      .state = site ? HELD : NOT_HELD};
    return true;
}

bool tw_ledger_make_permanent(struct tw_ledger *ledger, uintptr_t handle)
{
    struct tw_ledger_entry *entry = renew(ledger, handle);
    if (entry)
        *entry =
            (struct tw_ledger_entry){.handle = handle, .next = entry->next, .state = PERMANENT};
    return entry != NULL;
}

bool tw_ledger_retain(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *site)
{
    struct tw_ledger_entry *entry = revive(ledger, handle);
    if (!entry)
        return false;
    if (!site) {
        entry->library += entry->library < UINT16_MAX;
        return true;
    }
    uint32_t older = 0;
    if (entry->state == HELD) {
        if (!(older = allocate(ledger)))
            return false;
        entry = find(ledger, handle);
        ledger->entries[older] = *entry;
        ledger->entries[older].state = UNCHAINED;
        ledger->repeats++;
    }
    entry->site = site;
    entry->older = older;
    entry->variable = 0;
    entry->state = HELD;
    entry->committed = false;
    return true;
}

TW_INLINE void tw_ledger_note_variable(struct tw_ledger *ledger, uintptr_t handle,
                                       uintptr_t address)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    if (TW_LIKELY(entry && entry->state == HELD))
        entry->variable = (uint32_t)address;
}

static __attribute__((noinline)) void bring_up(struct tw_ledger *ledger,
                                               struct tw_ledger_entry *newest, uint32_t variable)
{
    struct tw_ledger_entry *path[SEARCHED] = {newest};
    size_t last = 0;
    for (; path[last]->variable != variable; last++) {
        if (last + 1 == SEARCHED || !path[last]->older)
            return;
        path[last + 1] = &ledger->entries[path[last]->older];
    }
    struct tw_site *site = path[last]->site;
    for (; last > 0; last--) {
        path[last]->site = path[last - 1]->site;
        path[last]->variable = path[last - 1]->variable;
    }
    newest->site = site;
    newest->variable = variable;
}

TW_INLINE void tw_ledger_prefer_variable(struct tw_ledger *ledger, uintptr_t handle,
                                         uintptr_t address)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    if (entry && entry->state == HELD && entry->older && entry->variable != (uint32_t)address)
        bring_up(ledger, entry, (uint32_t)address);
}

uint32_t *tw_ledger_size(struct tw_ledger *ledger, uintptr_t handle, struct tw_site **site)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    if (!entry || entry->state != HELD)
        return NULL;
    *site = entry->site;
    return &entry->size;
}

void tw_ledger_disown(struct tw_ledger *ledger, uintptr_t handle)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    if (entry && entry->library) {
        entry->library -= entry->library < UINT16_MAX;
        ledger->dead += is_dead(entry);
    }
}

struct tw_site *tw_ledger_site(struct tw_ledger *ledger, uintptr_t handle)
{
    const struct tw_ledger_entry *entry = find(ledger, handle);
    return entry && entry->state == HELD ? entry->site : NULL;
}

TW_INLINE struct tw_site *tw_ledger_commit(struct tw_ledger *ledger, uintptr_t handle)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    if (TW_UNLIKELY(!entry || entry->state != HELD || entry->committed))
        return NULL;
    entry->committed = true;
    return entry->site;
}

TW_INLINE bool tw_ledger_release_held(struct tw_ledger *ledger, uintptr_t handle,
                                      struct tw_site *at, struct tw_release *release)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    if (TW_UNLIKELY(!entry || entry->state != HELD || (!at && entry->library)))
        return false;
    *release = (struct tw_release){TW_RELEASED, entry->committed, entry->site, .size = entry->size};
    if (TW_UNLIKELY(entry->older)) {
        pop(ledger, entry);
    } else {
        entry->state = NOT_HELD;
        entry->freed_at = at;
        ledger->dead += !entry->library;
    }
    return true;
}

struct tw_release tw_ledger_recall(struct tw_ledger *ledger, uintptr_t handle)
{
    const struct tw_ledger_entry *entry = find(ledger, handle);
    if (entry && entry->state == PERMANENT)
        return (struct tw_release){.outcome = TW_RELEASE_PERMANENT};
    if (entry && is_dead(entry) && entry->site)
        return (struct tw_release){TW_RELEASE_REPEATED, false, entry->site, {entry->freed_at}};
    return (struct tw_release){.outcome = TW_RELEASE_UNKNOWN};
}

struct tw_release tw_ledger_release(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *at)
{
    struct tw_release release;
    if (tw_ledger_release_held(ledger, handle, at, &release))
        return release;
    const struct tw_ledger_entry *entry = find(ledger, handle);
    if (entry && entry->library) {
        tw_ledger_disown(ledger, handle);
        return (struct tw_release){.outcome = TW_RELEASED_LIBRARY_REFERENCE};
    }
    return tw_ledger_recall(ledger, handle);
}

TW_INLINE bool tw_ledger_take_over(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *site)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    if (TW_LIKELY(!entry || is_dead(entry)))
        return tw_ledger_create(ledger, handle, site);
    if (site)
        tw_ledger_disown(ledger, handle);
    return tw_ledger_retain(ledger, handle, site);
}

/* Gives up at a depth that threads and callbacks do not reach, so that its time is bounded. */
static __attribute__((noinline)) struct tw_site *drop_oldest(struct tw_ledger *ledger,
                                                             struct tw_ledger_entry *entry)
{
    for (size_t depth = 0; ledger->entries[entry->older].older && depth < DEEPEST; depth++)
        entry = &ledger->entries[entry->older];
    struct tw_site *newer = entry->site;
    pop(ledger, entry);
    struct tw_site *oldest = entry->site;
    entry->site = newer;
    return oldest;
}

TW_INLINE bool tw_ledger_release_oldest(struct tw_ledger *ledger, uintptr_t handle,
                                        struct tw_site **site)
{
    struct tw_ledger_entry *entry = find(ledger, handle);
    *site = NULL;
    if (TW_UNLIKELY(!entry || is_dead(entry)))
        return false;
    if (TW_UNLIKELY(entry->state != HELD)) {
        tw_ledger_disown(ledger, handle);
    } else if (TW_UNLIKELY(entry->older)) {
        *site = drop_oldest(ledger, entry);
    } else {
        *site = entry->site;
        entry->state = NOT_HELD;
        ledger->dead += !entry->library;
    }
    return true;
}

bool tw_ledger_restore(struct tw_ledger *ledger, uintptr_t handle, struct tw_release release)
{
    if (release.outcome != TW_RELEASED && release.outcome != TW_RELEASED_LIBRARY_REFERENCE)
        return true;
    if (!tw_ledger_retain(ledger, handle, release.site))
        return false;
    if (release.committed)
        tw_ledger_commit(ledger, handle);
    if (release.outcome == TW_RELEASED)
        find(ledger, handle)->size = release.size;
    return true;
}
