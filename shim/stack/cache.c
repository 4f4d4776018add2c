#include "shim/stack/cache.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/param.h>

#include "shim/common/hash.h"
#include "shim/guest.h"
#include "shim/host/memory.h"
#include "shim/host/reader.h"
#include "shim/stack/frame_rule.h"

enum {
    WORD = sizeof(uintptr_t),
    NO_KEY = TW_STACK_CACHE_KEYS,
    GUESS_BITS = 11,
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
            int32_t fp_distance; /* from this slot to the frame's saved frame pointer */
            int32_t fp_offset;   /* from that to the next slot; for THROUGH_FP, to the saved top */
            /* From a frame pointer up to this, all slots before the next special step lie on the
             * thread's stack. */
            uintptr_t highest_fp;
        };
        struct { /* the head, whose address is its key: the same for the wrapper's frame */
            uintptr_t frame_span; /* how far below the highest the stack is known to reach */
            uintptr_t highest_frame;
        };
        struct { /* FOUND */
            void *value;
            int32_t to_next; /* bytes to the head of the stack that was found next */
            uint16_t next_key;
            uint16_t length; /* of this stack's steps before this one, with its head */
        };
    };
};

struct cache {
    uint32_t used, capacity;
    uint32_t roots[TW_STACK_CACHE_KEYS];
    uint32_t guesses[1 << GUESS_BITS]; /* heads, by the stack before and the wrapper's frame */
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
    return address * TW_SCRAMBLE > step->address * TW_SCRAMBLE;
}

static inline bool is_special(uintptr_t address)
{
    return address >= FOUND && address <= THROUGH_FP;
}

static TW_INLINE bool take(struct step **step, uintptr_t *slot, uintptr_t bits)
{
    if (TW_UNLIKELY((tw_word_at(*slot) & bits) != (*step)->address))
        return false;
    *slot += (*step)++->advance;
    return true;
}

static TW_INLINE bool take_four(struct step **step, uintptr_t *slot, uintptr_t bits)
{
    // NOLINTNEXTLINE(misc-redundant-expression): each takes the next step
    return take(step, slot, bits) && take(step, slot, bits) && take(step, slot, bits) &&
           take(step, slot, bits);
}

/* The FOUND step of the stack at `head` if that is the present one, or NULL. It checks its bounds
 * once for each run of fixed frames, and gives up outside the thread's own stack. */
static TW_INLINE struct step *follow(struct step *head, const void *frame)
{
    struct step *step = head + 1;
    uintptr_t slot = (uintptr_t)frame + WORD, bits = tw_address_bits();
    if (TW_UNLIKELY(head->highest_frame - (uintptr_t)frame >= head->frame_span))
        return NULL;
    for (;;) {
        /* Written out, because a jump back costs as much as a step. */
        // NOLINTNEXTLINE(misc-redundant-expression)
        while (take_four(&step, &slot, bits) && take_four(&step, &slot, bits) &&
               take_four(&step, &slot, bits) && take_four(&step, &slot, bits))
            continue;
        if (TW_LIKELY(step->address == FOUND))
            return step;
        if (TW_UNLIKELY(step->address != FROM_FP))
            return NULL;
        uintptr_t fp = tw_word_at(slot + step->fp_distance);
        if (TW_UNLIKELY(fp <= slot) || TW_UNLIKELY(fp > step->highest_fp))
            return NULL;
        slot = fp + step++->fp_offset;
    }
}

/* Takes a FROM_FP or THROUGH_FP step. */
static bool cross_by_fp(const struct step *step, struct tw_reader *reader, uintptr_t *slot,
                        uintptr_t *kept_fp)
{
    uintptr_t fp = *kept_fp;
    if (step->fp_distance != FP_KEPT && !tw_reader_read(reader, *slot + step->fp_distance, &fp))
        return false;
    *slot = fp + step->fp_offset;
    if (step->address == FROM_FP)
        return true;
    if (!tw_reader_read(reader, *slot, slot) || !tw_reader_read(reader, fp, kept_fp))
        return false;
    *slot -= WORD;
    return true;
}

/* The FOUND step that the present stack leads to in the tree at `step`, or NULL. It checks every
 * slot, and so works on any stack. */
static struct step *descend(struct step *step, const void *frame)
{
    struct tw_reader reader = tw_reader_at(frame);
    uintptr_t slot = (uintptr_t)frame + WORD, bits = tw_address_bits(), kept_fp = 0, word;
    for (;;) {
        if (TW_UNLIKELY(is_special(step->address))) {
            if (step->address == FOUND)
                return step;
            if (!cross_by_fp(step++, &reader, &slot, &kept_fp))
                return NULL;
        }
        if (!tw_reader_read(&reader, slot, &word))
            return NULL;
        word &= bits;
        while (TW_UNLIKELY(word != step->address)) {
            uint32_t other = step->others[side_of(word, step)];
            if (!other)
                return NULL;
            step = &own.cache->steps[other];
        }
        slot += step++->advance;
    }
}

static __attribute__((noinline)) void *search(unsigned key, const void *frame)
{
    struct cache *cache = own.cache;
    if (!cache || own.epoch != tw_stack_cache_epoch())
        return NULL;
    uint64_t situation = (uintptr_t)own.last_found * TW_SCRAMBLE + (uintptr_t)frame + key;
    uint32_t *guess = &cache->guesses[situation * TW_SCRAMBLE >> (64 - GUESS_BITS)];
    struct step *head = &cache->steps[*guess];
    struct step *found = *guess && head->address == key ? follow(head, frame) : NULL;
    if (!found && cache->roots[key])
        found = descend(&cache->steps[cache->roots[key]], frame);
    if (!found)
        return NULL;
    head = found - found->length;
    *guess = head - cache->steps;
    uintptr_t lowest = tw_thread_stack.start;
    head->frame_span = head->highest_frame > lowest ? head->highest_frame - lowest + 1 : 0;
    own.last_found->next_key = key;
    own.last_found->to_next = (char *)head - (char *)own.last_found;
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

TW_INLINE uintptr_t tw_stack_cache_slot_above(const void *frame, uintptr_t address)
{
    const struct step *found = own.last_found;
    uintptr_t slot = (uintptr_t)frame + WORD;
    for (const struct step *step = found - found->length + 1;; step++) {
        if (TW_LIKELY(!is_special(step->address))) {
            if (slot > address)
                return slot;
            slot += step->advance;
        } else if (step->address == FROM_FP && step->fp_distance != FP_KEPT) {
            slot = tw_word_at(slot + step->fp_distance) + step->fp_offset;
        } else {
            return 0;
        }
    }
}

/* The epoch publishes no data. A thread runs code in the place of unloaded code only after the
 * loader's lock or its own program has ordered it after the unloading. */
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
    struct tw_reader reader;
    uintptr_t slot, top;   /* of the frame that it has just left */
    uintptr_t saved_fp_at; /* 0 if unknown */
    bool fp_kept;
};

static bool is_rule(struct tw_value_rule rule, enum tw_register base, bool is_stored)
{
    return rule.base == base && rule.is_stored == is_stored;
}

/* How far below its top a frame keeps a register of its caller's; 0 if that is not fixed. */
static intptr_t below_top(const struct tw_frame_rule *rule, enum tw_register number)
{
    struct tw_value_rule saved = rule->caller[number];
    intptr_t distance = 0;
    if (is_rule(saved, TW_FRAME_TOP, true))
        distance = -saved.offset;
    else if (is_rule(saved, rule->top.base, true) && !rule->top.is_stored)
        distance = rule->top.offset - saved.offset;
    return distance >= WORD ? distance : 0;
}

/* Writes the steps that lead from one frame to the next, after the step for the frame's address.
 * Returns how many it added, or -1. */
static int cross_frame(struct step *step, struct position *at)
{
    struct tw_frame_rule rule;
    if (!tw_frame_rule_at(step->address, &rule) || rule.is_signal)
        return -1;
    intptr_t slot_below = below_top(&rule, TW_RETURN_ADDRESS);
    intptr_t fp_below = below_top(&rule, TW_FRAME_POINTER);
    if (!slot_below)
        return -1;
    struct tw_value_rule saved_fp = rule.caller[TW_FRAME_POINTER];
    intptr_t to_slot = rule.top.offset - slot_below; /* from the top's base register */
    bool is_from_fp = is_rule(rule.top, TW_FRAME_POINTER, false) && fp_below && to_slot >= 0;
    bool is_through_fp = is_rule(rule.top, TW_FRAME_POINTER, true) && slot_below == WORD &&
                         is_rule(saved_fp, TW_FRAME_POINTER, true) && saved_fp.offset == 0;
    intptr_t distance = (intptr_t)(at->saved_fp_at - at->slot);
    uintptr_t fp = 0;
    if (is_rule(rule.top, TW_STACK_POINTER, false) && to_slot >= 0) {
        step->advance = (intptr_t)(at->top - at->slot) + to_slot;
        at->slot += step->advance;
    } else {
        if (!(is_from_fp || is_through_fp) || distance <= INT32_MIN || distance > INT32_MAX ||
            !tw_reader_read(&at->reader, at->saved_fp_at, &fp))
            return -1;
        step[1] = (struct step){.address = is_from_fp ? FROM_FP : THROUGH_FP,
                                .fp_distance = at->fp_kept ? FP_KEPT : (int32_t)distance,
                                .fp_offset = (int32_t)(is_from_fp ? to_slot : rule.top.offset)};
        if (!cross_by_fp(&step[1], &at->reader, &at->slot, &(uintptr_t){fp}))
            return -1;
    }
    at->top = at->slot + slot_below;
    if (!is_rule(saved_fp, TW_FRAME_POINTER, false)) {
        at->fp_kept = is_through_fp;
        at->saved_fp_at = is_through_fp ? fp : fp_below ? at->top - fp_below : 0;
    }
    return step->advance ? 0 : 1;
}

/* Starts the walk at the wrapper's return address. Returns how many steps lead there. */
static size_t leave_wrapper(struct step *step, const void *frame, struct position *at)
{
    const struct tw_marked_frame *marked = frame;
    const struct tw_frame_record *record = TW_FRAMES_ARE_MARKED ? &marked->record : frame;
    *at = (struct position){.reader = tw_reader_at(frame),
                            .slot = (uintptr_t)&record->return_address,
                            .top = TW_FRAMES_ARE_MARKED ? marked->top : (uintptr_t)(record + 1),
                            .saved_fp_at = (uintptr_t)&record->callers_fp};
    if (!TW_FRAMES_ARE_MARKED)
        return 0;
    _Static_assert(offsetof(struct tw_marked_frame, mark) == WORD, "the mark is in the first slot");
    *step = (struct step){.address = marked->mark, .advance = at->slot - (uintptr_t)&marked->mark};
    return 1;
}

static void set_bounds(struct step *steps, size_t count)
{
    uintptr_t reach = 0;
    for (struct step *step = steps + count; step-- > steps;) {
        if (!is_special(step->address)) {
            reach += step->advance;
        } else if (step->address != FOUND) {
            reach += step->fp_offset + WORD;
            step->highest_fp = tw_thread_stack.end > reach ? tw_thread_stack.end - reach : 0;
            /* On aarch64 a frame pointer may be saved above the return address. */
            reach = MAX(step->fp_distance, 0);
        }
    }
}

/* Returns the number of steps with their head, or 0 unless they lead exactly where the unwinder
 * went. The head is the step that would lead from the wrapper's frame to the first slot. */
static size_t compile(struct step *steps, struct tw_caller caller, const uintptr_t *addresses,
                      size_t depth, void *value)
{
    struct position at;
    size_t count = 1 + leave_wrapper(&steps[1], caller.frame, &at);
    steps[0] = (struct step){.address = FROM_FP, .fp_offset = WORD};
    for (size_t i = 0; i < depth; i++) {
        uintptr_t word;
        if (!tw_reader_read(&at.reader, at.slot, &word) ||
            (word & tw_address_bits()) != addresses[i] || is_special(addresses[i]))
            return 0;
        steps[count] = (struct step){.address = addresses[i]};
        int added = i + 1 < depth ? cross_frame(&steps[count], &at) : 0;
        if (added < 0)
            return 0;
        count += 1 + added;
    }
    steps[count] =
        (struct step){.address = FOUND, .value = value, .next_key = NO_KEY, .length = count};
    set_bounds(steps, count + 1);
    steps[0] = (struct step){.highest_frame = steps[0].highest_fp};
    return count + 1;
}

/* Links the `count` steps just past the used ones to where they part from all others. */
static bool graft(struct cache *cache, unsigned key, size_t count)
{
    struct step *next = &cache->steps[cache->used + 1];
    uint32_t *link = &cache->roots[key];
    while (*link) {
        struct step *step = &cache->steps[*link];
        for (; step->address == next->address; step++, next++)
            if (step->address == FOUND)
                return false;
        if (is_special(step->address) || is_special(next->address))
            return false;
        link = &step->others[side_of(next->address, step)];
    }
    *link = next - cache->steps;
    cache->steps[cache->used].address = key;
    cache->used += count;
    return true;
}

static size_t size_of(uint32_t capacity)
{
    return sizeof(struct cache) + capacity * sizeof(struct step);
}

static void discard(void *cache)
{
    own.cache = NULL;
    own.last_found = &expects_nothing;
    tw_unmap(cache, size_of(((struct cache *)cache)->capacity));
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
        if (!(cache = tw_remap(cache, size_of(capacity / 2), size_of(capacity))))
            return NULL;
        cache->capacity = capacity;
        own.cache = cache;
        pthread_once(&once, create_exit_key);
        if (have_exit_key)
            pthread_setspecific(exit_key, cache);
    }
    if (afresh) {
        memset(cache->roots, 0, sizeof cache->roots);
        memset(cache->guesses, 0, sizeof cache->guesses);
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
    _Static_assert(2 * TW_WIRE_MAX_FRAMES + 3 <= FIRST_STEPS, "any stack fits after one growth");
    struct cache *cache = TW_HAS_UNWINDER ? make_room(2 * depth + 2, epoch) : NULL;
    size_t count = cache ? compile(&cache->steps[cache->used], caller, addresses, depth, value) : 0;
    return count > 0 && graft(cache, key, count);
}
