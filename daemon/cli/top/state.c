#include "cli/top/state.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "views/text_parts.h"

enum {
    KEY_ESCAPE = 27,
    KEY_CONTROL_L = 12,
    FAR = 1 << 30,
};

void tw_poll_result_clear(struct tw_poll_result *result)
{
    json_object_put(result->job);
    json_object_put(result->listing);
    json_object_put(result->answers);
    *result = (struct tw_poll_result){0};
}

static void forget_rows(struct tw_top_state *state)
{
    for (int table = 0; table < TW_TABLES; table++) {
        json_object_put(state->rows[table]);
        state->rows[table] = NULL;
    }
}

/* Keeps the order. */
static void let_go(struct tw_cursor *cursor)
{
    json_object_put(cursor->held);
    *cursor = (struct tw_cursor){.order = cursor->order, .reversed = cursor->reversed};
}

/* Takes a reference to `rank`, which is NULL for none. */
static void choose_rank(struct tw_top_state *state, json_object *rank)
{
    json_object_put(state->rank);
    state->rank = json_object_get(rank);
    let_go(&state->cursors[TW_TABLE_RANK_SITES]);
    forget_rows(state);
    if (state->table == TW_TABLE_RANKS || state->table == TW_TABLE_RANK_SITES)
        state->table = rank ? TW_TABLE_RANK_SITES : TW_TABLE_RANKS;
}

void tw_top_clear(struct tw_top_state *state)
{
    choose_rank(state, NULL);
    for (int table = 0; table < TW_TABLES; table++)
        let_go(&state->cursors[table]);
    tw_poll_result_clear(&state->shown);
}

/* The place of the kind `name` among `kinds`, or their number. */
static size_t index_of(const json_object *kinds, const char *name)
{
    size_t index = 0;
    while (index < tw_json_length(kinds) && !tw_json_is(tw_json_at(kinds, index), "handle", name))
        index++;
    return index;
}

json_object *tw_top_charted_kind(const json_object *job, const char *chosen)
{
    json_object *kinds = tw_text_kinds(job, NULL);
    json_object *kind = tw_json_at(kinds, index_of(kinds, chosen));
    kind = json_object_get(kind ? kind : tw_json_at(kinds, 0));
    json_object_put(kinds);
    return kind;
}

/* "" stands for all kinds. A held site or finding of a kind that stays in view stays held. */
static void show_kind(struct tw_top_state *state, const char *kind)
{
    state->kind = tw_text_phrase("%s", kind);
    for (int table = 0; table < TW_TABLES; table++)
        if (table != TW_TABLE_JOBS && *kind &&
            !tw_json_is(state->cursors[table].held, "handle", kind))
            let_go(&state->cursors[table]);
    if (state->page == TW_PAGE_DETAIL && !state->cursors[state->table].held)
        state->page = TW_PAGE_TABLE;
    forget_rows(state);
}

/* From all kinds to each of them in turn, and back to all. */
static void show_next_kind(struct tw_top_state *state, bool backwards)
{
    json_object *kinds = tw_text_kinds(state->shown.job, NULL);
    size_t choices = tw_json_length(kinds) + 1;
    size_t next = (index_of(kinds, state->kind.text) + (backwards ? choices - 1 : 1)) % choices;
    show_kind(state, tw_json_text(tw_json_at(kinds, next), "handle"));
    json_object_put(kinds);
}

void tw_top_update(struct tw_top_state *state, struct tw_poll_result *result)
{
    struct tw_poll_result *old = &state->shown;
    if (!result->job)
        result->job = json_object_get(old->job);
    if (!result->listing)
        result->listing = json_object_get(old->listing);
    if (!tw_json_is(old->job, "id", tw_json_text(result->job, "id"))) {
        choose_rank(state, NULL);
        for (int table = 0; table < TW_TABLE_JOBS; table++)
            let_go(&state->cursors[table]);
        show_kind(state, "");
    }
    forget_rows(state);
    tw_poll_result_clear(old);
    *old = *result;
}

struct tw_poll_order tw_top_order(const struct tw_top_state *state)
{
    bool lists_rank = state->table == TW_TABLE_RANK_SITES;
    struct tw_poll_order order = {.job = state->chosen_job,
                                  .kind = state->kind,
                                  .rank = lists_rank ? tw_rank_number_of(state->rank) : -1,
                                  .with_listing = state->table == TW_TABLE_JOBS,
                                  .in_full = state->rank != NULL};
    for (int table = 0; table < TW_TABLE_JOBS; table++) {
        order.in_full |= state->cursors[table].was_cut;
        order.stays |= state->cursors[table].held != NULL;
    }
    order.stays |= state->rank || *state->kind.text;
    return order;
}

struct tw_table_source tw_top_source(const struct tw_top_state *state)
{
    const struct tw_poll_result *shown = &state->shown;
    return (struct tw_table_source){
        shown->job, shown->listing, *state->kind.text ? state->kind.text : NULL, state->rank,
        shown->rank == tw_rank_number_of(state->rank) ? shown->answers : NULL};
}

static void reverse(struct tw_list *rows)
{
    for (size_t i = 0; i < rows->count / 2; i++) {
        void *first = rows->items[i];
        rows->items[i] = rows->items[rows->count - 1 - i];
        rows->items[rows->count - 1 - i] = first;
    }
}

static int by_field(const void *a, const void *b, void *field)
{
    return strverscmp(tw_json_text(*(void *const *)a, field),
                      tw_json_text(*(void *const *)b, field));
}

static void hold(struct tw_cursor *cursor, json_object *row)
{
    json_object *old = cursor->held;
    cursor->held = json_object_get(row);
    json_object_put(old);
}

/* A library's sites for one line are two rows with one key, if only some of them leak. */
static json_object *find_held(const struct tw_table *table, const struct tw_list *rows,
                              const json_object *held)
{
    struct tw_phrase key = table->key(held);
    json_object *found = NULL;
    for (size_t i = 0; i < rows->count; i++)
        if (strcmp(table->key(rows->items[i]).text, key.text) == 0 &&
            (!found || tw_json_bool(rows->items[i], "growing") == tw_json_bool(held, "growing")))
            found = rows->items[i];
    return found;
}

/* A rank lists only the sites at which it holds something. */
static void hold_as_emptied(struct tw_cursor *cursor)
{
    json_object *row = tw_json_copy(cursor->held);
    tw_json_set(row, "counts", tw_counts_to_json((struct tw_counts){0}));
    tw_json_set_int(row, "live_at_most", 0);
    tw_json_set_bool(row, "growing", false);
    hold(cursor, row);
    json_object_put(row);
}

/* A row that has left its list is shown as it last was, until a poll in full brings it back. */
static void place_held(enum tw_table_name table, struct tw_cursor *cursor, struct tw_list *rows)
{
    json_object *row = find_held(&tw_tables[table], rows, cursor->held);
    if (row) {
        hold(cursor, row);
        tw_list_remove(rows, row);
    } else if (table == TW_TABLE_RANK_SITES) {
        hold_as_emptied(cursor);
    }
    cursor->was_cut |= !row;
    size_t beyond = cursor->index - MIN(cursor->index, rows->count);
    cursor->index -= beyond;
    cursor->first_shown -= MIN(cursor->first_shown, beyond);
    if (tw_list_append(rows, cursor->held) != 0) {
        let_go(cursor);
        return;
    }
    memmove(rows->items + cursor->index + 1, rows->items + cursor->index,
            (rows->count - 1 - cursor->index) * sizeof *rows->items);
    rows->items[cursor->index] = cursor->held;
}

struct tw_list tw_top_rows(struct tw_top_state *state)
{
    const struct tw_table *table = &tw_tables[state->table];
    struct tw_cursor *cursor = &state->cursors[state->table];
    const struct tw_order *order = &table->orders[cursor->order];
    struct tw_table_source source = tw_top_source(state);
    if (!state->rows[state->table])
        state->rows[state->table] = table->rows(&source);
    struct tw_list rows = tw_text_sort_rows(state->rows[state->table], order->score);
    if (order->field && rows.count > 1)
        qsort_r(rows.items, rows.count, sizeof *rows.items, by_field, (void *)order->field);
    if (cursor->reversed)
        reverse(&rows);
    if (cursor->held)
        place_held(state->table, cursor, &rows);
    return rows;
}

static size_t shifted(size_t position, long distance, size_t last)
{
    long target = (long)position + distance;
    return target < 0 ? 0 : (size_t)target > last ? last : (size_t)target;
}

/* Returns whether there is a row to select. */
static bool select_row(struct tw_top_state *state, long distance)
{
    struct tw_cursor *cursor = &state->cursors[state->table];
    struct tw_list rows = tw_top_rows(state);
    bool any = rows.count > 0;
    if (any) {
        cursor->index = shifted(cursor->index, distance, rows.count - 1);
        hold(cursor, rows.items[cursor->index]);
    }
    tw_list_clear(&rows, NULL);
    return any;
}

static long distance_of(int key, long page)
{
    const struct {
        int key;
        long distance;
    } moves[] = {{KEY_UP, -1},       {'k', -1},         {KEY_DOWN, 1}, {'j', 1},
                 {KEY_PPAGE, -page}, {KEY_NPAGE, page}, {' ', page},   {KEY_HOME, -FAR},
                 {'g', -FAR},        {KEY_END, FAR},    {'G', FAR}};
    for (size_t i = 0; i < sizeof moves / sizeof *moves; i++)
        if (moves[i].key == key)
            return moves[i].distance;
    return 0;
}

static void show_page(struct tw_top_state *state, enum tw_page_name page)
{
    state->page = page;
    state->scroll = 0;
}

static void show_tab(struct tw_top_state *state, int tab)
{
    state->table = (tab + TW_TABS) % TW_TABS;
    if (state->table == TW_TABLE_RANKS && state->rank)
        state->table = TW_TABLE_RANK_SITES;
    show_page(state, TW_PAGE_TABLE);
}

static void open_row(struct tw_top_state *state)
{
    struct tw_cursor *cursor = &state->cursors[state->table];
    if (state->page != TW_PAGE_TABLE) {
        show_page(state, TW_PAGE_TABLE);
    } else if (!tw_tables[state->table].on_enter || !select_row(state, 0)) {
        return;
    } else if (state->table == TW_TABLE_JOBS) {
        state->chosen_job = tw_tables[TW_TABLE_JOBS].key(cursor->held);
        show_tab(state, TW_TABLE_SITES);
    } else if (state->table == TW_TABLE_RANKS) {
        choose_rank(state, cursor->held);
    } else {
        show_page(state, TW_PAGE_DETAIL);
    }
}

/* Undoes one thing at a time, the narrowest first. */
static void go_back(struct tw_top_state *state)
{
    if (state->page != TW_PAGE_TABLE)
        show_page(state, TW_PAGE_TABLE);
    else if (state->table == TW_TABLE_RANK_SITES)
        choose_rank(state, NULL);
    else if (*state->kind.text)
        show_kind(state, "");
    else
        let_go(&state->cursors[state->table]);
}

static void sort(struct tw_top_state *state, bool by_next_order)
{
    struct tw_cursor *cursor = &state->cursors[state->table];
    if (state->page != TW_PAGE_TABLE)
        return;
    cursor->reversed = !by_next_order && !cursor->reversed;
    if (by_next_order && !tw_tables[state->table].orders[++cursor->order].name)
        cursor->order = 0;
    let_go(cursor);
}

bool tw_top_press(struct tw_top_state *state, int key)
{
    long distance = distance_of(key, state->page_rows > 1 ? (long)state->page_rows - 1 : 1);
    int tab = state->table == TW_TABLE_RANK_SITES ? TW_TABLE_RANKS : (int)state->table;
    /* While the user moves, the heading may take the room that it has come to need. */
    if (distance != 0 && state->page == TW_PAGE_TABLE)
        state->cursors[state->table].top = 0;
    for (int table = 0; key == KEY_RESIZE && table < TW_TABLES; table++)
        state->cursors[table].top = 0;
    if (distance != 0 && state->page == TW_PAGE_TABLE)
        select_row(state, distance);
    else if (distance != 0)
        state->scroll = shifted(state->scroll, distance, FAR);
    else if (key >= '1' && key < '1' + TW_TABS)
        show_tab(state, key - '1');
    else if (key == '\t' || key == KEY_RIGHT)
        show_tab(state, tab + 1);
    else if (key == KEY_BTAB || key == KEY_LEFT)
        show_tab(state, tab - 1);
    else if (key == '\n' || key == '\r' || key == KEY_ENTER)
        open_row(state);
    else if (key == 's' || key == 'r')
        sort(state, key == 's');
    else if (key == 'n' || key == 'N')
        show_next_kind(state, key == 'N');
    else if (key == '?' || key == 'h' || key == KEY_F(1))
        show_page(state, state->page == TW_PAGE_HELP ? TW_PAGE_TABLE : TW_PAGE_HELP);
    else if (key == KEY_ESCAPE || key == KEY_BACKSPACE)
        go_back(state);
    else if (key == KEY_CONTROL_L)
        clearok(curscr, TRUE);
    return key != 'q' && key != 'Q';
}
