/* draw.h: the whole of top's screen, at whatever size it now has. */
#ifndef TW_CLI_TOP_DRAW_H
#define TW_CLI_TOP_DRAW_H

#include "cli/top/state.h"

/* Also keeps the state's scrolling within what there is to show. */
void tw_top_draw(struct tw_top_state *state);

/* The top of the screen says which job it is, its verdict, its history and what is amiss. This is
 * its first line. */
void tw_heading_draw_bar(const struct tw_poll_result *shown);

/* What follows it, with a chart that is `spared` lines lower than usual. Returns the first line
 * that is still free. */
int tw_heading_draw(const struct tw_top_state *state, int spared);

#endif
