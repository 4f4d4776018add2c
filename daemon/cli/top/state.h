/* state.h: what `top` shows, and what its keys do. It does no I/O but on the terminal. */
#ifndef TW_CLI_TOP_STATE_H
#define TW_CLI_TOP_STATE_H

#include "base/list.h"
#include "cli/top/tables.h"

/* What one poll has found. It owns its JSON. */
struct tw_poll_result {
    json_object *job;     /* NULL if it could not be had; then `problem` says why */
    json_object *listing; /* NULL unless it was asked for */
    json_object *answers; /* the daemon's list of the sites of `rank` for each kind, or NULL */
    int32_t rank;
    struct tw_error problem; /* "" if there is none */
    bool has_daemon;
};

/* What the polls are to fetch. */
struct tw_poll_order {
    struct tw_phrase job;  /* the last one picked from the list, or "" */
    struct tw_phrase kind; /* that of the chart, or "" for the worst */
    int32_t rank;          /* whose sites are wanted, or -1 */
    bool with_listing;
    bool in_full; /* lists must not be cut */
    bool stays;   /* the user is reading this job, so no other may take its place */
};

/* Until the user moves or opens a row, the first is selected, whichever that is. From then on the
 * row is held: it keeps its `index` and its line of the screen, and the others sort around it. */
struct tw_cursor {
    size_t order, index, first_shown;
    bool reversed;
    json_object *held; /* the row as it was last seen, or NULL */
    bool was_cut;      /* it has been missing from its list */
    int top;           /* the line on which the table of a held row starts, or 0 if not yet drawn */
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
    json_object *rank; /* the row of the rank whose sites are open, or NULL */
    enum tw_table_name table;
    struct tw_cursor cursors[TW_TABLES];
    size_t scroll;               /* of a page of text */
    size_t page_rows;            /* as last drawn */
    struct tw_phrase chosen_job; /* the last one picked from the list */
};

/* Takes over the result's JSON. What it lacks stays as it was. Another job shows all kinds. */
void tw_top_update(struct tw_top_state *state, struct tw_poll_result *result);
void tw_poll_result_clear(struct tw_poll_result *result);
void tw_top_clear(struct tw_top_state *state);

/* The block that the totals and the chart are of: that of the `chosen` kind if the job used it,
 * and else of the worst. A new reference, or NULL if the job has used none. */
json_object *tw_top_charted_kind(const json_object *job, const char *chosen);

/* `key` is from getch(). Returns false to quit. */
bool tw_top_press(struct tw_top_state *state, int key);

struct tw_poll_order tw_top_order(const struct tw_top_state *state);
struct tw_table_source tw_top_source(const struct tw_top_state *state);

/* The current table's rows in order, but for a held one. The caller clears the list, whose items
 * are borrowed. */
struct tw_list tw_top_rows(struct tw_top_state *state);

#endif
