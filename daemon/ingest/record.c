#include "ingest/record.h"

#include <string.h>

static const struct {
    size_t size, strings;
} shapes[] = {
    [TW_WIRE_HELLO] = {sizeof(struct tw_wire_hello), TW_HELLO_STRINGS},
    [TW_WIRE_PROCESS] = {sizeof(struct tw_wire_process), 0},
    [TW_WIRE_MODULE] = {sizeof(struct tw_wire_module), 1},
    [TW_WIRE_SITE] = {sizeof(struct tw_wire_site), 1},
    [TW_WIRE_TOTAL] = {sizeof(struct tw_wire_total), 0},
    [TW_WIRE_NAME] = {sizeof(struct tw_wire_name), 1},
    [TW_WIRE_FINDING] = {sizeof(struct tw_wire_finding), 1},
    [TW_WIRE_EVENT] = {sizeof(struct tw_wire_event), 0},
    [TW_WIRE_REGION] = {sizeof(struct tw_wire_region), 1},
    [TW_WIRE_KIND] = {sizeof(struct tw_wire_kind), 0},
    [TW_WIRE_DEADLINE] = {sizeof(struct tw_wire_deadline), 0},
    [TW_WIRE_LAUNCH] = {sizeof(struct tw_wire_launch), 2},
    [TW_WIRE_CURVE] = {sizeof(struct tw_wire_curve), 0},
};

struct tw_wire_frame tw_record_frame(const struct tw_record *record, size_t index)
{
    struct tw_wire_frame frame;
    memcpy(&frame, record->frames + index * sizeof frame, sizeof frame);
    return frame;
}

const char *tw_record_string(const char **cursor)
{
    const char *text = *cursor;
    *cursor += strlen(text) + 1;
    return text;
}

size_t tw_record_hello(const struct tw_record *hello, const char *strings[TW_HELLO_STRINGS],
                       const char *words[], size_t most)
{
    const char *cursor = hello->strings;
    size_t count = 0;
    for (size_t i = 0; i < TW_HELLO_STRINGS; i++)
        strings[i] = tw_record_string(&cursor);
    while (count < hello->hello.argument_count && count < most)
        words[count++] = tw_record_string(&cursor);
    return count;
}

/* Looked at before anything else, since another version may lay out all the rest differently. */
static int check_version(const char *bytes, size_t size, struct tw_error *error)
{
    struct tw_wire_hello hello = {0};
    memcpy(&hello, bytes, size < sizeof hello ? size : sizeof hello);
    if (hello.magic != TW_WIRE_MAGIC)
        return tw_fail(error, "malformed record: a hello that is not typewatch's");
    if (hello.version < TW_WIRE_OLDEST_VERSION || hello.version > TW_WIRE_VERSION)
        return tw_fail(error,
                       "unknown protocol version %u (this daemon speaks %d to %d); use the "
                       "libtypewatch.so that came with it",
                       hello.version, TW_WIRE_OLDEST_VERSION, TW_WIRE_VERSION);
    return 0;
}

static int check_tail(struct tw_record *record, const char *end, struct tw_error *error)
{
    size_t strings = shapes[record->header.type].strings;
    if (record->header.type == TW_WIRE_HELLO)
        strings += record->hello.argument_count;
    if (record->header.type == TW_WIRE_SITE) {
        size_t count = record->site.frame_count, size = count * sizeof(struct tw_wire_frame);
        if (count > TW_WIRE_MAX_FRAMES || size > (size_t)(end - record->frames))
            return tw_fail(error, "malformed record: a stack of %zu frames", count);
        record->strings += size;
        for (size_t i = 0; i < count; i++)
            strings += tw_record_frame(record, i).module == TW_WIRE_SCRIPT ? 2 : 0;
    }
    for (const char *next = record->strings; strings > 0; strings--, next++)
        if (!(next = memchr(next, '\0', end - next)))
            return tw_fail(error, "malformed record: a string runs past its end");
    return 0;
}

int tw_record_read(const void *bytes, size_t size, struct tw_record *record, struct tw_error *error)
{
    struct tw_wire_header header;
    if (size < sizeof header)
        return tw_fail(error, "malformed record: %zu stray bytes", size);
    memcpy(&header, bytes, sizeof header);
    if (header.type == TW_WIRE_HELLO && check_version(bytes, size, error) != 0)
        return -1;
    if (header.type == 0 || header.type >= sizeof shapes / sizeof *shapes)
        return tw_fail(error, "malformed record: unknown type %u", header.type);
    size_t fixed = shapes[header.type].size;
    if (header.length < fixed || header.length > size || header.length % 8 != 0 ||
        header.length > TW_WIRE_MAX_PACKET)
        return tw_fail(error, "malformed record: type %u with length %u", header.type,
                       header.length);
    if (header.handle >= TW_WIRE_HANDLE(TW_KIND_COUNT) ||
        (header.type == TW_WIRE_KIND && !header.handle))
        return tw_fail(error, "malformed record: unknown kind of handle %u", header.handle);
    memcpy(record, bytes, fixed);
    record->frames = record->strings = (const char *)bytes + fixed;
    return check_tail(record, (const char *)bytes + header.length, error);
}
