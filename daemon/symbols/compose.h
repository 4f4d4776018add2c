/* compose.h: picks the native frames that users see, and says which are their own. */
#ifndef TW_SYMBOLS_COMPOSE_H
#define TW_SYMBOLS_COMPOSE_H

#include "symbols/request.h"

/* Appends to `stack`. Frames for which there is no memory are left out. */
void tw_compose(const struct tw_request_frame *frames, size_t count, struct tw_stack *stack);

#endif
