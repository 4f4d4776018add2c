/* draw.h: the whole of top's screen, at whatever size it now has. */
#ifndef TW_TOP_DRAW_H
#define TW_TOP_DRAW_H

#include "top/view.h"

/* Also keeps the view's scrolling within what there is to show. */
void tw_view_draw(struct tw_view *view);

#endif
