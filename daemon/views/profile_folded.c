/* Folded stacks, as flame-graph tools read them: "main;step;MPI_Type_vector 1200". */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "document/profile.h"
#include "document/profile_name.h"
#include "document/stack_json.h"
#include "views/text.h"

struct line {
    double weight;
    char stack[];
};

int tw_weight_parse(const char *text, enum tw_weight *weight, struct tw_error *error)
{
    static const char *const names[] = {
        [TW_WEIGHT_LIVE] = "live", [TW_WEIGHT_CREATED] = "created", [TW_WEIGHT_TIME] = "time"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcasecmp(text, names[i]) == 0) {
            *weight = i;
            return 0;
        }
    return tw_fail(error, "unknown weight '%s'; use live, created or time", text);
}

static void write_name(FILE *out, const char *name)
{
    for (; *name; name++)
        fputc(*name == ';' ? ':' : *name, out);
}

static void write_stack(FILE *out, const json_object *site)
{
    char buffer[TW_PROFILE_NAME_SIZE];
    struct tw_stack stack = tw_stack_from_json(tw_json_get(site, "stack"));
    for (size_t i = stack.depth; i-- > 0;) {
        write_name(out, tw_profile_name(&stack.frames[i], buffer));
        fputc(';', out);
    }
    write_name(out, tw_json_text(site, "call"));
    tw_stack_clear(&stack);
}

static void add_line(struct tw_list *lines, const json_object *site, double weight)
{
    char *text = NULL;
    size_t length;
    FILE *memory = open_memstream(&text, &length);
    if (!memory)
        return;
    write_stack(memory, site);
    struct line *line = fclose(memory) == 0 ? malloc(sizeof *line + length + 1) : NULL;
    if (line) {
        line->weight = weight;
        tw_text_disarm(memcpy(line->stack, text, length + 1));
        if (tw_list_append(lines, line) != 0)
            free(line);
    }
    free(text);
}

static void add_lines(struct tw_list *lines, const json_object *sites, enum tw_weight weight)
{
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        const json_object *site = tw_json_at(sites, i);
        double value =
            weight == TW_WEIGHT_TIME
                ? round(1e9 * tw_json_double(site, "seconds"))
                : (double)tw_json_count(site, weight == TW_WEIGHT_LIVE ? "live" : "created");
        if (value > 0)
            add_line(lines, site, value);
    }
}

static int compare_stacks(const void *a, const void *b)
{
    return strcmp((*(struct line *const *)a)->stack, (*(struct line *const *)b)->stack);
}

void tw_profile_write_folded(FILE *out, const json_object *document, enum tw_weight weight)
{
    struct tw_list lines = {0};
    add_lines(&lines, tw_json_get(document, "sites"), weight);
    if (weight == TW_WEIGHT_TIME)
        add_lines(&lines, tw_json_get(document, "call_paths"), weight);
    if (lines.count > 1)
        qsort(lines.items, lines.count, sizeof *lines.items, compare_stacks);
    /* Sites that differ only in their line numbers fold into one stack. */
    double sum = 0;
    for (size_t i = 0; i < lines.count; i++) {
        const struct line *line = lines.items[i];
        sum += line->weight;
        if (i + 1 == lines.count || compare_stacks(&lines.items[i], &lines.items[i + 1]) != 0) {
            fprintf(out, "%s %.0f\n", line->stack, sum);
            sum = 0;
        }
    }
    tw_list_clear(&lines, free);
}
