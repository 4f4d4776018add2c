/* difference.h: the sites that gained or lost live handles between two jobs. */
#ifndef TW_VIEWS_DIFFERENCE_H
#define TW_VIEWS_DIFFERENCE_H

#include <stdio.h>

#include "base/json.h"

/* A new object, which is what `diff --json` prints. It compares those of the `wanted` kinds that
 * both jobs watched. The jobs must be uncut. */
json_object *tw_difference_of(const json_object *before, const json_object *after, uint32_t wanted);

/* The same as text. With `mentions_others`, it says if kinds that were not wanted gained. */
void tw_difference_write(FILE *out, const json_object *difference, bool mentions_others);

#endif
