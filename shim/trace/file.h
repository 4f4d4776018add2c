/* file.h: the trace file, written through a moving window of mapped memory. One thread at a time.
 *
 * Disk space is reserved before it is mapped, so that no store can raise a signal. Once the file
 * cannot grow it is marked as cut, and all that is put after that is dropped. */
#ifndef TW_TRACE_FILE_H
#define TW_TRACE_FILE_H

#include <stdatomic.h>
#include <stddef.h>

#include "shim/host/descriptor.h"
#include "shim/trace/format.h"

enum {
    TW_TRACE_PIECE = 16 /* the most numbers that one tw_trace_file_room is good for */
};

struct tw_trace_file {
    unsigned char *cursor, *end; /* the free part of the window */
    unsigned char *window;
    size_t window_size;
    uint64_t window_offset, reserved, limit;
    struct tw_trace_header *header;
    struct tw_descriptor descriptor;
    mode_t mode;
    atomic_bool cut;
    unsigned char dropped[TW_TRACE_PIECE * TW_TRACE_MAX_NUMBER_SIZE];
};

/* Makes a new file in `directory`, named after `header`. If it cannot, `cut` is set. */
void tw_trace_file_create(struct tw_trace_file *file, const char *directory,
                          const struct tw_trace_header *header);

/* Gives back the space that was not used. More may still be put. */
void tw_trace_file_close(struct tw_trace_file *file);

void tw_trace_file_advance(struct tw_trace_file *file);

/* Where the next TW_TRACE_PIECE numbers go. Store the place after them in `cursor`. */
static inline unsigned char *tw_trace_file_room(struct tw_trace_file *file)
{
    if (__builtin_expect(file->end - file->cursor < (ptrdiff_t)sizeof file->dropped, 0))
        tw_trace_file_advance(file);
    return file->cursor;
}

static inline unsigned char *tw_trace_encode(unsigned char *out, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
    for (; bits >= 0x80; bits >>= 7)
        *out++ = bits | 0x80;
    *out++ = bits;
    return out;
}

/* Makes what was put, which must be whole records, part of the trace. */
static inline void tw_trace_file_commit(struct tw_trace_file *file)
{
    if (file->window)
        __atomic_store_n(&file->header->length, file->window_offset + (file->cursor - file->window),
                         __ATOMIC_RELEASE);
}

#endif
