#include "cli/trace/program.h"

#include <inttypes.h>
#include <stdlib.h>

#include "cli/trace/words.h"

enum {
    CALLS_IN_A_PART = 500,
    LONGEST_INLINE_ARRAY = 32, /* longer ones would crowd the stack */
};

static const char preamble[] =
    "#include <mpi.h>\n"
    "#include <stddef.h>\n"
    "\n"
    "/* Define this to do something with each new type, such as to time a send. */\n"
    "#ifndef BUILT\n"
    "#define BUILT(type) ((void)(type))\n"
    "#endif\n\n";

/* By the letter of an array in a signature. */
static const char *const element_types[] = {
    ['I'] = "int", ['A'] = "MPI_Aint", ['C'] = "MPI_Count", ['T'] = "MPI_Datatype",
    ['J'] = "int", ['B'] = "MPI_Aint", ['D'] = "MPI_Count", ['U'] = "MPI_Datatype",
};

/* Today's mpi.h files no longer declare the MPI-1 names. */
static const char *const current_names[TW_CALL_COUNT] = {
    [TW_CALL_Type_hvector] = "MPI_Type_create_hvector",
    [TW_CALL_Type_hindexed] = "MPI_Type_create_hindexed",
    [TW_CALL_Type_struct] = "MPI_Type_create_struct",
};

void tw_trace_program_begin(struct tw_trace_program *program, FILE *out,
                            const struct tw_trace_header *header)
{
    *program = (struct tw_trace_program){.out = out};
    fputs("/* The datatype calls of ", out);
    tw_trace_write_comment_text(out, header->program);
    if (header->rank >= 0)
        fprintf(out, ", rank %d", header->rank);
    fputs(", traced with ", out);
    tw_trace_write_comment_text(out, header->mpi[0] ? header->mpi : "an unnamed MPI");
    fprintf(out, ".\n * Build it with mpicc and run it on one rank. */\n%s", preamble);
}

/* Declarations go straight to `out`, and so come before the function that uses them. */
static void end_part(struct tw_trace_program *program)
{
    if (!program->part.out)
        return;
    if (tw_buffer_close(&program->part))
        fprintf(program->out, "\nstatic void part%zu(void)\n{\n%s}\n\n", ++program->parts,
                program->part.text);
    free(program->part.text);
    program->part_calls = 0;
}

static void define_f90_function(struct tw_trace_program *program, const char *name)
{
    static const struct {
        const char *kind, *parameters, *arguments;
    } functions[] = {{"f90_integer", "int r", "r"},
                     {"f90_real", "int p, int r", "p, r"},
                     {"f90_complex", "int p, int r", "p, r"}};
    for (unsigned i = 0; i < sizeof functions / sizeof *functions; i++) {
        const char *kind = functions[i].kind;
        if (program->f90_defined & 1U << i || strncmp(name, kind, strlen(kind)) != 0)
            continue;
        program->f90_defined |= 1U << i;
        fprintf(program->out,
                "static MPI_Datatype %s(%s)\n{\n    MPI_Datatype type;\n"
                "    MPI_Type_create_%s(%s, &type);\n    return type;\n}\n",
                kind, functions[i].parameters, kind, functions[i].arguments);
    }
}

static void declare_types(struct tw_trace_program *program,
                          const struct tw_traced_argument *argument, bool output)
{
    for (size_t i = 0; argument->types && i < argument->count; i++) {
        const struct tw_traced_type *type = &argument->types[i];
        if (output && type->number)
            fprintf(program->out, "static MPI_Datatype t%" PRIu64 ";\n", type->number);
        else if (!output && type->name)
            define_f90_function(program, type->name);
    }
}

static void write_array_name(FILE *out, const struct tw_traced_call *call, int index)
{
    fprintf(out, "%s%" PRIu64, tw_traced_parameter(call, index), call->sequence);
}

static void declare_array(FILE *out, const struct tw_traced_call *call, int index, char letter)
{
    fprintf(out, "static %s ", element_types[(int)letter]);
    write_array_name(out, call, index);
}

static void write_input_array(struct tw_trace_program *program, const struct tw_trace_line *line,
                              int index, char letter)
{
    size_t count = line->call->arguments[index].count;
    if (count == 0) {
        fprintf(program->part.out, "(%s[]){0}", element_types[(int)letter]);
    } else if (count <= LONGEST_INLINE_ARRAY || letter == 'T') {
        fprintf(program->part.out, "(%s[])", element_types[(int)letter]);
        tw_trace_line_write_argument(program->part.out, line, index);
    } else {
        declare_array(program->out, line->call, index, letter);
        fputs("[] = ", program->out);
        tw_trace_line_write_argument(program->out, line, index);
        fputs(";\n", program->out);
        write_array_name(program->part.out, line->call, index);
    }
}

/* Each output array of MPI_Type_get_contents has its size in an earlier argument. */
static void write_output_array(struct tw_trace_program *program, const struct tw_traced_call *call,
                               int index, char letter)
{
    int arrays = call->call == TW_CALL_Type_get_contents ? 3 : 4;
    int64_t size = call->arguments[index - arrays].value;
    size_t filled = call->arguments[index].count;
    declare_array(program->out, call, index, letter);
    fprintf(program->out, "[%" PRIu64 "];\n", size > (int64_t)filled ? (uint64_t)size : filled + 1);
    write_array_name(program->part.out, call, index);
}

static void write_argument(struct tw_trace_program *program, const struct tw_trace_line *line,
                           int index, char letter)
{
    struct tw_formatted buffer;
    const struct tw_traced_argument *argument = &line->call->arguments[index];
    declare_types(program, argument, tw_traced_is_output(letter));
    if (argument->value && strchr("IACT", letter))
        write_input_array(program, line, index, letter);
    else if (argument->value && strchr("JBDU", letter))
        write_output_array(program, line->call, index, letter);
    else if (argument->value && letter == 'o' && !argument->recorded)
        fputs("&(MPI_Datatype){MPI_DATATYPE_NULL}", program->part.out);
    else if (argument->value && letter == 'p' && argument->types->name)
        fprintf(program->part.out, "&(MPI_Datatype){%s}",
                tw_traced_type_name(argument->types, &buffer));
    else
        tw_trace_line_write_argument(program->part.out, line, index);
}

static void write_new_types(FILE *out, const struct tw_traced_call *call, int index, char letter)
{
    const struct tw_traced_argument *argument = &call->arguments[index];
    for (size_t i = 0; argument->types && i < argument->count; i++) {
        uint64_t number = argument->types[i].number;
        if (number && letter == 'U') {
            fprintf(out, "    t%" PRIu64 " = ", number);
            write_array_name(out, call, index);
            fprintf(out, "[%zu];\n", i);
        }
        if (number)
            fprintf(out, "    BUILT(t%" PRIu64 ");\n", number);
    }
}

static void write_call(struct tw_trace_program *program, const struct tw_trace_line *line)
{
    const char *signature = tw_traced_call_signature(line->call);
    int last = (int)strlen(signature) - 1;
    const char *name = current_names[line->call->call];
    fprintf(program->part.out, "    %s", name ? name : tw_traced_call_name(line->call));
    for (int i = 0; i <= last; i++) {
        fputs(i ? ", " : "(", program->part.out);
        write_argument(program, line, i, signature[i]);
    }
    fputs(");", program->part.out);
    tw_trace_line_write_remark(program->part.out, line);
    if (tw_traced_is_output(signature[last]))
        write_new_types(program->part.out, line->call, last, signature[last]);
}

void tw_trace_program_add(struct tw_trace_program *program, const struct tw_trace_line *line)
{
    if (!program->part.out && !tw_buffer_open(&program->part))
        return;
    if (!line->call->is_control && tw_traced_call_is_repeatable(line->call)) {
        write_call(program, line);
    } else {
        program->left_out += !line->call->is_control;
        fputs("    // ", program->part.out);
        tw_trace_line_write(program->part.out, line);
    }
    if (++program->part_calls == CALLS_IN_A_PART)
        end_part(program);
}

int tw_trace_program_end(struct tw_trace_program *program)
{
    end_part(program);
    fputs("int main(int argc, char **argv)\n{\n    MPI_Init(&argc, &argv);\n", program->out);
    for (size_t part = 1; part <= program->parts; part++)
        fprintf(program->out, "    part%zu();\n", part);
    fputs("    return MPI_Finalize();\n}\n", program->out);
    return tw_allocation_failed() ? -1 : 0;
}
