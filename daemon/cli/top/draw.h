/* draw.h: the whole of top's screen, at whatever size it now has. */
#ifndef TW_CLI_TOP_DRAW_H
#define TW_CLI_TOP_DRAW_H

#include "cli/top/state.h"

/* Also keeps the state's scrolling within what there is to show. */
void tw_top_draw(struct tw_top_state *state);

#endif
