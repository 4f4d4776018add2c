#include "shim/stack/python_digest.h"

#include <stdatomic.h>
#include <string.h>

#include "shim/common/hash.h"
#include "shim/common/wire.h"
#include "shim/host/reader.h"
#include "shim/host/work_stack.h"

enum {
    WORD = sizeof(uintptr_t),
    NONE = UINT8_MAX,
    MAX_HEADER = 8 * WORD,
    /* The interpreter puts up to three frames of its own beside each that it shows. */
    MAX_FRAMES = 4 * (TW_WIRE_MAX_FRAMES + 1),
};

/* Offsets in a 64-bit CPython. Those in a code object count from the end of its header. */
static const struct layout {
    uint8_t first_version, last_version;
    uint8_t thread_link;  /* in the thread's state: the C frame that holds the next field */
    uint8_t innermost;    /* there, or without a link in the state itself */
    uint8_t caller, code; /* in a frame */
    uint8_t instruction;  /* before 3.11 an index, in one word with a tracer's line */
    uint8_t object;       /* NONE where a frame is itself an object */
    uint8_t first_line;
    uint8_t texts[TW_CODE_TEXTS];
} layouts[] = {
    {6, 6, NONE, 24, 24, 32, 120, NONE, 20, {80, 88, 96}},
    {7, 7, NONE, 24, 24, 32, 104, NONE, 20, {80, 88, 96}},
    {8, 9, NONE, 24, 24, 32, 104, NONE, 24, {88, 96, 104}},
    {10, 10, NONE, 24, 24, 32, 96, NONE, 24, {88, 96, 104}},
    {11, 11, 56, 8, 48, 32, 56, 40, 56, {96, 104, 120}},
    {12, 12, 56, 0, 8, 0, 56, 48, 52, {96, 104, 120}},
    {13, 15, NONE, 72, 8, 0, 56, 48, 52, {96, 104, 120}},
};

/* Written once, before `is_on`. */
static struct {
    struct layout layout;
    uintptr_t header_size, code_type;
} python;

static atomic_bool is_sampled, is_on;

/* Without a reader the address is trusted. With one, what cannot be read is 0. */
static TW_INLINE uintptr_t word_at(struct tw_reader *reader, uintptr_t address)
{
    uintptr_t word;
    if (!reader)
        return tw_word_at(address);
    return address % WORD == 0 && tw_reader_read(reader, address, &word) ? word : 0;
}

static TW_INLINE uintptr_t innermost_frame(struct tw_reader *reader, const void *thread)
{
    uintptr_t holder = (uintptr_t)thread;
    if (python.layout.thread_link != NONE)
        holder = word_at(reader, holder + python.layout.thread_link);
    return word_at(reader, holder + python.layout.innermost);
}

/* Fills all but `object`. False for a frame of the interpreter's own, which runs no code. */
static TW_INLINE bool read_frame(struct tw_reader *reader, uintptr_t address,
                                 struct tw_python_frame *frame)
{
    /* From 3.14 on, the low bits of this pointer are flags. */
    frame->code = word_at(reader, address + python.layout.code) & -(uintptr_t)WORD;
    uintptr_t fields = frame->code + python.header_size;
    if (!frame->code || word_at(reader, fields - WORD) != python.code_type)
        return false;
#pragma GCC unroll 3
    for (size_t i = 0; i < TW_CODE_TEXTS; i++) /* str and bytes: a length, and then the hash */
        frame->hashes[i] = word_at(reader, word_at(reader, fields + python.layout.texts[i]) +
                                               python.header_size + WORD);
    /* This field lies between two that have just been read. */
    memcpy(&frame->first_line, (const void *)(fields + python.layout.first_line),
           sizeof frame->first_line);
    return true;
}

static bool is_same(const struct tw_python_frame *a, const struct tw_python_frame *b)
{
    return a->object == b->object && a->code == b->code && a->first_line == b->first_line &&
           memcmp(a->hashes, b->hashes, sizeof a->hashes) == 0;
}

/* An interpreter may have been patched, so this walk trusts no address. */
static bool agrees_with(const struct tw_python_sample *sample)
{
    struct tw_reader reader = {0};
    size_t matched = 0;
    uintptr_t address = innermost_frame(&reader, sample->thread);
    for (size_t i = 0; address && i < MAX_FRAMES; i++) {
        struct tw_python_frame frame = {.object = address};
        if (!tw_is_readable(address, python.layout.instruction + WORD))
            return false;
        if (python.layout.object != NONE)
            frame.object = word_at(&reader, address + python.layout.object);
        matched += matched < sample->depth && read_frame(&reader, address, &frame) &&
                   is_same(&frame, &sample->frames[matched]);
        address = word_at(&reader, address + python.layout.caller);
    }
    return matched == sample->depth;
}

/* An object's header ends with its type. It is longer in free-threaded and debug builds. */
static size_t header_size(const struct tw_python_sample *sample)
{
    size_t size = WORD;
    while (size < MAX_HEADER &&
           tw_word_at(sample->frames[0].code + size - WORD) != (uintptr_t)sample->code_type)
        size += WORD;
    return size;
}

static void prepare(void *data)
{
    const struct tw_python_sample *sample = data;
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (sample->minor_version < layouts[i].first_version ||
            sample->minor_version > layouts[i].last_version)
            continue;
        python.layout = layouts[i];
        python.header_size = header_size(sample);
        python.code_type = (uintptr_t)sample->code_type;
        atomic_store_explicit(&is_on, agrees_with(sample), memory_order_release);
    }
}

bool tw_python_digest_wants_sample(void)
{
    return !atomic_load_explicit(&is_sampled, memory_order_relaxed) &&
           !atomic_exchange_explicit(&is_sampled, true, memory_order_relaxed);
}

void tw_python_digest_prepare(struct tw_python_sample *sample)
{
    tw_work_stack_run(prepare, sample);
}

bool tw_python_digest_is_off(void)
{
    return is_sampled && !is_on;
}

uint64_t tw_python_digest(const void *thread)
{
    if (!atomic_load_explicit(&is_on, memory_order_acquire))
        return 0;
    uint64_t digest = TW_HASH_START;
    uintptr_t address = innermost_frame(NULL, thread);
    for (size_t i = 0; address && i < MAX_FRAMES; i++) {
        struct tw_python_frame frame;
        if (read_frame(NULL, address, &frame)) {
            /* The hashes are random already, and their factors only tell them from each other. */
            digest += frame.hashes[TW_CODE_FILE] + 3 * frame.hashes[TW_CODE_NAME] +
                      5 * frame.hashes[TW_CODE_LINES] + frame.code * UINT64_C(0xbf58476d1ce4e5b9) +
                      (uint32_t)frame.first_line * UINT64_C(0x94d049bb133111eb) +
                      tw_word_at(address + python.layout.instruction) * TW_SCRAMBLE;
            digest = (digest ^ digest >> 32) * TW_SCRAMBLE;
        }
        address = tw_word_at(address + python.layout.caller);
    }
    return digest | 1;
}
