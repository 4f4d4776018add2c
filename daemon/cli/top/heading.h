/* heading.h: the top of the screen: which job, its verdict, its history and what is amiss. */
#ifndef TW_CLI_TOP_HEADING_H
#define TW_CLI_TOP_HEADING_H

#include "cli/top/state.h"

/* The first line alone. */
void tw_heading_draw_bar(const struct tw_poll_result *shown);

/* What follows it. Returns the first line that is still free. */
int tw_heading_draw(const struct tw_poll_result *shown);

#endif
