/* headline.h: the top of the screen: which job, its verdict, its history and what is amiss. */
#ifndef TW_TOP_HEADLINE_H
#define TW_TOP_HEADLINE_H

#include "top/view.h"

/* The first line alone. */
void tw_headline_draw_bar(const struct tw_snapshot *shown);

/* What follows it. Returns the first line that is still free. */
int tw_headline_draw(const struct tw_snapshot *shown);

#endif
