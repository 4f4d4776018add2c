/* json_read.h: reads a large document from a stream, into little more memory than its text takes.
 * A list inside another list may be deferred, and equal numbers, texts and deferred lists may be
 * one value. Replace such a value instead of changing it. */
#ifndef TW_BASE_JSON_READ_H
#define TW_BASE_JSON_READ_H

#include <stdio.h>

#include "base/json.h"

/* Accepts and refuses what tw_json_parse does, in the same words, and then errno is EINVAL. Without
 * memory it is ENOMEM. A failure to read `in` looks like the end of the text. */
json_object *tw_json_read(FILE *in, struct tw_error *error);

/* The same, but it uses the objects of `spare` again, which is twice as quick if that is a like
 * document. It takes over `spare`, which may be NULL. Nothing else may refer to any part of that.
 */
json_object *tw_json_read_into(FILE *in, json_object *spare, struct tw_error *error);

/* A copy that shares nothing with `value`. Its numbers are as they would be written. */
json_object *tw_json_clone(json_object *value);

/* Takes over `list`, and returns a deferred one that holds it as text. Takes NULL. */
json_object *tw_json_pack(json_object *list);

#endif
