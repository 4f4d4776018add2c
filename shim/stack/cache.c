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
    NO_KEY = TW_STACK_CACHE_KEYS,
    FIRST_STEPS = 512,
    MAX_STEPS = 1024 * 1024, /* a cache that is full starts afresh */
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
    union {
        struct {
            intptr_t advance;   /* to the next slot; 0 before a special step */
            uint32_t others[2]; /* steps for other addresses in this slot; 0 for none */
        };
        struct {                 /* FROM_FP and THROUGH_FP */
            int32_t fp_distance; /* from this slot to the frame's saved rbp */
            int32_t top_offset;
        };
        struct { /* FOUND */
            void *value;
            int32_t to_next; /* bytes to the first step of the stack that was found next */
            uint16_t next_key;
            uint16_t length; /* of this stack's steps before this one */
        };
    };
};

struct cache {
    uint32_t used, capacity;
    uint32_t roots[TW_STACK_CACHE_KEYS];
    struct step steps[];
};

/* Never written: with no cache, nothing is found. */
static struct step expects_nothing = {.address = FOUND, .next_key = NO_KEY};

static _Thread_local struct {
    struct step *last_found;
    unsigned epoch;
    struct cache *cache;
} own = {.last_found = &expects_nothing};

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
    return *(const uintptr_t *)address; // NOLINT(clang-analyzer-core.NullDereference)
}

static TW_INLINE bool take(struct step **step, uintptr_t *slot)
{
    if (TW_UNLIKELY(word_at(*slot) != (*step)->address))
        return false;
    *slot += (*step)++->advance;
    return true;
}

static TW_INLINE bool take_four(struct step **step, uintptr_t *slot)
{
    // NOLINTNEXTLINE(misc-redundant-expression): each takes the next step
    return take(step, slot) && take(step, slot) && take(step, slot) && take(step, slot);
}

/* Returns the FOUND step that the present stack leads to from `step`, or NULL. */
static TW_INLINE struct step *follow(struct step *step, const void *frame)
{
    uintptr_t slot = (uintptr_t)frame + WORD, kept_fp = 0;
    for (;;) {
        /* Written out, because a jump back costs as much as a step. */
        // NOLINTNEXTLINE(misc-redundant-expression)
        while (take_four(&step, &slot) && take_four(&step, &slot))
            continue;
        if (TW_LIKELY(step->address == FOUND))
            return step;
        if (step->address > THROUGH_FP) {
            uint32_t other = step->others[side_of(word_at(slot), step)];
            if (!other)
                return NULL;
            step = &own.cache->steps[other];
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

static __attribute__((noinline)) void *search(unsigned key, const void *frame)
{
    uint32_t root = own.cache && own.epoch == tw_stack_cache_epoch() ? own.cache->roots[key] : 0;
    struct step *found = root ? follow(&own.cache->steps[root], frame) : NULL;
    if (!found)
        return NULL;
    own.last_found->next_key = key;
    own.last_found->to_next = (char *)(found - found->length) - (char *)own.last_found;
    own.last_found = found;
    return found->value;
}

TW_INLINE void *tw_stack_cache_find(unsigned key, const void *frame)
{
    struct step *last = own.last_found, *found = NULL;
    if (TW_LIKELY(last->next_key == key && own.epoch == tw_stack_cache_epoch()))
        found = follow((struct step *)((char *)last + last->to_next), frame);
    if (TW_UNLIKELY(!found))
        return search(key, frame);
    own.last_found = found;
    return found->value;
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
    steps[count] =
        (struct step){.address = FOUND, .value = value, .next_key = NO_KEY, .length = count};
    return count + 1;
}

/* Links the `count` steps just past the used ones to where they part from all others. */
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
    *link = next - cache->steps;
    cache->used += count;
    return true;
}

static void discard(void *cache)
{
    own.cache = NULL;
    own.last_found = &expects_nothing;
    free(cache);
}

static void create_exit_key(void)
{
    have_exit_key = pthread_key_create(&exit_key, discard) == 0;
}

static struct cache *make_room(size_t steps, unsigned epoch)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    struct cache *cache = own.cache;
    bool afresh = !cache || own.epoch != epoch || cache->used + steps > MAX_STEPS;
    if (!cache || (!afresh && cache->used + steps > cache->capacity)) {
        uint32_t capacity = cache ? 2 * cache->capacity : FIRST_STEPS;
        if (!(cache = realloc(cache, sizeof *cache + capacity * sizeof *cache->steps)))
            return NULL;
        cache->capacity = capacity;
        own.cache = cache;
        pthread_once(&once, create_exit_key);
        if (have_exit_key)
            pthread_setspecific(exit_key, cache);
    }
    if (afresh) {
        memset(cache->roots, 0, sizeof cache->roots);
        cache->used = 1;
        own.epoch = epoch;
    }
    cache->steps[0] = expects_nothing;
    own.last_found = cache->steps;
    return cache;
}

bool tw_stack_cache_add(unsigned key, struct tw_caller caller, const uintptr_t *addresses,
                        size_t depth, unsigned epoch, void *value)
{
    _Static_assert(2 * TW_WIRE_MAX_FRAMES + 2 <= FIRST_STEPS, "any stack fits after one growth");
    struct cache *cache = SUPPORTED ? make_room(2 * depth + 1, epoch) : NULL;
    size_t count = cache ? compile(&cache->steps[cache->used], caller, addresses, depth, value) : 0;
    return count > 0 && graft(cache, key, count);
}
