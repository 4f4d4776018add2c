/* screen.h: the terminal, through ncurses. All text is UTF-8; it is disarmed here, and becomes
 * ASCII in any other locale. What falls outside the screen is left out. One thread. */
#ifndef TW_CLI_TOP_SCREEN_H
#define TW_CLI_TOP_SCREEN_H

#include "base/phrase.h"

/* Colour only repeats what the words say. */
enum tw_style {
    TW_STYLE_PLAIN,
    TW_STYLE_STRONG,
    TW_STYLE_INVERSE,
    TW_STYLE_GOOD,
    TW_STYLE_WARNING,
    TW_STYLE_BAD,
    TW_STYLE_CHART,
};

/* Returns -1 unless stdin and stdout are a terminal that can place its cursor. */
int tw_screen_open(void);
void tw_screen_close(void);

/* Fills `width` columns with `text`, cut with an ellipsis or padded. */
void tw_screen_put(int y, int x, int width, enum tw_style style, const char *text);

/* Writes over at most `lines` whole lines, breaking at spaces. Returns how many it took. */
int tw_screen_wrap(int y, int lines, enum tw_style style, const char *text);

int tw_screen_columns_of(const char *text);

/* One line of a bar chart that is `height` lines tall, whose line 0 is the lowest. Each of the
 * `shares`, from 0 to 1, is a column, and NAN is a gap; the text holds 160 of them. */
struct tw_phrase tw_screen_bars(const double *shares, int count, int line, int height);

#endif
