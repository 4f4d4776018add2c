/* text.h: a job document in words. Whatever comes out of here is safe to show on a terminal. */
#ifndef TW_REPORT_TEXT_H
#define TW_REPORT_TEXT_H

#include <stdio.h>

#include "base/json.h"

/* How `run` ends: one line for a clean job, else at most 15. The first starts "typewatch: ". */
void tw_text_write_closing(FILE *out, json_object *job);

/* The same without the hint to `typewatch report`, which would not find the job. */
void tw_text_write_unstored_closing(FILE *out, json_object *job);

/* One screenful on how the job is doing. */
void tw_text_write_status(FILE *out, json_object *job);

/* Everything, with whole stacks. */
void tw_text_write_report(FILE *out, json_object *job);

/* A table of the "jobs" array of a listing. */
void tw_text_write_jobs(FILE *out, json_object *jobs);

/* An object as JSON, with a line for each field and each row of a list. Returns -1 without memory.
 */
int tw_text_write_json(FILE *out, json_object *object);

/* Returned by value, for use inside one printf: tw_text_frame(frame).text. What does not fit is
 * cut short with "...". */
struct tw_phrase {
    char text[512];
};

struct tw_phrase tw_text_phrase(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The user's innermost frame, else frame 0; NULL for an empty stack. Borrowed. */
json_object *tw_text_lead(const json_object *stack);

/* "make_column (halo.f90:9)", "pack (libhalo.so)", "ocean+0x1a2b"; "an unknown place" for NULL. */
struct tw_phrase tw_text_frame(const json_object *frame);

/* "a (a.c:1) <- b (b.c:2) <- ...": from the leading frame outwards, as many frames as fit in
 * `width` bytes, and always one. The first three get some more room. */
struct tw_phrase tw_text_stack(const json_object *stack, size_t width);

/* "rank 3" or "ranks 0-3,8" from `rank_ranges`, shortened if long; "" if there are none. */
struct tw_phrase tw_text_ranks(const char *ranges);

/* "+1,440/min" */
struct tw_phrase tw_text_growth(double per_minute);

#endif
