#include "gate/remnants.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "document/culprit.h"
#include "document/vocabulary.h"
#include "views/text_words.h"

enum {
    FINDING_WIDTH = 120,
    STACK_WIDTH = 250,
};

/* For each site's id, an array of {"at": the launch's index, "row": its row for the site}. */
static json_object *index_launches(const json_object *launches)
{
    json_object *index = tw_json_object();
    for (size_t at = 0; at < tw_json_length(launches); at++) {
        const json_object *rows = tw_json_get(tw_json_at(launches, at), "sites");
        for (size_t i = 0; i < tw_json_length(rows); i++) {
            const char *id = tw_json_text(tw_json_at(rows, i), "id");
            json_object *shares = tw_json_get(index, id);
            json_object *share = tw_json_append(
                shares ? shares : tw_json_set(index, id, tw_json_array()), tw_json_object());
            tw_json_set_int(share, "at", (int64_t)at);
            tw_json_set(share, "row", json_object_get(tw_json_at(rows, i)));
        }
    }
    return index;
}

static void add(struct tw_list *all, struct tw_remnant remnant, enum tw_entry_type type)
{
    struct tw_remnant *copy = tw_allocated(malloc(sizeof *copy));
    remnant.name.type = type;
    remnant.name.stack = copy ? tw_allocated(strdup(remnant.name.stack)) : NULL;
    if (copy)
        *copy = remnant;
    if (!remnant.name.stack || tw_list_append(all, copy) != 0) {
        free(remnant.name.stack);
        free(copy);
    }
}

/* `figures` is the site's or the finding's own row, or a launch's row for it. */
static void add_figures(struct tw_list *all, struct tw_remnant remnant, const json_object *figures)
{
    enum tw_judged judged = tw_judged_of(figures);
    remnant.ranks = tw_json_text(figures, "rank_ranges");
    if (remnant.name.type == TW_ENTRY_MISUSE) {
        if (remnant.total > 0)
            add(all, remnant, TW_ENTRY_MISUSE);
        return;
    }
    remnant.is_growing = tw_json_bool(figures, "growing") && judged != TW_JUDGED_HOARD;
    remnant.was_too_short = judged == TW_JUDGED_TOO_SHORT;
    if (remnant.total > 0)
        add(all, remnant, TW_ENTRY_LEFT);
    remnant.is_growing = true;
    if (judged == TW_JUDGED_HOARD)
        add(all, remnant, TW_ENTRY_HOARD);
}

static void add_row(struct tw_list *all, const json_object *job, struct tw_remnant remnant,
                    const json_object *shares)
{
    const json_object *launches = tw_json_get(job, "launches"), *row = remnant.row;
    bool is_misuse = remnant.name.type == TW_ENTRY_MISUSE;
    const char *figure = is_misuse ? "misuses" : "live";
    int64_t whole = is_misuse ? tw_json_int(row, "count") : tw_json_count(row, "live"), shared = 0;
    for (size_t i = 0; i < tw_json_length(shares); i++)
        shared += tw_json_int(tw_json_get(tw_json_at(shares, i), "row"), figure);
    /* Ranks that still run, and those of an older typewatch, are in no launch's rows. */
    if (!shares || shared < whole) {
        remnant.launch_index = tw_json_length(launches);
        remnant.total = whole;
        remnant.is_estimate = tw_json_int(row, "most_left") <= 0 || tw_job_is_running(job);
        remnant.most = remnant.is_estimate ? MIN(whole, tw_json_int(row, "peak"))
                                           : tw_json_int(row, "most_left");
        /* A line that the compiler has copied has a peak for each copy, which may be too low. */
        remnant.most = MAX(remnant.most, (whole - 1) / MAX(1, tw_json_int(job, "rank_count")) + 1);
        add_figures(all, remnant, row);
        return;
    }
    for (size_t i = 0; i < tw_json_length(shares); i++) {
        const json_object *share = tw_json_get(tw_json_at(shares, i), "row");
        remnant.launch_index = (size_t)tw_json_int(tw_json_at(shares, i), "at");
        remnant.launch = tw_json_at(launches, remnant.launch_index);
        /* A launch's row adds up the findings of one site. */
        remnant.total = MIN(whole, tw_json_int(share, figure));
        remnant.most = MAX(1, tw_json_int(share, "most_left"));
        add_figures(all, remnant, share);
    }
}

static void add_rows(struct tw_list *all, const json_object *job, enum tw_kind kind, bool of_misuse,
                     const json_object *index)
{
    const json_object *rows = tw_json_get(tw_block_of(job, kind), of_misuse ? "findings" : "sites");
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        if (tw_json_bool(row, "ignored"))
            continue;
        struct tw_remnant remnant = {.name = tw_entry_of_row(kind, row), .row = row};
        remnant.name.type = of_misuse ? TW_ENTRY_MISUSE : TW_ENTRY_LEFT;
        if (remnant.name.stack)
            add_row(all, job, remnant,
                    tw_json_get(index, tw_json_text(row, of_misuse ? "site_id" : "id")));
        free(remnant.name.stack);
    }
}

int tw_remnants_by_launch(const void *left, const void *right)
{
    const struct tw_remnant *a = *(void *const *)left, *b = *(void *const *)right;
    return tw_descending((double)b->launch_index, (double)a->launch_index);
}

static int by_name(const void *left, const void *right)
{
    const struct tw_remnant *a = *(void *const *)left, *b = *(void *const *)right;
    int order = tw_entry_compare(&a->name, &b->name);
    return order ? order : tw_remnants_by_launch(left, right);
}

struct tw_list tw_remnants_of(const json_object *job)
{
    struct tw_list all = {0};
    json_object *index = index_launches(tw_json_get(job, "launches"));
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        add_rows(&all, job, kind, false, index);
        add_rows(&all, job, kind, true, index);
    }
    json_object_put(index);
    tw_list_sort(&all, by_name);
    return all;
}

static void destroy(void *remnant)
{
    free(((struct tw_remnant *)remnant)->name.stack);
    free(remnant);
}

void tw_remnants_clear(struct tw_list *remnants)
{
    tw_list_clear(remnants, destroy);
}

/* From this rank on, a rank has `change` more. */
struct step {
    int64_t rank, change;
};

static void add_step(struct tw_list *steps, int64_t rank, int64_t change)
{
    struct step *step = tw_list_add(steps, sizeof *step);
    if (step)
        *step = (struct step){rank, change};
}

static int by_rank(const void *left, const void *right)
{
    const struct step *a = *(void *const *)left, *b = *(void *const *)right;
    int order = tw_descending((double)b->rank, (double)a->rank);
    return order ? order : tw_descending((double)b->change, (double)a->change);
}

/* Sites add up only on the ranks that they share, so a branch for rank 0 does not count twice. */
int64_t tw_remnants_most(const struct tw_list *remnants)
{
    struct tw_list steps = {0};
    for (size_t i = 0; i < remnants->count; i++) {
        const struct tw_remnant *remnant = remnants->items[i];
        struct tw_ranges ranks = {0};
        /* A site that grows names only the ranks on which it does. */
        if (!remnant->is_growing)
            tw_ranges_add_text(&ranks, remnant->ranks);
        if (ranks.count == 0)
            add_step(&steps, -1, remnant->most);
        for (size_t j = 0; j < ranks.count; j++) {
            add_step(&steps, ranks.items[j].first, remnant->most);
            add_step(&steps, (int64_t)ranks.items[j].last + 1, -remnant->most);
        }
        tw_ranges_clear(&ranks);
    }
    tw_list_sort(&steps, by_rank);
    int64_t level = 0, most = 0;
    for (size_t i = 0; i < steps.count; i++) {
        level += ((const struct step *)steps.items[i])->change;
        most = MAX(most, level);
    }
    tw_list_clear(&steps, free);
    return most;
}

int64_t tw_remnants_total(const struct tw_list *remnants)
{
    int64_t total = 0;
    for (size_t i = 0; i < remnants->count; i++)
        total += ((const struct tw_remnant *)remnants->items[i])->total;
    return total;
}

bool tw_remnants_next(const struct tw_list *all, size_t *at, tw_together_f *together,
                      struct tw_list *run)
{
    size_t first = *at;
    if (first >= all->count)
        return false;
    while (++*at < all->count && together(all->items[first], all->items[*at]))
        continue;
    *run = (struct tw_list){.items = all->items + first, .count = *at - first};
    return true;
}

bool tw_remnants_share_name(const struct tw_remnant *a, const struct tw_remnant *b)
{
    return tw_entry_compare(&a->name, &b->name) == 0;
}

bool tw_remnants_share_launch(const struct tw_remnant *a, const struct tw_remnant *b)
{
    return a->launch == b->launch;
}

struct tw_phrase tw_remnant_place(const struct tw_remnant *remnant)
{
    const json_object *row = remnant->row;
    if (tw_call_has_no_line(tw_json_text(row, "call")))
        return tw_text_phrase(TW_UNKNOWN_LINE);
    return tw_text_phrase("%s in %s",
                          remnant->name.type == TW_ENTRY_MISUSE
                              ? tw_text_clip(tw_text_finding(row).text, FINDING_WIDTH).text
                              : tw_json_text(row, "call"),
                          tw_text_stack(tw_json_get(row, "stack"), 0, STACK_WIDTH).text);
}

struct tw_phrase tw_remnant_words(const struct tw_remnant *remnant)
{
    const struct tw_kind_info *kind = &tw_kinds[remnant->name.kind];
    struct tw_phrase ranks = tw_text_ranks(remnant->ranks), what;
    if (remnant->name.type == TW_ENTRY_HOARD)
        what = tw_text_phrase("%s hoarded until the exit", kind->plural);
    else if (remnant->name.type == TW_ENTRY_MISUSE)
        what = tw_text_plural(remnant->total, "misuse");
    else
        what = tw_text_phrase("%s %s", tw_text_plural(remnant->total, kind->name).text,
                              remnant->is_growing ? "leaked" : "left");
    return tw_text_phrase("%s%s%s%s%s", what.text, *ranks.text ? " on " : "", ranks.text,
                          remnant->name.type == TW_ENTRY_MISUSE ? ", " : " by ",
                          tw_remnant_place(remnant).text);
}
