/* Folded stacks, as flame-graph tools read them: "main;step;MPI_Type_vector 1200". */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/text.h"
#include "document/stack_json.h"
#include "views/text.h"

static void write_name(FILE *out, const char *name)
{
    for (; *name; name++)
        fputc(*name == ';' ? ':' : *name, out);
}

/* Sites that differ only in their line numbers fold into one stack. */
static void add_site(json_object *weights, const json_object *site, double weight)
{
    char name[TW_FRAME_NAME_SIZE];
    struct tw_buffer line;
    if (weight <= 0 || !tw_buffer_open(&line))
        return;
    struct tw_stack stack = tw_stack_from_json(tw_json_get(site, "stack"));
    for (size_t i = stack.depth; i-- > 0;) {
        write_name(line.out, tw_frame_name(&stack.frames[i], name));
        fputc(';', line.out);
    }
    write_name(line.out, tw_json_text(site, "call"));
    tw_stack_clear(&stack);
    if (tw_buffer_close(&line)) {
        tw_text_disarm(line.text);
        tw_json_set_double(weights, line.text, tw_json_double(weights, line.text) + weight);
    }
    free(line.text);
}

static void add_sites(json_object *weights, const json_object *sites, enum tw_weight weight)
{
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        const json_object *site = tw_json_at(sites, i);
        add_site(weights, site,
                 weight == TW_WEIGHT_TIME
                     ? round(1e9 * tw_json_double(site, "seconds"))
                     : (double)tw_json_count(site, weight == TW_WEIGHT_LIVE ? "live" : "created"));
    }
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void tw_profile_write_folded(FILE *out, const json_object *document, enum tw_weight weight)
{
    json_object *weights = tw_json_object();
    struct tw_list stacks = {0};
    add_sites(weights, tw_json_get(document, "sites"), weight);
    if (weight == TW_WEIGHT_TIME)
        add_sites(weights, tw_json_get(document, "call_paths"), weight);
    for (struct tw_json_member at = {.object = weights}; tw_json_next(&at);)
        tw_list_append(&stacks, (char *)at.key);
    tw_list_sort(&stacks, by_text);
    for (size_t i = 0; i < stacks.count; i++)
        fprintf(out, "%s %.0f\n", (char *)stacks.items[i],
                tw_json_double(weights, stacks.items[i]));
    tw_list_clear(&stacks, NULL);
    json_object_put(weights);
}
