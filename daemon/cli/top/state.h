/* state.h: what `top` shows, and what its keys do. It does no I/O but on the terminal. */
#ifndef TW_CLI_TOP_STATE_H
#define TW_CLI_TOP_STATE_H

#include "base/list.h"
#include "cli/top/tables.h"

/* What one poll has found. It owns its JSON. */
struct tw_poll_result {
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
struct tw_top_state {
    struct tw_poll_result shown;
    struct tw_phrase kind;        /* to which the user has narrowed the tables, or "" */
    json_object *rows[TW_TABLES]; /* of what is shown, made when first needed */
    enum tw_page_name page;
    enum tw_table_name table;
    struct tw_cursor cursors[TW_TABLES];
    size_t scroll;               /* of a page of text */
    size_t page_rows;            /* as last drawn */
    struct tw_phrase chosen_job; /* the last one picked from the list */
};

enum tw_wish {
    TW_WISH_NONE,
    TW_WISH_POLL, /* `chosen_job`, the kind or the table has changed */
    TW_WISH_QUIT,
};

/* Takes over the result's JSON. What it lacks stays as it was. Another job shows all kinds. */
enum tw_wish tw_top_update(struct tw_top_state *state, struct tw_poll_result *result);
void tw_poll_result_clear(struct tw_poll_result *result);
void tw_top_clear(struct tw_top_state *state);

/* The block that the totals and the chart are of: that of the `chosen` kind if the job used it,
 * and else of the worst. A new reference, or NULL if the job has used none. */
json_object *tw_top_charted_kind(const json_object *job, const char *chosen);

/* `key` is from getch(). */
enum tw_wish tw_top_press(struct tw_top_state *state, int key);

/* The current table's rows in order, with its cursor moved to where its row now is. The caller
 * clears the list, whose items are borrowed. */
struct tw_list tw_top_rows(struct tw_top_state *state);

#endif
