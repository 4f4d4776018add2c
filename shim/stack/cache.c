#include "shim/stack/cache.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "shim/guest.h"
#include "shim/stack/frame_rule.h"

#ifdef __x86_64__
#define SUPPORTED true
#else
#define SUPPORTED false
#endif

enum {
    WORD = sizeof(uintptr_t),
    FIRST_STEPS = 512,
    MAX_STEPS = 256 * 1024, /* a cache that is full starts afresh */
};

/* In place of an address. The slot stays on the address just matched, so these never match. */
enum special {
    FOUND = 1,
    FROM_FP,
    THROUGH_FP,
};

#define FP_KEPT INT32_MIN /* in place of a distance: the last THROUGH_FP step has read it */

struct step {
    uintptr_t address;
    intptr_t advance; /* to the next slot; 0 in and before a special step */
    union {
        uint32_t others[2]; /* steps for other addresses in this slot; 0 for none */
        struct {
            int32_t fp_distance; /* from this slot to the frame's saved rbp */
            int32_t top_offset;
        };
        void *value;
    };
};

struct cache {
    unsigned epoch;
    uint32_t used, capacity;
    uint32_t roots[TW_STACK_CACHE_KEYS];
    struct step steps[];
};

static _Thread_local struct cache *own;
static atomic_uint current_epoch;
static pthread_key_t exit_key;
static bool have_exit_key;

/* Scrambled, or the call sites of one function would make the search tree a list. */
static inline bool side_of(uintptr_t address, const struct step *step)
{
    const uint64_t scramble = UINT64_C(0x9e3779b97f4a7c15);
    return address * scramble > step->address * scramble;
}

static inline __attribute__((no_sanitize("address", "thread"))) uintptr_t word_at(uintptr_t address)
{
    return *(const uintptr_t *)address;
}

void *tw_stack_cache_find(unsigned key, struct tw_caller caller)
{
    const struct cache *cache = own;
    if (TW_UNLIKELY(!cache || !cache->roots[key] || cache->epoch != tw_stack_cache_epoch()))
        return NULL;
    const struct step *step = &cache->steps[cache->roots[key]];
    uintptr_t slot = (uintptr_t)caller.frame + WORD, kept_fp = 0;
    for (;;) {
        uintptr_t address;
#pragma GCC unroll 4
        for (; (address = word_at(slot)) == step->address; step++)
            slot += step->advance;
        if (step->address == FOUND)
            return step->value;
        if (step->address > THROUGH_FP) {
            uint32_t other = step->others[side_of(address, step)];
            if (TW_UNLIKELY(!other))
                return NULL;
            step = &cache->steps[other];
            continue;
        }
        uintptr_t fp = step->fp_distance == FP_KEPT ? kept_fp : word_at(slot + step->fp_distance);
        if (TW_LIKELY(step->address == FROM_FP)) {
            slot = fp + step->top_offset - WORD;
        } else {
            slot = word_at(fp + step->top_offset) - WORD;
            kept_fp = word_at(fp);
        }
        step++;
    }
}

unsigned tw_stack_cache_epoch(void)
{
    return atomic_load_explicit(&current_epoch, memory_order_relaxed);
}

void tw_stack_cache_invalidate(void)
{
    atomic_fetch_add(&current_epoch, 1);
}

/* How far the walk over the present stack has come. */
struct position {
    uintptr_t slot;
    uintptr_t saved_fp_at; /* 0 if unknown */
    bool fp_kept;
};

/* Writes the steps that lead from one frame to the next, after the step for the frame's address.
 * Returns how many it added, or -1. */
static int cross_frame(struct step *step, struct position *at)
{
    struct tw_frame_rule rule = tw_frame_rule_at(step->address);
    uintptr_t top = at->slot + WORD + rule.top_offset, fp = 0;
    intptr_t distance = (intptr_t)(at->saved_fp_at - at->slot);
    if (rule.top == TW_TOP_FROM_SP && rule.top_offset >= WORD) {
        step->advance = rule.top_offset;
    } else if ((rule.top == TW_TOP_FROM_FP && rule.fp == TW_FP_BELOW_TOP) ||
               (rule.top == TW_TOP_THROUGH_FP && rule.fp == TW_FP_AT_FP)) {
        if (!at->saved_fp_at || distance <= INT32_MIN || distance > 0)
            return -1;
        fp = word_at(at->saved_fp_at);
        top = rule.top == TW_TOP_FROM_FP ? fp + rule.top_offset : word_at(fp + rule.top_offset);
        step[1] = (struct step){.address = rule.top == TW_TOP_FROM_FP ? FROM_FP : THROUGH_FP,
                                .fp_distance = at->fp_kept ? FP_KEPT : (int32_t)distance,
                                .top_offset = (int32_t)rule.top_offset};
    } else {
        return -1;
    }
    if (rule.fp != TW_FP_UNTOUCHED) {
        at->fp_kept = rule.top == TW_TOP_THROUGH_FP;
        at->saved_fp_at = at->fp_kept ? fp : rule.fp == TW_FP_BELOW_TOP ? top + rule.fp_offset : 0;
    }
    at->slot = top - WORD;
    return step->advance ? 0 : 1;
}

/* Returns the number of steps, or 0 unless they lead exactly where the unwinder went. */
static size_t compile(struct step *steps, struct tw_caller caller, const uintptr_t *addresses,
                      size_t depth, void *value)
{
    struct position at = {(uintptr_t)caller.frame + WORD, (uintptr_t)caller.frame, false};
    size_t count = 0;
    for (size_t i = 0; i < depth; i++) {
        if (word_at(at.slot) != addresses[i] || addresses[i] <= THROUGH_FP)
            return 0;
        steps[count] = (struct step){.address = addresses[i]};
        int added = i + 1 < depth ? cross_frame(&steps[count], &at) : 0;
        if (added < 0)
            return 0;
        count += 1 + added;
    }
    steps[count] = (struct step){.address = FOUND, .value = value};
    return count + 1;
}

/* Links the `count` steps just past the used ones, without those that the cache has already. */
static bool graft(struct cache *cache, unsigned key, size_t count)
{
    struct step *fresh = &cache->steps[cache->used], *next = fresh;
    uint32_t *link = &cache->roots[key];
    while (*link) {
        struct step *step = &cache->steps[*link];
        for (; step->address == next->address; step++, next++)
            if (step->address == FOUND)
                return false;
        if (step->address <= THROUGH_FP || next->address <= THROUGH_FP)
            return false;
        link = &step->others[side_of(next->address, step)];
    }
    count -= next - fresh;
    memmove(fresh, next, count * sizeof *fresh);
    *link = cache->used;
    cache->used += count;
    return true;
}

static void discard(void *cache)
{
    own = NULL;
    free(cache);
}

static void create_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, discard) == 0;
}

static struct cache *make_room(size_t steps, unsigned epoch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    bool afresh = !own || own->epoch != epoch || own->used + steps > MAX_STEPS;
    if (!own || (!afresh && own->used + steps > own->capacity)) {
        uint32_t capacity = own ? 2 * own->capacity : FIRST_STEPS;
        struct cache *cache = realloc(own, sizeof *cache + capacity * sizeof *cache->steps);
        if (!cache)
            return NULL;
        cache->capacity = capacity;
        own = cache;
        pthread_once(&once, create_exit_key);
        if (have_exit_key)
            pthread_setspecific(exit_key, cache);
    }
    if (afresh) {
        memset(own->roots, 0, sizeof own->roots);
        own->used = 1;
        own->epoch = epoch;
    }
    return own;
}

bool tw_stack_cache_add(unsigned key, struct tw_caller caller, const uintptr_t *addresses,
                        size_t depth, unsigned epoch, void *value)
{
    _Static_assert(2 * TW_WIRE_MAX_FRAMES + 2 <= FIRST_STEPS, "any stack fits after one growth");
    struct cache *cache = SUPPORTED ? make_room(2 * depth + 1, epoch) : NULL;
    size_t count = cache ? compile(&cache->steps[cache->used], caller, addresses, depth, value) : 0;
    return count > 0 && graft(cache, key, count);
}
