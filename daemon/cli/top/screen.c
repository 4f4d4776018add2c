#include "cli/top/screen.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#include "base/text.h"

enum {
    ESCAPE_MILLISECONDS = 50,
    EIGHTHS = 8,
};

static SCREEN *terminal;
static bool is_utf8, is_coloured;

static void choose_colours(void)
{
    const char *no_colour = getenv("NO_COLOR");
    is_coloured = !(no_colour && *no_colour) && has_colors() && start_color() == OK &&
                  use_default_colors() == OK;
    if (!is_coloured)
        return;
    init_pair(TW_STYLE_GOOD, COLOR_GREEN, -1);
    init_pair(TW_STYLE_WARNING, COLOR_YELLOW, -1);
    init_pair(TW_STYLE_BAD, COLOR_RED, -1);
    init_pair(TW_STYLE_CHART, COLOR_CYAN, -1);
}

int tw_screen_open(void)
{
    if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
        return -1;
    /* Not LC_ALL: a decimal comma would get into JSON. */
    setlocale(LC_CTYPE, "");
    is_utf8 = strcmp(nl_langinfo(CODESET), "UTF-8") == 0;
    const char *name = getenv("TERM");
    terminal = newterm(NULL, stdout, stdin);
    /* Clusters often lack the description of a newer terminal, and all of those emulate xterm. */
    if (!terminal && name && *name)
        terminal = newterm("xterm", stdout, stdin);
    if (!terminal)
        return -1;
    if (!tigetstr("cup")) {
        tw_screen_close();
        return -1;
    }
    cbreak();
    noecho();
    curs_set(0);
    keypad(stdscr, TRUE);
    nodelay(stdscr, TRUE);
    set_escdelay(ESCAPE_MILLISECONDS);
    choose_colours();
    return 0;
}

void tw_screen_close(void)
{
    endwin();
    delscreen(terminal);
}

static int attributes_of(enum tw_style style)
{
    int colour = is_coloured && style >= TW_STYLE_GOOD ? COLOR_PAIR(style) : 0;
    if (style == TW_STYLE_INVERSE)
        return A_REVERSE;
    bool bold = style == TW_STYLE_STRONG || style == TW_STYLE_GOOD || style == TW_STYLE_BAD;
    return colour | (bold ? A_BOLD : 0);
}

struct glyph {
    int bytes, columns;
    bool printable; /* else it is shown as '?' */
};

static struct glyph glyph_at(const char *text)
{
    struct glyph glyph = {1, 1, *text >= ' ' && *text <= '~'};
    while (!glyph.printable && glyph.bytes < 4 && (text[glyph.bytes] & 0xc0) == 0x80)
        glyph.bytes++;
    wchar_t wide;
    if (!glyph.printable && is_utf8 &&
        mbrtowc(&wide, text, glyph.bytes, &(mbstate_t){0}) == (size_t)glyph.bytes &&
        wcwidth(wide) >= 0)
        return (struct glyph){glyph.bytes, wcwidth(wide), true};
    return glyph;
}

int tw_screen_columns_of(const char *text)
{
    int columns = 0;
    for (; *text; text += glyph_at(text).bytes)
        columns += glyph_at(text).columns;
    return columns;
}

static size_t bytes_within(const char *text, int columns)
{
    const char *end = text;
    while (*end && (columns -= glyph_at(end).columns) >= 0)
        end += glyph_at(end).bytes;
    return (size_t)(end - text);
}

void tw_screen_put(int y, int x, int width, enum tw_style style, const char *text)
{
    width = width < COLS - x ? width : COLS - x;
    char *safe = width > 0 && move(y, x) == OK ? strdup(text) : NULL;
    if (!safe)
        return;
    tw_text_disarm(safe);
    const char *ellipsis = tw_screen_columns_of(safe) <= width || width < 4 ? ""
                           : is_utf8                                        ? "\u2026"
                                                                            : "...";
    safe[bytes_within(safe, width - tw_screen_columns_of(ellipsis))] = '\0';
    attrset(attributes_of(style));
    hline(' ' | attributes_of(style), width);
    for (const char *at = safe; *at; at += glyph_at(at).bytes) {
        struct glyph glyph = glyph_at(at);
        addnstr(glyph.printable ? at : "?", glyph.printable ? glyph.bytes : 1);
    }
    addstr(ellipsis);
    free(safe);
}

int tw_screen_wrap(int y, int lines, enum tw_style style, const char *text)
{
    int used = 0;
    for (; used + 1 < lines && text[bytes_within(text, COLS)]; used++) {
        size_t length = bytes_within(text, COLS);
        const char *space = memrchr(text + length / 2, ' ', length - length / 2 + 1);
        length = space ? (size_t)(space - text) : length;
        char *part = strndup(text, length);
        tw_screen_put(y + used, 0, COLS, style, part ? part : "");
        free(part);
        text += length + strspn(text + length, " ");
    }
    if (used < lines)
        tw_screen_put(y + used++, 0, COLS, style, text);
    return used;
}

struct tw_phrase tw_screen_bars(const double *shares, int count, int line, int height)
{
    static const char *const blocks[EIGHTHS + 1] = {
        " ", "\u2581", "\u2582", "\u2583", "\u2584", "\u2585", "\u2586", "\u2587", "\u2588"};
    static const char *const marks[EIGHTHS + 1] = {" ", "_", "_", ".", ".", ":", ":", "#", "#"};
    struct tw_phrase bars = {""};
    char *end = bars.text;
    for (int i = 0; i < count && end + sizeof "\u2588" <= bars.text + sizeof bars.text; i++) {
        /* Even nothing gets an eighth, which draws the base line. */
        double eighths = 1 + round(fmin(1, fmax(0, shares[i])) * (height * EIGHTHS - 1));
        int here = isnan(shares[i]) ? 0 : (int)fmin(EIGHTHS, fmax(0, eighths - line * EIGHTHS));
        end = stpcpy(end, (is_utf8 ? blocks : marks)[here]);
    }
    return bars;
}
