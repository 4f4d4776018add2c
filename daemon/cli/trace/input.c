#include "cli/trace/input.h"

#include <byteswap.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "shim/common/proc.h"

#define NAP_SECONDS 0.05

static const char magic[] = TW_TRACE_MAGIC;

/* Short only at the end of the file, or with read_errno set. */
static size_t read_fully(struct tw_trace_input *input, void *bytes, size_t size)
{
    size_t done = 0;
    while (done < size) {
        ssize_t got = read(input->fd, (char *)bytes + done, size - done);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            input->read_errno = errno;
        if (got <= 0)
            break;
        done += got;
    }
    return done;
}

bool tw_trace_input_is_local(const struct tw_trace_input *input)
{
    char host[sizeof input->header.host] = "";
    gethostname(host, sizeof host - 1);
    return strcmp(host, input->header.host) == 0;
}

static bool writer_runs(const struct tw_trace_input *input)
{
    struct tw_proc_stat writer = tw_proc_stat_of((int)input->header.pid);
    return writer.state && writer.state != 'Z' && writer.start_ticks == input->header.start_ticks &&
           tw_trace_input_is_local(input);
}

static int check_header(const struct tw_trace_header *header, size_t size, const char *name,
                        struct tw_error *error)
{
    if (size == 0)
        return tw_fail(error, "%s is empty", name);
    if (memcmp(header->magic, magic, size < sizeof magic ? size : sizeof magic) != 0)
        return tw_fail(error, "%s is not a typewatch trace; 'typewatch run --trace DIR' writes one",
                       name);
    if (header->version > UINT16_MAX && bswap_32(header->version) <= UINT16_MAX)
        return tw_fail(error, "%s is from a machine of the other byte order; read it there", name);
    if (header->version > TW_TRACE_VERSION)
        return tw_fail(error,
                       "%s is a trace of version %" PRIu32 " and this typewatch reads up to %d; "
                       "use the newer typewatch that wrote it",
                       name, header->version, TW_TRACE_VERSION);
    if (size < sizeof *header)
        return tw_fail(error, "%s is truncated within its header, and holds no call", name);
    if (header->version == 0 || header->abi < TW_ABI_MPICH || header->abi > TW_ABI_STANDARD ||
        header->length < sizeof *header || header->state > TW_TRACE_CUT_BY_ERROR)
        return tw_fail(error, "%s has a damaged header", name);
    return 0;
}

int tw_trace_input_open(struct tw_trace_input *input, int fd, const char *name,
                        struct tw_error *error)
{
    struct tw_trace_header *header = &input->header;
    memset(input, 0, offsetof(struct tw_trace_input, buffer));
    input->fd = fd;
    input->offset = read_fully(input, header, sizeof *header);
    if (input->read_errno == EISDIR)
        return tw_fail(error, "%s is a directory; name one rank's .trace file in it", name);
    if (input->read_errno)
        return tw_fail(error, "cannot read %s: %s", name, strerror(input->read_errno));
    if (check_header(header, input->offset, name, error) != 0)
        return -1;
    header->job[sizeof header->job - 1] = header->host[sizeof header->host - 1] = '\0';
    header->program[sizeof header->program - 1] = header->mpi[sizeof header->mpi - 1] = '\0';
    input->writer_runs = writer_runs(input);
    return 0;
}

static void wait_for_more(struct tw_trace_input *input)
{
    struct tw_trace_header now;
    for (;;) {
        /* In this order, so that a writer's last records are not missed. */
        input->writer_runs = writer_runs(input);
        if (pread(input->fd, &now, sizeof now, 0) != sizeof now)
            return;
        input->header.length = now.length;
        input->header.state = now.state;
        input->header.error = now.error;
        if (now.length > input->offset || now.state > TW_TRACE_CLOSED || !input->writer_runs)
            return;
        input->before_waiting();
        tw_clock_sleep(NAP_SECONDS);
    }
}

static bool refill(struct tw_trace_input *input)
{
    if (input->exhausted)
        return false;
    if (input->before_waiting && input->offset >= input->header.length)
        wait_for_more(input);
    uint64_t left = input->header.length > input->offset ? input->header.length - input->offset : 0;
    input->next = 0;
    input->filled =
        read_fully(input, input->buffer, left < sizeof input->buffer ? left : sizeof input->buffer);
    input->offset += input->filled;
    input->exhausted = input->filled == 0;
    input->truncated = input->exhausted && left > 0;
    return !input->exhausted;
}

int64_t tw_trace_input_number(struct tw_trace_input *input)
{
    uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        if (input->next == input->filled && !refill(input))
            return 0;
        unsigned char byte = input->buffer[input->next++];
        bits |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return (int64_t)(bits >> 1) ^ -(int64_t)(bits & 1);
    }
    input->overlong = true;
    return 0;
}

uint64_t tw_trace_input_position(const struct tw_trace_input *input)
{
    return input->offset - (input->filled - input->next);
}
