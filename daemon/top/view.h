/* view.h: what `top` shows, and what its keys do. It does no I/O but on the terminal. */
#ifndef TW_TOP_VIEW_H
#define TW_TOP_VIEW_H

#include "base/list.h"
#include "top/tables.h"

/* What one poll has found. It owns its JSON. */
struct tw_snapshot {
    json_object *job;        /* NULL if it could not be had; then `problem` says why */
    json_object *listing;    /* NULL unless it was asked for */
    struct tw_error problem; /* "" if there is none */
    bool has_daemon;
};

struct tw_cursor {
    size_t order, index, first_shown;
    bool reversed;
    struct tw_phrase key; /* of the row that the user moved to; until then the first is selected */
};

enum tw_page_name {
    TW_PAGE_TABLE,
    TW_PAGE_DETAIL,
    TW_PAGE_HELP,
};

/* All zeros is where it starts. */
struct tw_view {
    struct tw_snapshot shown;
    enum tw_page_name page;
    enum tw_table_name table;
    struct tw_cursor cursors[TW_TABLES];
    size_t scroll;               /* of a page of text */
    size_t page_rows;            /* as last drawn */
    struct tw_phrase chosen_job; /* the last one picked from the list */
};

enum tw_wish {
    TW_WISH_NONE,
    TW_WISH_POLL, /* `chosen_job` or the table has changed */
    TW_WISH_QUIT,
};

/* Takes over the snapshot's JSON. What it lacks stays as it was. */
void tw_view_update(struct tw_view *view, struct tw_snapshot *snapshot);
void tw_snapshot_clear(struct tw_snapshot *snapshot);

/* `key` is from getch(). */
enum tw_wish tw_view_press(struct tw_view *view, int key);

/* The current table's rows in order, with its cursor moved to where its row now is. The caller
 * clears the list, whose items are borrowed. */
struct tw_list tw_view_rows(struct tw_view *view);

#endif
