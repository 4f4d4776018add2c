/* frame_words.h: the document's frames and stacks in words. */
#ifndef TW_DOCUMENT_FRAME_WORDS_H
#define TW_DOCUMENT_FRAME_WORDS_H

#include "base/json.h"
#include "base/phrase.h"

/* The user's innermost frame, else frame 0; NULL for an empty stack. Borrowed. */
json_object *tw_text_lead(const json_object *stack);

/* "make_column (halo.f90:9)", "pack (libhalo.so)", "ocean+0x1a2b"; "an unknown place" for NULL. */
struct tw_phrase tw_text_frame(const json_object *frame);

/* "a (a.c:1) <- b (b.c:2) <- ...": outwards from the leading frame, or from frame `first` if that
 * is further out; as many frames as fit in `width` bytes, and always one. The first three get some
 * more room. */
struct tw_phrase tw_text_stack(const json_object *stack, size_t first, size_t width);

/* A frame in full, as two columns: "make_column" and "/src/halo.f90:9". */
const char *tw_text_frame_function(const json_object *frame);
struct tw_phrase tw_text_frame_source(const json_object *frame);

#endif
