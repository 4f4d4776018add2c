/* frame_words.h: the document's frames and stacks in words. */
#ifndef TW_DOCUMENT_FRAME_WORDS_H
#define TW_DOCUMENT_FRAME_WORDS_H

#include "base/json.h"
#include "base/phrase.h"

/* The user's innermost frame, else frame 0; NULL for an empty stack. Borrowed. */
json_object *tw_text_lead(const json_object *stack);

/* Whether two stacks are the same from that frame outwards. */
bool tw_stacks_share_users_part(const json_object *one_stack, const json_object *other_stack);

/* "make_column (halo.f90:9)", "pack (libhalo.so)", "ocean+0x1a2b"; "an unknown place" for NULL. */
struct tw_phrase tw_text_frame(const json_object *frame);

/* The library that the leading frame called, and that made the MPI call for it: "dolfinx" or
 * "libhdf5". "" if there is none. The second sets a row's `via` to that, or to null. */
struct tw_phrase tw_text_via(const json_object *stack);
void tw_json_set_via(json_object *row, const json_object *stack);

/* "save (io.c:9) via libhdf5"; `via` may be "". */
struct tw_phrase tw_text_frame_via(const json_object *frame, const char *via);

/* "a (a.c:1) via libx <- b (b.c:2) <- ...": outwards from the leading frame, or from frame `first`
 * if that is further out; as many frames as fit in `width` bytes, and always one. The first three
 * get some more room. */
struct tw_phrase tw_text_stack(const json_object *stack, size_t first, size_t width);

/* Whether a row's `call` is that of the site for requests whose line cannot be known. */
bool tw_call_has_no_line(const char *call);

/* What stands for that site's stack in a sentence. */
#define TW_UNKNOWN_LINE "an unknown line (requests that complete at once share one handle)"

/* tw_text_frame_via for a site of this call; "" for any other site that has no frame. */
struct tw_phrase tw_text_line_of(const char *call, const json_object *frame, const char *via);

/* tw_text_stack for a site of this call. */
struct tw_phrase tw_text_origin(const char *call, const json_object *stack, size_t first,
                                size_t width);

/* A frame in full, as two columns: "make_column" and "/src/halo.f90:9". */
const char *tw_text_frame_function(const json_object *frame);
struct tw_phrase tw_text_frame_source(const json_object *frame);

#endif
