#include "cli/top/draw.h"

#include <curses.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/top/screen.h"
#include "views/text_parts.h"

enum {
    GAP = 2,
    MOST_COLUMNS = 16,
    LEAST_LINES_WITH_PREVIEW = 9,
};

static const char help[] =
    "Keys\n"
    "  Tab, Left, Right, 1-5   sites, ranks, findings, nodes or jobs\n"
    "  Up, Down, j, k          move; also PgUp, PgDn, Home, End\n"
    "  Enter                   show the whole stack, or a rank's sites; watch a job\n"
    "  n, N                    narrow to the next kind of handle, or the previous\n"
    "  s, r                    sort by something else; reverse the order\n"
    "  Esc                     go back, show all kinds again, or let go of the row\n"
    "  ?, q                    this help; quit (the job goes on)\n"
    "\n"
    "Words\n"
    "  live       handles that were created and not yet freed\n"
    "  site       a call that creates handles, with its whole stack\n"
    "  about      an estimate of the memory that the live handles hold\n"
    "  growth     shown where the live count keeps rising: a leak\n"
    "  hoarded    it grew all through the run, and was freed only at exit: a leak too\n"
    "  too short  the run ended before typewatch could tell whether it leaks\n"
    "  launch     one mpiexec or srun of several, such as a test; +2 means two more\n"
    "  worst      what grows comes first, then what holds most\n"
    "  critical   the job will run out of something, or has; the top line says when\n"
    "  finding    misuse, such as freeing a handle twice\n"
    "\n"
    "The chart is the live count of the kind above it over the whole job, from zero\n"
    "up to the number beside it. TREND is a site's count over the last 10 minutes.\n"
    "A rank, a node or a job is shown with its worst kind. A row that you have moved\n"
    "to is held: it stays on its line, and the others are sorted around it.\n";

/* Draws from line `skip` of `text` on. Returns whether all of that fitted. */
static bool draw_text(const char *text, size_t skip, int y, int end, bool wrapped)
{
    for (; *text && y < end; text += *text == '\n') {
        char *line = strndup(text, strcspn(text, "\n"));
        text += strcspn(text, "\n");
        if (skip > 0)
            skip--;
        else if (line)
            y += tw_screen_wrap(y, wrapped ? end - y : 1, TW_STYLE_PLAIN, line);
        free(line);
    }
    return !*text;
}

static void clear_from(int y)
{
    if (move(y, 0) == OK)
        clrtobot();
}

/* Returns whether there is more below. */
static bool draw_page(struct tw_top_state *state, const char *text)
{
    int end = LINES - 1, top = MIN(2, end - 1);
    /* It scrolls until the last line shows, however many lines those above it wrap to. */
    size_t last = 0;
    while (end > top && !draw_text(text, last, top, end, true) && last < state->scroll)
        last++;
    state->scroll = last;
    state->page_rows = (size_t)(end - top);
    clear_from(top);
    return !draw_text(text, last, top, end, true);
}

/* A malloc'd text, or NULL. */
static char *describe(const struct tw_top_state *state, const json_object *row, bool in_full)
{
    const struct tw_table *table = &tw_tables[state->table];
    struct tw_table_source source = tw_top_source(state);
    struct tw_buffer lines;
    if (!table->describe || !row || !tw_buffer_open(&lines))
        return NULL;
    table->describe(lines.out, &source, row, in_full);
    return tw_buffer_close(&lines);
}

static void draw_tabs(const struct tw_top_state *state, int y)
{
    int x = 0;
    for (enum tw_table_name name = 0; name < TW_TABS; name++) {
        bool is_rank = name == TW_TABLE_RANKS && state->rank;
        bool open = state->table == (is_rank ? TW_TABLE_RANK_SITES : name);
        struct tw_phrase title =
            is_rank ? tw_text_phrase("Rank %s", tw_text_rank_label(state->rank).text)
                    : tw_text_phrase("%s", tw_tables[name].title);
        struct tw_phrase tab =
            tw_text_phrase(open ? "[%d %s]" : " %d %s ", (int)name + 1, title.text);
        tw_screen_put(y, x, (int)strlen(tab.text), open ? TW_STYLE_STRONG : TW_STYLE_PLAIN,
                      tab.text);
        x += (int)strlen(tab.text);
    }
    const struct tw_cursor *cursor = &state->cursors[state->table];
    struct tw_phrase order =
        tw_text_phrase("sort: %s%s", tw_tables[state->table].orders[cursor->order].name,
                       cursor->reversed ? ", reversed" : "");
    int width = (int)strlen(order.text);
    if (x + GAP + width <= COLS)
        tw_screen_put(y, COLS - width, width, TW_STYLE_PLAIN, order.text);
}

static struct tw_phrase cell_of(const struct tw_column *column, const json_object *row)
{
    if (row && column->cell)
        return column->cell(row);
    if (!row || column->field)
        return tw_text_phrase("%s", row ? tw_json_text(row, column->field) : column->title);
    const json_object *owner = tw_json_get(row, column->count) ? row : tw_json_get(row, "counts");
    if (!owner)
        return (struct tw_phrase){""};
    return tw_text_figure(row, tw_json_int(owner, column->count));
}

static bool mixes_kinds(const struct tw_top_state *state)
{
    json_object *kinds = tw_text_kinds(state->shown.job, NULL);
    bool has_several = tw_json_length(kinds) > 1 && !*state->kind.text;
    json_object_put(kinds);
    return state->table == TW_TABLE_JOBS || (has_several && state->table != TW_TABLE_FINDINGS);
}

/* The columns that this screen has room for, up to one without a title. */
struct layout {
    struct tw_column columns[MOST_COLUMNS + 1];
};

/* Numbers take no more room than they need, which leaves more for the user's line. */
static int fitted_width(const struct tw_column *column, const struct tw_list *rows)
{
    int width = (int)strlen(column->title);
    for (size_t i = 0; i < rows->count; i++)
        width = MAX(width, tw_screen_columns_of(cell_of(column, rows->items[i]).text));
    return width;
}

/* What the names of launches take from the other columns. */
static int launch_width(const struct tw_top_state *state, const struct tw_list *rows)
{
    for (const struct tw_column *column = tw_tables[state->table].columns; column->title; column++)
        if (column->is_launch && tw_job_has_launches(state->shown.job))
            return fitted_width(column, rows);
    return 0;
}

static struct layout layout_of(const struct tw_top_state *state, const struct tw_list *rows)
{
    struct layout layout = {0};
    bool is_mixed = mixes_kinds(state);
    int launch = launch_width(state, rows), count = 0;
    int screen = COLS - (is_mixed ? TW_KIND_COLUMNS + 1 : 0) - launch;
    for (const struct tw_column *column = tw_tables[state->table].columns;
         column->title && count < MOST_COLUMNS; column++) {
        if (screen < column->least_screen || (column->is_kind && !is_mixed) ||
            (column->is_launch && !launch))
            continue;
        layout.columns[count] = *column;
        if (column->is_number || column->is_fitted || column->is_launch)
            layout.columns[count].width = column->is_launch ? launch : fitted_width(column, rows);
        count += !column->is_fitted || layout.columns[count].width > 0;
    }
    layout.columns[count].title = NULL;
    return layout;
}

/* A NULL `row` stands for the titles. */
static void draw_row(const struct layout *layout, const json_object *row, int y, bool selected)
{
    enum tw_style style = !row ? TW_STYLE_STRONG : selected ? TW_STYLE_INVERSE : TW_STYLE_PLAIN;
    tw_screen_put(y, 0, COLS, style, selected ? ">" : "");
    int x = GAP;
    for (const struct tw_column *column = layout->columns; column->title; column++) {
        x -= column->is_kind ? GAP - 1 : 0;
        struct tw_phrase cell = cell_of(column, row);
        int width = column->width ? column->width : COLS - x;
        int indent = column->is_number ? width - tw_screen_columns_of(cell.text) : 0;
        tw_screen_put(y, x + indent, width - indent, style, cell.text);
        x += width + GAP;
    }
}

static void draw_rows(struct tw_top_state *state, const struct layout *layout,
                      const struct tw_list *rows, int y, int end)
{
    struct tw_cursor *cursor = &state->cursors[state->table];
    size_t room = state->page_rows = end > y ? (size_t)(end - y) : 0;
    if (!cursor->held && cursor->first_shown + room > rows->count)
        cursor->first_shown = rows->count > room ? rows->count - room : 0;
    if (cursor->index < cursor->first_shown)
        cursor->first_shown = cursor->index;
    if (cursor->index >= cursor->first_shown + room)
        cursor->first_shown = cursor->index + 1 - room;
    for (size_t i = cursor->first_shown; i < rows->count && y < end; i++)
        draw_row(layout, rows->items[i], y++, i == cursor->index);
}

/* Returns the line on which the table starts. That does not change under a held row: a heading
 * that has grown gives up its chart first, and then its last lines. */
static int draw_heading(struct tw_top_state *state)
{
    struct tw_cursor *cursor = &state->cursors[state->table];
    int y = tw_heading_draw(state, 0);
    if (!cursor->held || cursor->top == 0)
        cursor->top = y + (LINES - 1 - y > LEAST_LINES_WITH_PREVIEW + 2);
    if (y > cursor->top) {
        clear_from(1);
        tw_heading_draw(state, y - cursor->top);
        clear_from(cursor->top);
    }
    return cursor->top;
}

static void draw_table(struct tw_top_state *state, const struct tw_list *rows, int y)
{
    const struct tw_table *table = &tw_tables[state->table];
    int end = LINES - 1;
    draw_tabs(state, y++);
    if (rows->count == 0) {
        bool known = state->table == TW_TABLE_JOBS ? state->shown.listing : state->shown.job;
        tw_screen_put(y + 1, GAP, COLS, TW_STYLE_PLAIN, known ? table->if_empty : "");
        return;
    }
    struct layout layout = layout_of(state, rows);
    draw_row(&layout, NULL, y++, false);
    char *preview = end - y >= LEAST_LINES_WITH_PREVIEW
                        ? describe(state, rows->items[state->cursors[state->table].index], false)
                        : NULL;
    int rule = preview ? y + MIN((end - y) / 2, (int)rows->count) : end;
    draw_rows(state, &layout, rows, y, rule);
    if (preview) {
        attrset(A_NORMAL);
        mvhline(rule, 0, '-', COLS);
        draw_text(preview, 0, rule + 1, end, false);
    }
    free(preview);
}

/* How many rows the current table would have if no list had been cut; "" if it has them all. */
static struct tw_phrase total_of(const struct tw_top_state *state, size_t listed)
{
    const char *list = tw_tables[state->table].list;
    json_object *kinds = tw_text_kinds(state->shown.job, tw_top_source(state).only);
    const json_object *kind, *partial = NULL;
    int64_t total = (int64_t)listed;
    for (size_t i = 0; (kind = tw_json_at(kinds, i)); i++) {
        total += MAX(0, tw_json_int(tw_json_get(kind, "cut"), list) -
                            (int64_t)tw_json_length(tw_json_get(kind, list)));
        partial = state->table == TW_TABLE_SITES && tw_json_bool(kind, "partial") ? kind : partial;
    }
    if (state->table == TW_TABLE_JOBS)
        total = tw_json_int(state->shown.listing, "total");
    if (state->table == TW_TABLE_RANKS)
        total = tw_json_int(state->shown.job, "rank_count");
    struct tw_phrase words = {""};
    if (partial || total > (int64_t)listed)
        words = tw_text_figure(partial, total);
    json_object_put(kinds);
    return words;
}

static struct tw_phrase position_of(const struct tw_top_state *state, size_t listed)
{
    struct tw_phrase total = total_of(state, listed);
    if (listed == 0)
        return (struct tw_phrase){""};
    const struct tw_cursor *cursor = &state->cursors[state->table];
    return tw_text_phrase("%s%zu/%zu%s%s", cursor->held ? "held " : "", cursor->index + 1, listed,
                          *total.text ? " of " : "", total.text);
}

static void draw_footer(const char *keys, const char *position)
{
    int width = MIN((int)strlen(position) + 1, COLS / 2);
    tw_screen_put(LINES - 1, 0, COLS - width, TW_STYLE_INVERSE,
                  tw_text_phrase("q quit  ? help  %s", keys).text);
    tw_screen_put(LINES - 1, COLS - width, width, TW_STYLE_INVERSE,
                  tw_text_phrase(" %s", position).text);
}

static struct tw_phrase keys_of(enum tw_table_name table)
{
    const char *on_enter = tw_tables[table].on_enter;
    return tw_text_phrase("%s  %ss sort  %s%s",
                          table == TW_TABLE_RANK_SITES ? "Esc all ranks" : "Tab next",
                          table == TW_TABLE_JOBS ? "" : "n kind  ", on_enter ? "Enter " : "",
                          on_enter ? on_enter : "");
}

void tw_top_draw(struct tw_top_state *state)
{
    struct tw_list rows = tw_top_rows(state);
    char *detail = state->page == TW_PAGE_DETAIL && rows.count > 0
                       ? describe(state, rows.items[state->cursors[state->table].index], true)
                       : NULL;
    erase();
    tw_heading_draw_bar(&state->shown);
    if (detail || state->page == TW_PAGE_HELP) {
        bool more = draw_page(state, detail ? detail : help);
        draw_footer("Esc back", more ? "more below" : "");
    } else {
        state->page = TW_PAGE_TABLE;
        draw_table(state, &rows, draw_heading(state));
        draw_footer(keys_of(state->table).text, position_of(state, rows.count).text);
    }
    refresh();
    free(detail);
    tw_list_clear(&rows, NULL);
}
