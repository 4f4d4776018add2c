/* stack.h: a call stack in source terms, innermost first. It owns its strings, all valid UTF-8. */
#ifndef TW_MODEL_STACK_H
#define TW_MODEL_STACK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shim/common/hash.h"

struct tw_frame {
    char *function;  /* NULL if unknown */
    char *file;      /* NULL if unknown */
    char *object;    /* NULL for a Python frame, or code outside any file */
    uint64_t offset; /* in the object */
    uint32_t line;   /* 0 if unknown */
    bool user;       /* the user's own code, not a library's */
};

struct tw_stack {
    struct tw_frame *frames;
    size_t depth;
};

/* Appends a copy of `frame`, with its text cleaned. Returns -1 if there is no memory for it; a
 * string for which there is none stays unknown. */
int tw_stack_push(struct tw_stack *stack, const struct tw_frame *frame);
void tw_stack_clear(struct tw_stack *stack);

/* The same frames for one more owner, who may clear them on any thread. None may push to them. */
struct tw_stack tw_stack_share(const struct tw_stack *stack);

/* The frame that short displays lead with: the user's innermost, else 0. */
size_t tw_stack_lead(const struct tw_stack *stack);

/* A helper is not at fault when another of its callers frees what it makes; the line to fix is then
 * the first of the user's that `leak` does not share with that `tidy` stack. Returns the index of
 * that frame, or `frame` (at first the lead) if that is further out or the two are unrelated. */
size_t tw_stack_frame_to_fix(const struct tw_stack *leak, size_t frame,
                             const struct tw_stack *tidy);

enum {
    TW_FRAME_NAME_SIZE = 320 /* a file name and an offset */
};

/* The function's name, else OBJECT+0xOFFSET, written to `buffer`. */
const char *tw_frame_name(const struct tw_frame *frame, char buffer[TW_FRAME_NAME_SIZE]);

/* The id of the site that makes `call` from this stack: the same on every rank and node. */
void tw_stack_site_id(const struct tw_stack *stack, const char *call, char id[TW_ID_SIZE]);

#endif
