/* profile_name.h: what the profile, flame graphs and traces call a frame's function. */
#ifndef TW_DOCUMENT_PROFILE_NAME_H
#define TW_DOCUMENT_PROFILE_NAME_H

#include <inttypes.h>

#include "base/text.h"
#include "model/stack.h"

enum {
    TW_PROFILE_NAME_SIZE = 320 /* a file name and an offset */
};

/* The function's name, else OBJECT+0xOFFSET, written to `buffer`. */
static inline const char *tw_profile_name(const struct tw_frame *frame,
                                          char buffer[TW_PROFILE_NAME_SIZE])
{
    if (frame->function)
        return frame->function;
    const char *object = frame->object ? tw_text_basename(frame->object) : NULL;
    if (!object || snprintf(buffer, TW_PROFILE_NAME_SIZE, "%s+0x%" PRIx64, object, frame->offset) >=
                       TW_PROFILE_NAME_SIZE)
        return "(unknown)";
    return buffer;
}

#endif
