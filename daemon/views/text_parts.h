/* text_parts.h: the sections that several text views are built from. */
#ifndef TW_VIEWS_TEXT_PARTS_H
#define TW_VIEWS_TEXT_PARTS_H

#include "views/text_launches.h"
#include "views/text_ranks.h"
#include "views/text_rows.h"
#include "views/text_words.h"

enum {
    TW_TEXT_PLACE_WIDTH = 90 /* of a stack on one line of a summary */
};

/* The width of the column of counts that sites and findings begin with. */
int tw_text_count_width(const json_object *job);

/* A count, what was counted and the facts about it, on one line. */
void tw_text_write_entry(FILE *out, int width, struct tw_phrase count, const char *what,
                         const char *facts);

/* That line for a site or an entry, which begins with its `count`: "live" or "created". */
void tw_text_write_site(FILE *out, int width, const json_object *site, const char *count);

/* The line that follows it in a short view, with the user's stack and the launches to blame. */
void tw_text_write_place(FILE *out, int width, const json_object *row);

/* A whole stack, a frame a line. An arrow marks the user's own, if others come before it. */
void tw_text_write_frames(FILE *out, int indent, const json_object *frames);

/* Whether a site was made once and kept, and is not what the headline names. */
bool tw_text_is_harmless(const json_object *site);

/* Whether the job has a site to show: one that is live or grew, or that used up a limit. */
bool tw_text_has_sites(const json_object *job);

/* Whether the headline is about misuse, so that findings come before sites. */
bool tw_text_misuse_leads(const json_object *job);

/* Whether the job has anything worse than what these sites made once and kept. */
bool tw_text_has_worse(const json_object *job, const json_object *sites);

/* Where the live handles come from, in at most `lines` lines, which must be 5 or more. */
void tw_text_write_top_sites(FILE *out, const json_object *job, size_t lines);

/* These write at most so many entries and say how many they left out. With a NULL `out`, they only
 * return how many lines that takes. */
size_t tw_text_write_top_findings(FILE *out, const json_object *job, size_t limit);
size_t tw_text_write_sentences(FILE *out, const char *label, const json_object *list, size_t limit);
size_t tw_text_write_caveats(FILE *out, const json_object *job, size_t reasons, size_t notes);

/* New arrays of sentences: why the job or any kind may be undercounted; and the job's notes, led by
 * what was not watched. */
json_object *tw_text_reasons(const json_object *job);
json_object *tw_text_notes(const json_object *job);

/* Most jobs do not watch requests, so no note says that: each view has a shorter way. */
bool tw_text_lacks_requests(const json_object *job);

/* Where a limit is worth a line. */
enum tw_concern {
    TW_CONCERN_NONE,
    TW_CONCERN_TELLING,  /* in `status` and the report */
    TW_CONCERN_PRESSING, /* also in `top` and the summary */
    TW_CONCERN_URGENT,   /* even in the summary of a clean job */
};

/* A new array, with a sentence for each limit of at least this concern, the nearest first. */
json_object *tw_text_limits(const json_object *job, enum tw_concern least);

/* The limit that at the present rates ends the job, before its scheduler does; or NULL. */
const json_object *tw_text_deadline(const json_object *job);

struct tw_phrase tw_text_resource_left(const json_object *row); /* "about 3 h of memory left" */
struct tw_phrase tw_text_time_left(const json_object *limit);   /* "about 3 h left", or "" */

void tw_text_write_why_unseen(FILE *out, const json_object *job);

/* These write a titled table of at most `limit` rows, or nothing if there is nothing to say. */
void tw_text_write_alerts(FILE *out, const json_object *job, size_t limit, bool resolved_too);
void tw_text_write_nodes(FILE *out, const json_object *job, size_t limit);
void tw_text_write_odd_ranks(FILE *out, const json_object *job, size_t limit);
void tw_text_write_ranks(FILE *out, const json_object *job, size_t limit);
void tw_text_write_regions(FILE *out, const json_object *job, size_t limit);

/* The job's alerts, with those that would read the same as one, whose `nodes`
 * and `rank_ranges` cover them all. A new array, firing ones first, and of those the critical
 * ones and then the headline's kind. */
json_object *tw_text_group_alerts(const json_object *job);
struct tw_phrase tw_text_alert(const json_object *group);

#endif
