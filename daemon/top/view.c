#include "top/view.h"

#include <curses.h>
#include <string.h>

#include "report/text_parts.h"

enum {
    KEY_ESCAPE = 27,
    KEY_CONTROL_L = 12,
    FAR = 1 << 30,
};

void tw_snapshot_clear(struct tw_snapshot *snapshot)
{
    json_object_put(snapshot->job);
    json_object_put(snapshot->listing);
    *snapshot = (struct tw_snapshot){0};
}

void tw_view_update(struct tw_view *view, struct tw_snapshot *snapshot)
{
    struct tw_snapshot *old = &view->shown;
    if (!snapshot->job)
        snapshot->job = json_object_get(old->job);
    if (!snapshot->listing)
        snapshot->listing = json_object_get(old->listing);
    if (!tw_json_is(old->job, "id", tw_json_text(snapshot->job, "id"))) {
        for (int table = 0; table < TW_TABLE_JOBS; table++)
            view->cursors[table].key.text[0] = '\0';
        view->page = view->page == TW_PAGE_DETAIL ? TW_PAGE_TABLE : view->page;
    }
    tw_snapshot_clear(old);
    *old = *snapshot;
}

static void reverse(struct tw_list *rows)
{
    for (size_t i = 0; i < rows->count / 2; i++) {
        void *first = rows->items[i];
        rows->items[i] = rows->items[rows->count - 1 - i];
        rows->items[rows->count - 1 - i] = first;
    }
}

struct tw_list tw_view_rows(struct tw_view *view)
{
    const struct tw_table *table = &tw_tables[view->table];
    struct tw_cursor *cursor = &view->cursors[view->table];
    json_object *owner = view->table == TW_TABLE_JOBS ? view->shown.listing : view->shown.job;
    struct tw_list rows =
        tw_text_sort_rows(tw_json_get(owner, table->list), table->orders[cursor->order].score);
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
static bool select_row(struct tw_view *view, long distance)
{
    struct tw_cursor *cursor = &view->cursors[view->table];
    struct tw_list rows = tw_view_rows(view);
    bool any = rows.count > 0;
    if (any) {
        cursor->index = shifted(cursor->index, distance, rows.count - 1);
        cursor->key = tw_tables[view->table].key(rows.items[cursor->index]);
    }
    tw_list_clear(&rows, NULL);
    return any;
}

static long distance_of(int key, long page)
{
    switch (key) {
    case KEY_UP:
    case 'k':
        return -1;
    case KEY_DOWN:
    case 'j':
        return 1;
    case KEY_PPAGE:
        return -page;
    case KEY_NPAGE:
    case ' ':
        return page;
    case KEY_HOME:
    case 'g':
        return -FAR;
    case KEY_END:
    case 'G':
        return FAR;
    default:
        return 0;
    }
}

static void show_page(struct tw_view *view, enum tw_page_name page)
{
    view->page = page;
    view->scroll = 0;
}

static enum tw_wish show_table(struct tw_view *view, int table)
{
    view->table = (table + TW_TABLES) % TW_TABLES;
    show_page(view, TW_PAGE_TABLE);
    return TW_WISH_POLL;
}

static enum tw_wish open_row(struct tw_view *view)
{
    if (view->page != TW_PAGE_TABLE) {
        show_page(view, TW_PAGE_TABLE);
    } else if (view->table == TW_TABLE_JOBS && select_row(view, 0)) {
        view->chosen_job = view->cursors[TW_TABLE_JOBS].key;
        return show_table(view, TW_TABLE_SITES);
    } else if (tw_tables[view->table].describe && select_row(view, 0)) {
        show_page(view, TW_PAGE_DETAIL);
    }
    return TW_WISH_NONE;
}

static void sort(struct tw_view *view, bool by_next_order)
{
    struct tw_cursor *cursor = &view->cursors[view->table];
    if (view->page != TW_PAGE_TABLE)
        return;
    cursor->reversed = !by_next_order && !cursor->reversed;
    if (by_next_order && !tw_tables[view->table].orders[++cursor->order].name)
        cursor->order = 0;
    cursor->key.text[0] = '\0';
}

enum tw_wish tw_view_press(struct tw_view *view, int key)
{
    long distance = distance_of(key, view->page_rows > 1 ? (long)view->page_rows - 1 : 1);
    if (distance != 0 && view->page == TW_PAGE_TABLE)
        select_row(view, distance);
    else if (distance != 0)
        view->scroll = shifted(view->scroll, distance, FAR);
    else if (key >= '1' && key < '1' + TW_TABLES)
        return show_table(view, key - '1');
    else if (key == '\t' || key == KEY_RIGHT)
        return show_table(view, (int)view->table + 1);
    else if (key == KEY_BTAB || key == KEY_LEFT)
        return show_table(view, (int)view->table - 1);
    else if (key == '\n' || key == '\r' || key == KEY_ENTER)
        return open_row(view);
    else if (key == 's' || key == 'r')
        sort(view, key == 's');
    else if (key == '?' || key == 'h' || key == KEY_F(1))
        show_page(view, view->page == TW_PAGE_HELP ? TW_PAGE_TABLE : TW_PAGE_HELP);
    else if (key == KEY_ESCAPE || key == KEY_BACKSPACE)
        show_page(view, TW_PAGE_TABLE);
    else if (key == KEY_CONTROL_L)
        clearok(curscr, TRUE);
    return key == 'q' || key == 'Q' ? TW_WISH_QUIT : TW_WISH_NONE;
}
