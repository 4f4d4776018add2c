#include "shim/trace/trace.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "shim/common/environment.h"
#include "shim/core/journal.h"
#include "shim/guest.h"
#include "shim/host/reader.h"
#include "shim/mpi/arguments.h"
#include "shim/mpi/predefined.h"
#include "shim/trace/control.h"
#include "shim/trace/file.h"
#include "shim/trace/inquiry.h"

#define KIND TW_KIND_DATATYPE /* the only one in this version of the format */

enum {
    FAMILIAR_BITS = 10,
    MAX_TEXT = 1024,
    SPINS = 1000,
    NAP_NS = 20000,
    TICKET = 1,
    TICKET_STRANGERS = 2, /* the call names a type that the trace may not explain */
};

atomic_bool tw_trace_on;

static struct {
    atomic_bool taken, started;
    bool paused, closed;
    struct tw_trace_file file;
    size_t journal_read; /* up to here its modules and sites are in the trace */
    pid_t pid;
    int last_thread;
    int64_t last_time;
    uint64_t familiar[1 << FAMILIAR_BITS]; /* a cache of handles that the trace has explained */
} writer;

static _Thread_local int thread_id;
static _Thread_local bool writing;

static __attribute__((noinline)) void wait_for_lock(void)
{
    for (unsigned tries = 0; writer.taken || atomic_exchange(&writer.taken, true); tries++)
        if (tries >= SPINS)
            tw_nap(NAP_NS);
}

/* A mutex would cost twice as much. Fails in a signal handler that has interrupted the writer, and
 * would wait for ever. */
static inline bool lock(void)
{
    if (writing)
        return false;
    writing = true;
    atomic_signal_fence(memory_order_seq_cst);
    if (TW_UNLIKELY(atomic_exchange_explicit(&writer.taken, true, memory_order_acquire)))
        wait_for_lock();
    return true;
}

static inline void unlock(void)
{
    tw_trace_file_commit(&writer.file);
    if (writer.file.cut)
        tw_trace_on = false;
    else if (writer.closed)
        tw_trace_file_close(&writer.file);
    atomic_store_explicit(&writer.taken, false, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
    writing = false;
}

static void put(int64_t number)
{
    tw_trace_file_put(&writer.file, number);
}

static void put_text(const void *bytes, size_t size)
{
    put((int64_t)size);
    for (size_t i = 0; i < size; i++)
        put(((const unsigned char *)bytes)[i]);
}

static inline void name_thread(void)
{
    if (!thread_id)
        thread_id = (int)syscall(SYS_gettid);
    if (thread_id != writer.last_thread) {
        put(TW_TRACE_THREAD);
        put(writer.last_thread = thread_id);
    }
}

static int64_t time_step(void)
{
    int64_t before = writer.last_time;
    writer.last_time = tw_nanoseconds(CLOCK_MONOTONIC);
    return writer.last_time - before;
}

static uint64_t *familiar_slot(uint64_t handle)
{
    return &writer.familiar[handle * UINT64_C(0x9e3779b97f4a7c15) >> (64 - FAMILIAR_BITS)];
}

static void put_predefined(uint64_t handle, const char *name)
{
    put(TW_TRACE_PREDEFINED);
    put((int64_t)handle);
    put_text(name, strlen(name));
    *familiar_slot(handle) = handle;
}

/* Names a predefined type before its first use. False if the handle remains a stranger. */
static inline bool introduce(uint64_t handle)
{
    if (*familiar_slot(handle) == handle)
        return true;
    const char *name = tw_predefined_name(KIND, handle);
    if (name)
        put_predefined(handle, name);
    return name != NULL;
}

/* The upper half of a register that holds an int is rubbish. */
static int64_t narrow(char letter, uintptr_t argument)
{
    if (letter == 'i')
        return (int)argument;
    if (letter == 't')
        return (int64_t)tw_mpi_handle(KIND, argument);
    return tw_trace_is_scalar(letter) ? (int64_t)argument : argument != 0;
}

static int64_t element(char letter, uintptr_t array, int64_t index)
{
    switch (letter) {
    case 'I':
    case 'J':
        return ((const int *)array)[index];
    case 'A':
    case 'B':
        return ((const intptr_t *)array)[index];
    case 'C':
    case 'D':
    case 'd':
        return ((const int64_t *)array)[index];
    case 's':
    case 'r':
        return ((const unsigned char *)array)[index];
    default:
        return (int64_t)tw_mpi_handle_at(KIND, array, index);
    }
}

static inline __attribute__((always_inline)) void put_argument(int index, char letter,
                                                               uintptr_t array, int64_t count)
{
    unsigned char *out = tw_trace_file_room(&writer.file);
    out = tw_trace_encode(out, TW_TRACE_ARGUMENT);
    out = tw_trace_encode(out, index);
    writer.file.cursor = tw_trace_encode(out, count);
    for (int64_t i = 0; i < count && !writer.file.cut; i++)
        put(element(letter, array, i));
}

/* MPI may refuse a count that is too large before it has read that far. */
static int64_t array_length(char letter, uintptr_t array, int64_t count)
{
    const size_t smallest_page = 4096;
    if (count <= 0)
        return count;
    size_t size = (size_t)count * tw_argument_element_size(KIND, letter);
    bool is_on_one_page = size <= smallest_page - array % smallest_page;
    return count <= INT64_MAX / 8 && (is_on_one_page || tw_is_readable(array, size)) ? count : -1;
}

/* How many elements MPI reads at an argument; negative if it is no input pointer. */
static int64_t input_length(enum tw_call call, const char *signature, int index,
                            const uintptr_t *arguments)
{
    int counter = tw_calls[call].length_argument;
    switch (arguments[index] ? signature[index] : 0) {
    case 'p':
        return 1;
    case 's':
        return (int64_t)strnlen((const char *)arguments[index], MAX_TEXT);
    case 'I':
    case 'A':
    case 'C':
    case 'T':
        return array_length(signature[index], arguments[index],
                            narrow(signature[counter], arguments[counter]));
    default:
        return -1;
    }
}

static void put_call(enum tw_call call, const char *signature, const uintptr_t *arguments,
                     uint32_t site)
{
    int64_t step = time_step();
    unsigned char *out = tw_trace_file_room(&writer.file);
    out = tw_trace_encode(out, TW_TRACE_CALL);
    out = tw_trace_encode(out, step);
    out = tw_trace_encode(out, call);
    out = tw_trace_encode(out, (int32_t)site);
    for (int i = 0; signature[i]; i++)
        out = tw_trace_encode(out, narrow(signature[i], arguments[i]));
    writer.file.cursor = out;
}

/* A site is in the journal before any thread has its id, and so in the trace before its calls. */
static __attribute__((noinline)) void put_new_sites(void)
{
    for (size_t used = tw_journal.used; writer.journal_read < used;) {
        const struct tw_wire_header *record = tw_journal_at(writer.journal_read);
        writer.journal_read += record->length;
        if (record->type == TW_WIRE_MODULE ||
            (record->type == TW_WIRE_SITE && record->handle == TW_WIRE_HANDLE(KIND))) {
            put(TW_TRACE_WIRE);
            put_text(record, record->length);
            tw_trace_file_commit(&writer.file);
        }
    }
}

uint64_t tw_trace_before(enum tw_call call, const uintptr_t *arguments, uint32_t site)
{
    const char *signature = tw_calls[call].signature;
    bool explained = true;
    if (!tw_trace_on || tw_calls[call].kind != KIND || !lock())
        return 0;
    if (TW_UNLIKELY(writer.journal_read != tw_journal.used))
        put_new_sites();
    name_thread();
    for (int i = 0; signature[i]; i++)
        if (signature[i] == 't')
            explained &= introduce(narrow('t', arguments[i]));
    put_call(call, signature, arguments, site);
    for (int i = 0; signature[i]; i++) {
        if (tw_trace_is_scalar(signature[i]))
            continue;
        /* If this pointer is what crashes the call, the call is in the trace already. */
        tw_trace_file_commit(&writer.file);
        int64_t count = input_length(call, signature, i, arguments);
        if (signature[i] == 'T' || signature[i] == 'p')
            for (int64_t k = 0; k < count; k++)
                explained &= introduce(tw_mpi_handle_at(KIND, arguments[i], k));
        if (count >= 0)
            put_argument(i, signature[i], arguments[i], count);
    }
    if (tw_calls[call].role == TW_ROLE_FREE && arguments[0])
        *familiar_slot(tw_mpi_handle_at(KIND, arguments[0], 0)) = 0;
    unlock();
    return explained ? TICKET : TICKET | TICKET_STRANGERS;
}

/* Only MPI can tell an f90 type, or a rare named one, from a derived type. It is safe to ask about
 * a handle that it has just accepted or handed out. */
static void ask_about(uint64_t handle)
{
    char name[TW_INQUIRY_NAME_SIZE];
    if (!lock())
        return;
    bool known = introduce(handle);
    unlock();
    if (known)
        return;
    if (tw_inquiry_predefined(handle, name) && lock()) {
        put_predefined(handle, name);
        unlock();
    }
}

static void ask_about_inputs(enum tw_call call, const char *signature, const uintptr_t *arguments)
{
    int counter = tw_calls[call].length_argument;
    for (int i = 0; signature[i]; i++) {
        if (signature[i] == 't')
            ask_about(narrow('t', arguments[i]));
        if (signature[i] != 'T')
            continue;
        /* MPI need not have looked at the type of an empty block. */
        for (int64_t k = 0; k < narrow(signature[counter], arguments[counter]); k++)
            if (element(signature[1], arguments[1], k) > 0)
                ask_about(tw_mpi_handle_at(KIND, arguments[i], k));
    }
}

/* How many elements a successful call has written at an argument; negative if it is no output. */
static int64_t output_length(char letter, uintptr_t argument, const struct tw_envelope *envelope)
{
    switch (argument ? letter : 0) {
    case 'o':
    case 'u':
    case 'd':
        return 1;
    case 'r':
        return (int64_t)strnlen((const char *)argument, MAX_TEXT);
    case 'J':
        return envelope->integers;
    case 'B':
        return envelope->addresses;
    case 'D':
        return envelope->large_counts;
    case 'U':
        return envelope->datatypes;
    default:
        return -1;
    }
}

static struct tw_envelope ask_about_outputs(const char *signature, const uintptr_t *arguments)
{
    struct tw_envelope envelope = {0};
    if (signature[0] == 't')
        envelope = tw_mpi_envelope(narrow('t', arguments[0]));
    for (int i = 0; signature[i]; i++)
        if (signature[i] == 'u' || signature[i] == 'U')
            for (int64_t k = 0; k < output_length(signature[i], arguments[i], &envelope); k++)
                ask_about(tw_mpi_handle_at(KIND, arguments[i], k));
    return envelope;
}

void tw_trace_after(uint64_t ticket, enum tw_call call, const uintptr_t *arguments, int result)
{
    const char *signature = tw_calls[call].signature;
    struct tw_envelope envelope = {0};
    bool has_outputs = result == 0 && tw_calls[call].creates;
    if (!ticket || !writer.started)
        return;
    if (has_outputs && ticket & TICKET_STRANGERS)
        ask_about_inputs(call, signature, arguments);
    if (has_outputs && tw_calls[call].role == TW_ROLE_IRREGULAR_CREATE)
        envelope = ask_about_outputs(signature, arguments);
    if (!lock())
        return;
    name_thread();
    for (int i = 0; has_outputs && signature[i]; i++) {
        int64_t count = output_length(signature[i], arguments[i], &envelope);
        if (count >= 0)
            put_argument(i, signature[i], arguments[i], count);
        if (count > 0 && signature[i] == 'o')
            *familiar_slot(tw_mpi_handle_at(KIND, arguments[i], 0)) =
                tw_mpi_handle_at(KIND, arguments[i], 0);
    }
    unsigned char *out = tw_trace_encode(tw_trace_file_room(&writer.file), TW_TRACE_RETURN);
    writer.file.cursor = tw_trace_encode(out, result);
    unlock();
}

static void announce_pause(void)
{
    name_thread();
    put(TW_TRACE_CONTROL);
    put(time_step());
    put(!writer.paused);
}

void tw_trace_pause(bool paused)
{
    if (!writer.started) {
        writer.paused = paused;
    } else if (lock()) {
        if (paused != writer.paused) {
            writer.paused = paused;
            tw_trace_on = !paused;
            /* A handle may come to mean another type meanwhile. */
            memset(writer.familiar, 0, sizeof writer.familiar);
            announce_pause();
        }
        unlock();
    }
}

static struct tw_trace_header describe(const struct tw_trace_setup *setup)
{
    struct tw_trace_header header = {.magic = TW_TRACE_MAGIC,
                                     .version = TW_TRACE_VERSION,
                                     .abi = tw_mpi.abi,
                                     .length = sizeof header,
                                     .rank = setup->rank,
                                     .world_size = setup->world_size,
                                     .pid = getpid(),
                                     .start_ticks = setup->start_ticks,
                                     .started_ns = tw_nanoseconds(CLOCK_REALTIME)};
    gethostname(header.host, sizeof header.host - 1);
    snprintf(header.job, sizeof header.job, "%s", setup->job);
    snprintf(header.program, sizeof header.program, "%s", program_invocation_short_name);
    snprintf(header.mpi, sizeof header.mpi, "%s", tw_mpi.version);
    return header;
}

void tw_trace_start(const struct tw_trace_setup *setup)
{
    const char *directory = tw_getenv(TW_ENV_TRACE);
    if (!directory || !*directory)
        return;
    struct tw_trace_header header = describe(setup);
    writer.pid = getpid();
    writer.last_time = tw_nanoseconds(CLOCK_MONOTONIC);
    tw_trace_file_create(&writer.file, directory, &header);
    if (!writer.file.cut && lock()) {
        if (writer.paused)
            announce_pause();
        writer.started = true;
        tw_trace_on = !writer.paused;
        unlock();
    }
}

bool tw_trace_is_cut(void)
{
    return writer.file.cut;
}

void tw_trace_forked(void)
{
    int saved_errno = errno;
    tw_trace_on = writer.started = false;
    tw_descriptor_close(&writer.file.descriptor);
    errno = saved_errno;
}

/* Other libraries' destructors may yet free types: from now on each record closes the file anew. */
__attribute__((destructor)) static void close_trace(void)
{
    /* A child of _Fork has not been told of the fork. */
    if (writer.started && writer.pid == getpid() && lock()) {
        writer.closed = true;
        unlock();
    }
}
