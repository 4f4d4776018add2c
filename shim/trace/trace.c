#include "shim/trace/trace.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/common/environment.h"
#include "shim/common/hash.h"
#include "shim/core/journal.h"
#include "shim/core/lock.h"
#include "shim/guest.h"
#include "shim/host/reader.h"
#include "shim/mpi/arguments.h"
#include "shim/mpi/predefined.h"
#include "shim/trace/file.h"
#include "shim/trace/inquiry.h"

#define KIND TW_KIND_DATATYPE /* the only one in this version of the format */

enum {
    FAMILIAR_BITS = 10,
    MAX_TEXT = 1024,
    TICKET = 1,
    TICKET_STRANGERS = 2, /* the call names a type that the trace may not explain */
};

atomic_bool tw_trace_on;

static struct {
    struct tw_spin_lock lock;
    atomic_bool started;
    bool paused, closed;
    struct tw_trace_file file;
    size_t journal_read; /* up to here its modules and sites are in the trace */
    pid_t pid;
    int last_thread;
    int64_t last_time;
    uint64_t familiar[1 << FAMILIAR_BITS]; /* a cache of handles that the trace has explained */
} writer;

static _Thread_local int thread_id;

/* Fails in a signal handler that has interrupted the writer, and would wait for ever. */
static inline bool lock(void)
{
    if (tw_spin_lock_is_mine(&writer.lock))
        return false;
    tw_spin_lock_take(&writer.lock);
    return true;
}

static inline void unlock(void)
{
    tw_trace_file_commit(&writer.file);
    if (writer.file.cut)
        tw_trace_on = false;
    else if (writer.closed)
        tw_trace_file_close(&writer.file);
    tw_spin_lock_release(&writer.lock);
}

static TW_INLINE void put(int64_t number)
{
    writer.file.cursor = tw_trace_encode(tw_trace_file_room(&writer.file), number);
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
    return &writer.familiar[handle * TW_SCRAMBLE >> (64 - FAMILIAR_BITS)];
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
    if (letter == 't')
        return (int64_t)tw_mpi_handle(KIND, argument);
    return tw_trace_is_scalar(letter) ? tw_argument_number(letter, argument) : argument != 0;
}

static int64_t element(char letter, uintptr_t array, int64_t index)
{
    if (letter == 'o' || letter == 'p' || letter == 'u' || letter == 'T' || letter == 'U')
        return (int64_t)tw_mpi_handle_at(KIND, array, index);
    if (letter == 's' || letter == 'r')
        return ((const unsigned char *)array)[index];
    return tw_argument_element(letter == 'J' ? 'I' : letter, array, index);
}

static TW_INLINE void put_argument(int index, char letter, uintptr_t array, int64_t count)
{
    unsigned char *out = tw_trace_file_room(&writer.file);
    out = tw_trace_encode(out, TW_TRACE_ARGUMENT);
    out = tw_trace_encode(out, index);
    writer.file.cursor = tw_trace_encode(out, count);
    for (int64_t i = 0; i < count && !writer.file.cut; i++)
        put(element(letter, array, i));
}

/* How many elements MPI reads at an argument; negative if it is no input pointer. */
static int64_t input_length(enum tw_call call, int index, const uintptr_t *arguments)
{
    const size_t smallest_page = 4096;
    const uintptr_t array = arguments[index];
    const char letter = array ? tw_calls[call].signature[index] : '\0';
    if (letter == 's')
        return (int64_t)strnlen((const char *)array, MAX_TEXT);
    if (!tw_argument_is_array(letter))
        return letter == 'p' ? 1 : -1;
    /* MPI may refuse a count that is too large before it has read that far. */
    int64_t count = tw_arguments_length(call, arguments);
    if (count < 0 || count > INT64_MAX / 8)
        return -1;
    size_t size = (size_t)count * tw_argument_element_size(KIND, letter);
    bool is_on_one_page = size <= smallest_page - array % smallest_page;
    return is_on_one_page || tw_is_readable(array, size) ? count : -1;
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
        int64_t count = input_length(call, i, arguments);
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
    if (!known && tw_inquiry_predefined(handle, name) && lock()) {
        put_predefined(handle, name);
        unlock();
    }
}

static void ask_about_inputs(enum tw_call call, const char *signature, const uintptr_t *arguments)
{
    for (int i = 0; signature[i]; i++) {
        if (signature[i] == 't')
            ask_about(narrow('t', arguments[i]));
        if (signature[i] != 'T')
            continue;
        /* MPI need not have looked at the type of an empty block. */
        for (int64_t k = 0; k < tw_arguments_length(call, arguments); k++)
            if (element(signature[1], arguments[1], k) > 0)
                ask_about(tw_mpi_handle_at(KIND, arguments[i], k));
    }
}

/* How many elements a successful call has written at an argument; negative if it is no output. */
static inline int64_t output_length(char letter, uintptr_t argument,
                                    const struct tw_envelope *envelope)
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
        if (count > 0 && signature[i] == 'o') {
            uint64_t made = element('o', arguments[i], 0);
            *familiar_slot(made) = made;
        }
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

static struct tw_trace_header describe(void)
{
    const struct tw_wire_hello *hello = (const struct tw_wire_hello *)tw_journal_at(0);
    struct tw_trace_header header = {.magic = TW_TRACE_MAGIC,
                                     .version = TW_TRACE_VERSION,
                                     .abi = tw_mpi.abi,
                                     .length = sizeof header,
                                     .pid = getpid(),
                                     .start_ticks = hello->start_ticks,
                                     .started_ns = tw_nanoseconds(CLOCK_REALTIME)};
    tw_lock();
    header.rank = tw_journal.process->rank;
    header.world_size = tw_journal.process->world_size;
    tw_unlock();
    gethostname(header.host, sizeof header.host - 1);
    snprintf(header.job, sizeof header.job, "%s", (const char *)(hello + 1)); /* TW_HELLO_JOB */
    snprintf(header.program, sizeof header.program, "%s", program_invocation_short_name);
    snprintf(header.mpi, sizeof header.mpi, "%s", tw_mpi.version);
    return header;
}

static void start(void)
{
    const char *directory = tw_getenv(TW_ENV_TRACE);
    if (!directory || !*directory)
        return;
    struct tw_trace_header header = describe();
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

void tw_trace_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start);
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
