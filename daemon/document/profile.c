#include "document/profile.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/json_deferred.h"
#include "base/json_read.h"
#include "base/list.h"
#include "document/stack_json.h"

struct cost {
    int64_t calls;
    double seconds;
};

struct table {
    void *by_name; /* a tsearch tree of the rows */
    struct tw_list rows;
};

/* A routine, a function, or one of a function's neighbours. Only functions use all of it. */
struct row {
    const char *name, *file;
    struct cost own, total;
    bool recursive;
    uint64_t last_stack; /* so that recursion charges a stack to a row once */
    struct table callers, callees;
};

struct tw_profile {
    struct table routines, functions;
    size_t function_count; /* the most that a merged profile had before it was cut */
    uint64_t stacks;
};

static int compare_names(const void *a, const void *b)
{
    const struct row *x = a, *y = b;
    int order = strcmp(x->name, y->name);
    return order ? order : strcmp(x->file, y->file);
}

/* `file` may be NULL. Returns NULL without memory. */
static struct row *obtain_row(struct table *table, const char *name, const char *file)
{
    struct row key = {.name = name, .file = file ? file : ""};
    struct row **found = tfind(&key, &table->by_name, compare_names);
    if (found)
        return *found;
    size_t name_size = strlen(key.name) + 1, file_size = strlen(key.file) + 1;
    struct row *row = tw_list_add(&table->rows, sizeof *row + name_size + file_size);
    if (!row)
        return NULL;
    row->name = memcpy((char *)(row + 1), key.name, name_size);
    row->file = memcpy((char *)(row + 1) + name_size, key.file, file_size);
    tw_allocated(tsearch(row, &table->by_name, compare_names));
    return row;
}

static void clear_table(struct table *table)
{
    for (size_t i = 0; i < table->rows.count; i++) {
        struct row *row = table->rows.items[i];
        clear_table(&row->callers);
        clear_table(&row->callees);
    }
    tdestroy(table->by_name, tw_keep_item);
    tw_list_clear(&table->rows, free);
}

struct tw_profile *tw_profile_create(void)
{
    return tw_allocated(calloc(1, sizeof(struct tw_profile)));
}

void tw_profile_destroy(struct tw_profile *profile)
{
    if (!profile)
        return;
    clear_table(&profile->routines);
    clear_table(&profile->functions);
    free(profile);
}

static void add_cost(struct cost *sum, struct cost cost)
{
    sum->calls += cost.calls;
    sum->seconds += cost.seconds;
}

static void charge_once(const struct tw_profile *profile, struct row *row, struct cost cost)
{
    if (row && row->last_stack != profile->stacks) {
        row->last_stack = profile->stacks;
        add_cost(&row->own, cost);
    }
}

/* Charges the function of one frame, which calls `callee` or, if that is NULL, the routine. */
static struct row *charge_frame(struct tw_profile *profile, const struct tw_frame *frame,
                                struct row *callee, const char *routine, struct cost cost)
{
    char buffer[TW_FRAME_NAME_SIZE];
    struct row *function =
        obtain_row(&profile->functions, tw_frame_name(frame, buffer), frame->file);
    if (!function)
        return callee;
    if (function->last_stack == profile->stacks)
        function->recursive = true;
    else
        add_cost(&function->total, cost);
    function->last_stack = profile->stacks;
    if (callee) {
        charge_once(profile, obtain_row(&function->callees, callee->name, callee->file), cost);
        charge_once(profile, obtain_row(&callee->callers, function->name, function->file), cost);
    } else {
        add_cost(&function->own, cost);
        charge_once(profile, obtain_row(&function->callees, routine, NULL), cost);
    }
    return function;
}

void tw_profile_add(struct tw_profile *profile, const char *routine, int64_t calls, double seconds,
                    const struct tw_stack *stack)
{
    if (!profile || calls <= 0)
        return;
    struct cost cost = {calls, seconds};
    profile->stacks++;
    charge_once(profile, obtain_row(&profile->routines, routine, NULL), cost);
    if (stack->depth == 0) {
        charge_frame(profile, &(struct tw_frame){0}, NULL, routine, cost);
        return;
    }
    /* A library's frames are left out, unless there is nothing else to charge. */
    bool has_user_frames = stack->frames[tw_stack_lead(stack)].user;
    struct row *callee = NULL;
    for (size_t i = 0; i < stack->depth; i++)
        if (stack->frames[i].user || !has_user_frames)
            callee = charge_frame(profile, &stack->frames[i], callee, routine, cost);
}

static struct cost read_cost(const json_object *entry, const char *calls, const char *seconds)
{
    return (struct cost){tw_json_int(entry, calls), tw_json_double(entry, seconds)};
}

static struct row *merge_row(struct table *table, const json_object *entry)
{
    const char *name = tw_json_string(entry, "name");
    struct row *row = name ? obtain_row(table, name, tw_json_string(entry, "file")) : NULL;
    if (row)
        add_cost(&row->own, read_cost(entry, "calls", "seconds"));
    return row;
}

static void merge_rows(struct table *table, const json_object *list)
{
    json_object *entries = tw_json_open(list);
    for (size_t i = 0; i < tw_json_length(entries); i++)
        merge_row(table, tw_json_at(entries, i));
    json_object_put(entries);
}

void tw_profile_merge(struct tw_profile *profile, const json_object *other)
{
    if (!profile)
        return;
    merge_rows(&profile->routines, tw_json_get(other, "routines"));
    const json_object *functions = tw_json_get(other, "functions");
    for (size_t i = 0; i < tw_json_length(functions); i++) {
        const json_object *entry = tw_json_at(functions, i);
        tw_json_prefetch(functions, i);
        struct row *function = merge_row(&profile->functions, entry);
        if (!function)
            continue;
        add_cost(&function->total, read_cost(entry, "total_calls", "total_seconds"));
        function->recursive |= tw_json_bool(entry, "recursive");
        merge_rows(&function->callers, tw_json_get(entry, "callers"));
        merge_rows(&function->callees, tw_json_get(entry, "callees"));
    }
    int64_t count = tw_json_int(other, "function_count");
    if (count > (int64_t)profile->function_count)
        profile->function_count = count;
}

static int costliest_first(const void *a, const void *b)
{
    const struct row *x = *(struct row *const *)a, *y = *(struct row *const *)b;
    int order = tw_descending(x->own.seconds, y->own.seconds);
    order = order ? order : tw_descending(x->total.seconds, y->total.seconds);
    order = order ? order : tw_descending((double)x->own.calls, (double)y->own.calls);
    return order ? order : compare_names(x, y);
}

enum shape {
    ROUTINE,
    NEIGHBOUR,
    FUNCTION,
};

static json_object *table_to_json(const struct table *table, enum shape shape, size_t limit)
{
    json_object *list = tw_json_array();
    tw_list_sort(&table->rows, costliest_first);
    for (size_t i = 0; i < table->rows.count && i < limit; i++) {
        const struct row *row = table->rows.items[i];
        json_object *entry = tw_json_append(list, tw_json_object());
        tw_json_set_string(entry, "name", row->name);
        if (shape != ROUTINE)
            tw_json_set_string(entry, "file", row->file[0] ? row->file : NULL);
        tw_json_set_int(entry, "calls", row->own.calls);
        tw_json_set_double(entry, "seconds", row->own.seconds);
        if (shape != NEIGHBOUR)
            tw_json_set_double(entry, "mean_seconds",
                               row->own.calls > 0 ? row->own.seconds / (double)row->own.calls : 0);
        if (shape != FUNCTION)
            continue;
        tw_json_set_int(entry, "total_calls", row->total.calls);
        tw_json_set_double(entry, "total_seconds", row->total.seconds);
        tw_json_set_bool(entry, "recursive", row->recursive);
        tw_json_set(entry, "callers", tw_json_pack(table_to_json(&row->callers, NEIGHBOUR, limit)));
        tw_json_set(entry, "callees", tw_json_pack(table_to_json(&row->callees, NEIGHBOUR, limit)));
    }
    return list;
}

json_object *tw_profile_to_json(const struct tw_profile *profile, double rank_seconds, size_t limit)
{
    if (!profile)
        return NULL;
    struct cost all = {0};
    for (size_t i = 0; i < profile->routines.rows.count; i++)
        add_cost(&all, ((const struct row *)profile->routines.rows.items[i])->own);
    /* Threads that call at once can spend more time than the process lasts. */
    double share = rank_seconds > 0 && all.seconds > 0 ? all.seconds / rank_seconds : 0;
    size_t listed = profile->functions.rows.count;
    json_object *json = tw_json_object();
    tw_json_set_int(json, "calls", all.calls);
    tw_json_set_double(json, "seconds", all.seconds);
    tw_json_set_bool(json, "sampled", true);
    tw_json_set_double(json, "share", MIN(share, 1));
    tw_json_set(json, "routines", table_to_json(&profile->routines, ROUTINE, SIZE_MAX));
    tw_json_set(json, "functions", table_to_json(&profile->functions, FUNCTION, limit));
    tw_json_set_int(json, "function_count", (int64_t)(MAX(listed, profile->function_count)));
    return json;
}

static void add_sites(struct tw_profile *profile, const json_object *sites)
{
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        const json_object *site = tw_json_at(sites, i);
        struct tw_stack stack = tw_stack_from_json(tw_json_get(site, "stack"));
        tw_profile_add(profile, tw_json_text(site, "call"), tw_json_int(site, "calls"),
                       tw_json_double(site, "seconds"), &stack);
        tw_stack_clear(&stack);
    }
}

json_object *tw_profile_of_block(const json_object *block, double rank_seconds)
{
    struct tw_profile *profile = tw_profile_create();
    add_sites(profile, tw_json_get(block, "sites"));
    add_sites(profile, tw_json_get(block, "call_paths"));
    json_object *json = tw_profile_to_json(profile, rank_seconds, SIZE_MAX);
    tw_profile_destroy(profile);
    return json;
}
