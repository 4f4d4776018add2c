#include "cli/trace/line.h"

#include <inttypes.h>
#include <limits.h>

#include "cli/trace/words.h"

void tw_trace_write_comment_text(FILE *out, const char *text)
{
    char copy[PATH_MAX];
    *stpncpy(copy, text, strnlen(text, sizeof copy - 1)) = '\0';
    tw_text_disarm(copy);
    for (char *slash = copy; (slash = strchr(slash, '/')); slash++)
        if (slash[1] == '*' || (slash > copy && strchr("*?", slash[-1])))
            *slash = '|';
    fputs(copy, out);
}

static void write_string(FILE *out, const struct tw_traced_argument *argument)
{
    fputc('"', out);
    for (size_t i = 0; i < argument->count; i++) {
        unsigned char byte = argument->numbers[i];
        bool begins_trigraph = byte == '?' && i > 0 && argument->numbers[i - 1] == '?';
        if (byte == '"' || byte == '\\' || begins_trigraph)
            fputc('\\', out);
        fprintf(out, byte >= ' ' && byte <= '~' ? "%c" : "\\%03o", byte);
    }
    fputc('"', out);
}

static void write_number(FILE *out, const struct tw_trace_line *line, int index, int64_t value)
{
    const char *constant = tw_traced_constant(line->call, index, line->header->abi, value);
    if (constant)
        fputs(constant, out);
    else
        fprintf(out, "%" PRId64, value);
}

static void write_elements(FILE *out, const struct tw_trace_line *line, int index)
{
    struct tw_formatted buffer;
    const struct tw_traced_argument *argument = &line->call->arguments[index];
    for (size_t i = 0; i < argument->count; i++) {
        fputs(i ? ", " : "", out);
        if (argument->types)
            fputs(tw_traced_type_name(&argument->types[i], &buffer), out);
        else
            write_number(out, line, index, argument->numbers[i]);
    }
}

static void write_pointee(FILE *out, const struct tw_trace_line *line, int index, char letter)
{
    const struct tw_traced_argument *argument = &line->call->arguments[index];
    if (letter == 'p' || tw_traced_is_output(letter))
        fputc('&', out);
    if (!argument->recorded) {
        fputc('?', out);
    } else if (letter == 's' || letter == 'r') {
        write_string(out, argument);
    } else if (strchr("poud", letter)) {
        write_elements(out, line, index);
    } else {
        fputc('{', out);
        write_elements(out, line, index);
        fputc('}', out);
    }
}

void tw_trace_line_write_argument(FILE *out, const struct tw_trace_line *line, int index)
{
    char letter = tw_traced_call_signature(line->call)[index];
    int64_t value = line->call->arguments[index].value;
    if (letter == 't')
        write_elements(out, line, index);
    else if (letter == 'f')
        fprintf(out, "file_0x%" PRIx64, (uint64_t)value);
    else if (tw_trace_is_scalar(letter))
        write_number(out, line, index, value);
    else if (!value)
        fputs("NULL", out);
    else
        write_pointee(out, line, index, letter);
}

static void write_frame(FILE *out, const struct tw_frame *frame)
{
    char buffer[TW_FRAME_NAME_SIZE];
    const char *source = frame->file ? frame->file : frame->function ? frame->object : NULL;
    tw_trace_write_comment_text(out, tw_frame_name(frame, buffer));
    if (!source)
        return;
    fputs(" (", out);
    tw_trace_write_comment_text(out, tw_text_basename(source));
    if (frame->file && frame->line)
        fprintf(out, ":%" PRIu32, frame->line);
    fputc(')', out);
}

static void write_place(FILE *out, const struct tw_trace_line *line)
{
    const struct tw_stack *stack = line->site ? &line->site->stack : NULL;
    if (line->call->is_control) {
        fputs(line->call->arguments[0].value ? "the trace resumes" : "the trace pauses", out);
    } else if (!stack || stack->depth == 0) {
        fputs("unknown place", out);
    } else if (!line->details) {
        write_frame(out, &stack->frames[tw_stack_lead(stack)]);
    } else {
        for (size_t i = 0; i < stack->depth; i++) {
            fputs(i ? " <- " : "", out);
            write_frame(out, &stack->frames[i]);
        }
    }
}

static void remark_on_types(FILE *out, const struct tw_trace_line *line,
                            const struct tw_traced_argument *argument)
{
    for (size_t i = 0; argument->types && i < argument->count; i++) {
        const struct tw_traced_type *type = &argument->types[i];
        if (type->kind == TW_TRACED_STALE)
            fprintf(out, "t%" PRIu64 " was already freed; ", type->number);
        if (line->details && type->number)
            fprintf(out, "t%" PRIu64 " is 0x%" PRIx64 "; ", type->number, type->handle);
    }
}

void tw_trace_line_write_remark(FILE *out, const struct tw_trace_line *line)
{
    const struct tw_traced_call *call = line->call;
    fputs(" /* ", out);
    if (call->outcome != TW_TRACED_RETURNED)
        fputs(call->outcome == TW_TRACED_UNRECORDED ? "result unknown; " : "did not return; ", out);
    else if (call->result != 0)
        fprintf(out, "failed with error %" PRId64 "; ", call->result);
    if (line->details)
        fprintf(out, "%.6f s; thread %" PRId64 "; ", (double)call->nanoseconds / 1e9, call->thread);
    for (int i = 0; i < TW_CALL_MAX_ARGUMENTS; i++)
        remark_on_types(out, line, &call->arguments[i]);
    if (line->details && line->site)
        fprintf(out, "site %s; ", line->site->id);
    write_place(out, line);
    fputs(" */\n", out);
}

void tw_trace_line_write(FILE *out, const struct tw_trace_line *line)
{
    const char *signature = tw_traced_call_signature(line->call);
    fputs(tw_traced_call_name(line->call), out);
    for (int i = 0; signature[i]; i++) {
        fputs(i ? ", " : "(", out);
        tw_trace_line_write_argument(out, line, i);
    }
    fputs(");", out);
    tw_trace_line_write_remark(out, line);
}
