#include "cli/top/state.h"

#include <curses.h>
#include <string.h>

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
    *result = (struct tw_poll_result){0};
}

static void forget_rows(struct tw_top_state *state)
{
    for (int table = 0; table < TW_TABLES; table++) {
        json_object_put(state->rows[table]);
        state->rows[table] = NULL;
    }
}

void tw_top_clear(struct tw_top_state *state)
{
    forget_rows(state);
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

/* "" stands for all kinds. */
static enum tw_wish show_kind(struct tw_top_state *state, const char *kind)
{
    state->kind = tw_text_phrase("%s", kind);
    for (int table = 0; table < TW_TABLE_JOBS; table++)
        state->cursors[table].key.text[0] = '\0';
    state->page = state->page == TW_PAGE_DETAIL ? TW_PAGE_TABLE : state->page;
    forget_rows(state);
    return TW_WISH_POLL;
}

/* From all kinds to each of them in turn, and back to all. */
static enum tw_wish show_next_kind(struct tw_top_state *state, bool backwards)
{
    json_object *kinds = tw_text_kinds(state->shown.job, NULL);
    size_t choices = tw_json_length(kinds) + 1;
    size_t next = (index_of(kinds, state->kind.text) + (backwards ? choices - 1 : 1)) % choices;
    enum tw_wish wish = show_kind(state, tw_json_text(tw_json_at(kinds, next), "handle"));
    json_object_put(kinds);
    return wish;
}

enum tw_wish tw_top_update(struct tw_top_state *state, struct tw_poll_result *result)
{
    struct tw_poll_result *old = &state->shown;
    if (!result->job)
        result->job = json_object_get(old->job);
    if (!result->listing)
        result->listing = json_object_get(old->listing);
    bool was_narrowed = *state->kind.text;
    if (!tw_json_is(old->job, "id", tw_json_text(result->job, "id")))
        show_kind(state, "");
    tw_top_clear(state);
    *old = *result;
    return was_narrowed && !*state->kind.text ? TW_WISH_POLL : TW_WISH_NONE;
}

static void reverse(struct tw_list *rows)
{
    for (size_t i = 0; i < rows->count / 2; i++) {
        void *first = rows->items[i];
        rows->items[i] = rows->items[rows->count - 1 - i];
        rows->items[rows->count - 1 - i] = first;
    }
}

struct tw_list tw_top_rows(struct tw_top_state *state)
{
    const struct tw_table *table = &tw_tables[state->table];
    struct tw_cursor *cursor = &state->cursors[state->table];
    json_object *owner = state->table == TW_TABLE_JOBS ? state->shown.listing : state->shown.job;
    if (!state->rows[state->table])
        state->rows[state->table] = table->rows(owner, *state->kind.text ? state->kind.text : NULL);
    struct tw_list rows =
        tw_text_sort_rows(state->rows[state->table], table->orders[cursor->order].score);
    if (cursor->reversed)
        reverse(&rows);
    if (!*cursor->key.text || cursor->index >= rows.count)
        cursor->index = 0;
    /* The search starts where the row was, which also tells apart rows with the same key. */
    for (size_t i = 0; *cursor->key.text && i < rows.count; i++) {
        size_t index = (cursor->index + i) % rows.count;
        if (strcmp(table->key(rows.items[index]).text, cursor->key.text) == 0) {
            cursor->index = index;
            break;
        }
    }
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
        cursor->key = tw_tables[state->table].key(rows.items[cursor->index]);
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

static enum tw_wish show_table(struct tw_top_state *state, int table)
{
    state->table = (table + TW_TABLES) % TW_TABLES;
    show_page(state, TW_PAGE_TABLE);
    return TW_WISH_POLL;
}

static enum tw_wish open_row(struct tw_top_state *state)
{
    if (state->page != TW_PAGE_TABLE) {
        show_page(state, TW_PAGE_TABLE);
    } else if (state->table == TW_TABLE_JOBS && select_row(state, 0)) {
        state->chosen_job = state->cursors[TW_TABLE_JOBS].key;
        return show_table(state, TW_TABLE_SITES);
    } else if (tw_tables[state->table].describe && select_row(state, 0)) {
        show_page(state, TW_PAGE_DETAIL);
    }
    return TW_WISH_NONE;
}

static void sort(struct tw_top_state *state, bool by_next_order)
{
    struct tw_cursor *cursor = &state->cursors[state->table];
    if (state->page != TW_PAGE_TABLE)
        return;
    cursor->reversed = !by_next_order && !cursor->reversed;
    if (by_next_order && !tw_tables[state->table].orders[++cursor->order].name)
        cursor->order = 0;
    cursor->key.text[0] = '\0';
}

enum tw_wish tw_top_press(struct tw_top_state *state, int key)
{
    long distance = distance_of(key, state->page_rows > 1 ? (long)state->page_rows - 1 : 1);
    if (distance != 0 && state->page == TW_PAGE_TABLE)
        select_row(state, distance);
    else if (distance != 0)
        state->scroll = shifted(state->scroll, distance, FAR);
    else if (key >= '1' && key < '1' + TW_TABLES)
        return show_table(state, key - '1');
    else if (key == '\t' || key == KEY_RIGHT)
        return show_table(state, (int)state->table + 1);
    else if (key == KEY_BTAB || key == KEY_LEFT)
        return show_table(state, (int)state->table - 1);
    else if (key == '\n' || key == '\r' || key == KEY_ENTER)
        return open_row(state);
    else if (key == 's' || key == 'r')
        sort(state, key == 's');
    else if (key == 'n' || key == 'N')
        return show_next_kind(state, key == 'N');
    else if (key == '?' || key == 'h' || key == KEY_F(1))
        show_page(state, state->page == TW_PAGE_HELP ? TW_PAGE_TABLE : TW_PAGE_HELP);
    else if (key == KEY_ESCAPE && state->page == TW_PAGE_TABLE && *state->kind.text)
        return show_kind(state, "");
    else if (key == KEY_ESCAPE || key == KEY_BACKSPACE)
        show_page(state, TW_PAGE_TABLE);
    else if (key == KEY_CONTROL_L)
        clearok(curscr, TRUE);
    return key == 'q' || key == 'Q' ? TW_WISH_QUIT : TW_WISH_NONE;
}
