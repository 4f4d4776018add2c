#include "cli/trace/reader.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/text.h"
#include "shim/trace/limit.h"

enum {
    /* One a thread, and more where an error handler has jumped out of a call. */
    MAX_UNFINISHED = 4096
};

struct unfinished {
    struct tw_traced_call *call;
    struct tw_live_type *freeing;
};

struct tw_trace_reader {
    struct tw_trace_input *input;
    struct tw_traced_sites *sites;
    struct tw_types *types;
    bool keep_origins, ended, blank, damaged;
    struct tw_error damage;
    uint64_t record_start, sequence;
    int64_t thread, nanoseconds;
    struct tw_traced_call *current;
    size_t unfinished_count;
    struct unfinished unfinished[MAX_UNFINISHED + 1]; /* oldest first */
    char text[TW_WIRE_MAX_PACKET + 1];
};

struct tw_trace_reader *tw_trace_reader_create(struct tw_trace_input *input,
                                               struct tw_traced_sites *sites, bool keep_origins)
{
    struct tw_trace_reader *reader = calloc(1, sizeof *reader);
    if (!reader || !(reader->types = tw_types_create())) {
        free(reader);
        return NULL;
    }
    reader->input = input;
    reader->sites = sites;
    reader->keep_origins = keep_origins;
    return reader;
}

void tw_trace_reader_destroy(struct tw_trace_reader *reader)
{
    if (!reader)
        return;
    for (size_t i = 0; i < reader->unfinished_count; i++)
        tw_traced_call_release(reader->unfinished[i].call);
    tw_traced_call_release(reader->current);
    tw_types_destroy(reader->types);
    free(reader);
}

static int64_t number(struct tw_trace_reader *reader)
{
    return tw_trace_input_number(reader->input);
}

/* Whether the numbers that were just read are not to be believed. */
static bool ran_out(const struct tw_trace_reader *reader)
{
    return reader->input->exhausted || reader->input->overlong;
}

static int refuse(struct tw_trace_reader *reader, const char *what)
{
    return tw_fail(&reader->damage, "%s", what);
}

static int lack_memory(struct tw_trace_reader *reader)
{
    return refuse(reader, "more than there is memory for");
}

/* Into reader->text. Returns its length, or -1. */
static int read_text(struct tw_trace_reader *reader)
{
    int64_t length = number(reader);
    if (length < 0 || length >= (int64_t)sizeof reader->text)
        return refuse(reader, "a text of an impossible length");
    for (int i = 0; i < length; i++)
        reader->text[i] = (char)number(reader);
    reader->text[length] = '\0';
    return ran_out(reader) ? -1 : (int)length;
}

/* Memory grows with what is there, not with what the count promises. */
static int read_list(struct tw_trace_reader *reader, struct tw_traced_argument *argument,
                     size_t count)
{
    for (size_t i = 0, capacity = 0; i < count && !ran_out(reader); i++) {
        if (i == capacity) {
            capacity = count < 2 * capacity + 64 ? count : 2 * capacity + 64;
            int64_t *numbers = reallocarray(argument->numbers, capacity, sizeof *numbers);
            if (!numbers)
                return lack_memory(reader);
            argument->numbers = numbers;
        }
        argument->numbers[i] = number(reader);
    }
    if (ran_out(reader))
        return -1;
    argument->count = count;
    return 0;
}

static int name_types(struct tw_trace_reader *reader, struct tw_traced_argument *argument,
                      const int64_t *handles)
{
    if (argument->count && !(argument->types = calloc(argument->count, sizeof *argument->types)))
        return lack_memory(reader);
    for (size_t i = 0; i < argument->count; i++)
        argument->types[i] = tw_types_find(reader->types, handles[i]);
    argument->recorded = true;
    return 0;
}

static struct tw_traced_call *new_call(struct tw_trace_reader *reader)
{
    reader->nanoseconds += number(reader);
    struct tw_traced_call *call = malloc(sizeof *call);
    if (call)
        *call = (struct tw_traced_call){.sequence = ++reader->sequence,
                                        .nanoseconds = reader->nanoseconds,
                                        .thread = reader->thread,
                                        .site = -1,
                                        .references = 1};
    return call;
}

static int read_control(struct tw_trace_reader *reader)
{
    struct tw_traced_call *call = new_call(reader);
    if (!call)
        return lack_memory(reader);
    call->is_control = true;
    call->arguments[0].value = number(reader) != 0;
    if (ran_out(reader)) {
        tw_traced_call_release(call);
        return -1;
    }
    reader->current = call;
    tw_types_forget_stale(reader->types);
    return 0;
}

static int read_scalars(struct tw_trace_reader *reader, struct tw_traced_call *call)
{
    int64_t row = number(reader);
    if (row < 0 || row >= TW_CALL_COUNT || tw_calls[row].kind != TW_KIND_DATATYPE)
        return refuse(reader, "a call of an unknown routine");
    call->call = row;
    call->site = number(reader);
    const char *signature = tw_traced_call_signature(call);
    for (int i = 0; signature[i]; i++) {
        struct tw_traced_argument *argument = &call->arguments[i];
        argument->value = number(reader);
        argument->count = signature[i] == 't';
        if (signature[i] == 't' && name_types(reader, argument, &argument->value) != 0)
            return -1;
    }
    return ran_out(reader) ? -1 : 0;
}

static void finish(struct tw_trace_reader *reader, struct unfinished *entry,
                   enum tw_traced_outcome outcome)
{
    reader->current = entry->call;
    reader->current->outcome = outcome;
    if (entry->freeing)
        tw_types_end_free(reader->types, entry->freeing,
                          outcome == TW_TRACED_RETURNED && entry->call->result == 0);
    reader->unfinished_count--;
    memmove(entry, entry + 1,
            (reader->unfinished + reader->unfinished_count - entry) * sizeof *entry);
}

static int read_call(struct tw_trace_reader *reader)
{
    struct tw_traced_call *call = new_call(reader);
    if (!call)
        return lack_memory(reader);
    if (read_scalars(reader, call) != 0) {
        tw_traced_call_release(call);
        return -1;
    }
    reader->unfinished[reader->unfinished_count++] = (struct unfinished){.call = call};
    if (reader->unfinished_count > MAX_UNFINISHED)
        finish(reader, reader->unfinished, TW_TRACED_NEVER_RETURNED);
    return 0;
}

static struct unfinished *innermost(struct tw_trace_reader *reader)
{
    for (size_t i = reader->unfinished_count; i-- > 0;)
        if (reader->unfinished[i].call->thread == reader->thread)
            return &reader->unfinished[i];
    return NULL;
}

static int read_argument(struct tw_trace_reader *reader)
{
    struct unfinished *entry = innermost(reader);
    int64_t index = number(reader), count = number(reader);
    const char *signature = entry ? tw_traced_call_signature(entry->call) : "";
    if (!entry || index < 0 || index >= (int64_t)strlen(signature))
        return refuse(reader, "an argument that belongs to no call");
    char letter = signature[index];
    struct tw_traced_argument *argument = &entry->call->arguments[index];
    if (tw_trace_is_scalar(letter) || argument->recorded || count < 0 ||
        (strchr("poud", letter) && count != 1))
        return refuse(reader, "an impossible argument");
    if (read_list(reader, argument, count) != 0 ||
        (tw_traced_is_type(letter) && name_types(reader, argument, argument->numbers) != 0))
        return -1;
    argument->recorded = true;
    if (entry->call->call == TW_CALL_Type_free && count > 0)
        entry->freeing = tw_types_begin_free(reader->types, argument->numbers[0]);
    return 0;
}

/* The writer learns that a handle is an f90 type only once MPI has accepted it. */
static void recognise_inputs(struct tw_trace_reader *reader, struct tw_traced_argument *argument)
{
    for (size_t i = 0; argument->types && i < argument->count; i++) {
        struct tw_traced_type *type = &argument->types[i];
        if (type->kind != TW_TRACED_UNKNOWN && type->kind != TW_TRACED_STALE)
            continue;
        struct tw_traced_type now = tw_types_find(reader->types, type->handle);
        if (now.kind == TW_TRACED_PREDEFINED)
            *type = now;
    }
}

static int adopt_outputs(struct tw_trace_reader *reader, struct tw_traced_call *call,
                         struct tw_traced_argument *argument, bool constructed)
{
    bool rebuildable = tw_traced_call_is_repeatable(call);
    for (size_t i = 0; argument->types && i < argument->count; i++) {
        struct tw_traced_type *type = &argument->types[i];
        if (!constructed && type->kind == TW_TRACED_PREDEFINED)
            continue;
        struct tw_live_type *live = tw_types_add(reader->types, type->handle, !constructed);
        if (!live)
            return lack_memory(reader);
        live->type.rebuildable = rebuildable;
        *type = live->type;
        if (reader->keep_origins) {
            live->origin = call;
            call->references++;
        }
    }
    return 0;
}

static int read_return(struct tw_trace_reader *reader)
{
    struct unfinished *entry = innermost(reader);
    int64_t result = number(reader);
    if (!entry || ran_out(reader))
        return refuse(reader, "a return from no call");
    struct tw_traced_call *call = entry->call;
    const char *signature = tw_traced_call_signature(call);
    call->result = result;
    finish(reader, entry, TW_TRACED_RETURNED);
    for (int i = 0; signature[i]; i++)
        if (!tw_traced_is_output(signature[i]))
            recognise_inputs(reader, &call->arguments[i]);
        else if (adopt_outputs(reader, call, &call->arguments[i], signature[i] == 'o') != 0)
            return -1;
    return 0;
}

static int read_record(struct tw_trace_reader *reader, int64_t tag)
{
    int length;
    uint64_t handle;
    switch (tag) {
    case TW_TRACE_WIRE:
        if ((length = read_text(reader)) < 0)
            return -1;
        return tw_traced_sites_add(reader->sites, reader->text, length, &reader->damage);
    case TW_TRACE_PREDEFINED:
        handle = number(reader);
        if (read_text(reader) < 0)
            return -1;
        return tw_types_predefine(reader->types, handle, reader->text) ? lack_memory(reader) : 0;
    case TW_TRACE_THREAD:
        reader->thread = number(reader);
        return 0;
    case TW_TRACE_CONTROL:
        return read_control(reader);
    case TW_TRACE_CALL:
        return read_call(reader);
    case TW_TRACE_ARGUMENT:
        return read_argument(reader);
    case TW_TRACE_RETURN:
        return read_return(reader);
    default:
        return refuse(reader, "a record of an unknown kind");
    }
}

static void advance(struct tw_trace_reader *reader)
{
    reader->record_start = tw_trace_input_position(reader->input);
    int64_t tag = number(reader);
    if (tag == 0 && !reader->input->overlong) {
        /* Zeros are reserved space whose contents never reached the disk. */
        reader->blank = !reader->input->exhausted;
        reader->ended = true;
    } else if (read_record(reader, tag) != 0 || ran_out(reader)) {
        if (ran_out(reader))
            refuse(reader, "a record that does not end");
        reader->damaged = !reader->input->truncated;
        reader->ended = true;
    }
}

/* The outputs of a call whose return is missing name no type. */
static void drop_outputs(struct tw_traced_call *call)
{
    const char *signature = tw_traced_call_signature(call);
    for (int i = 0; signature[i]; i++)
        if (tw_traced_is_output(signature[i])) {
            call->arguments[i].recorded = false;
            call->arguments[i].count = 0;
        }
}

const struct tw_traced_call *tw_trace_reader_next(struct tw_trace_reader *reader)
{
    const struct tw_trace_input *input = reader->input;
    tw_traced_call_release(reader->current);
    reader->current = NULL;
    while (!reader->current && !reader->ended)
        advance(reader);
    if (!reader->current && reader->unfinished_count > 0) {
        bool reaches_the_end = input->header.state <= TW_TRACE_CLOSED && !input->writer_runs &&
                               !input->truncated && !reader->blank && !reader->damaged;
        finish(reader, reader->unfinished,
               reaches_the_end ? TW_TRACED_NEVER_RETURNED : TW_TRACED_UNRECORDED);
    }
    if (reader->current && reader->current->outcome != TW_TRACED_RETURNED)
        drop_outputs(reader->current);
    return reader->current;
}

const struct tw_types *tw_trace_reader_types(const struct tw_trace_reader *reader)
{
    return reader->types;
}

static void explain_state(const struct tw_trace_input *input, struct tw_error *why)
{
    const struct tw_trace_header *header = &input->header;
    struct tw_formatted size = tw_format_bytes((int64_t)header->length);
    if (header->state == TW_TRACE_CUT_BY_LIMIT)
        tw_fail(why, "was cut at %s by the size limit; " TW_ENV_TRACE_LIMIT " raises it",
                size.text);
    else if (header->state == TW_TRACE_CUT_BY_ULIMIT)
        tw_fail(why, "was cut at %s by the job's 'ulimit -f'", size.text);
    else if (header->state != TW_TRACE_OPEN)
        tw_fail(why, "was cut at %s: %s", size.text, strerror(header->error));
    else if (input->writer_runs)
        tw_fail(why, "is still being written; --follow waits for more");
    else if (tw_trace_input_is_local(input))
        tw_fail(why, "ends where its process crashed, aborted or was killed");
    else
        tw_fail(why,
                "ends where its process crashed, aborted or was killed, or that still runs "
                "on %s and can be followed there",
                header->host);
}

enum tw_trace_ending tw_trace_reader_ending(const struct tw_trace_reader *reader,
                                            struct tw_error *why)
{
    const struct tw_trace_input *input = reader->input;
    if (input->read_errno)
        tw_fail(why, "cannot be read to its end: %s", strerror(input->read_errno));
    else if (reader->damaged)
        tw_fail(why, "is damaged at byte %" PRIu64 ": %s", reader->record_start,
                reader->damage.text);
    else if (input->truncated || reader->blank)
        tw_fail(why, "is truncated: %" PRIu64 " of its %" PRIu64 " bytes could be read",
                reader->record_start, input->header.length);
    else if (input->header.state != TW_TRACE_CLOSED)
        explain_state(input, why);
    else
        return TW_TRACE_WHOLE;
    return input->read_errno || reader->damaged ? TW_TRACE_DAMAGED : TW_TRACE_SHORT;
}
