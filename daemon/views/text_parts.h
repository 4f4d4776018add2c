/* text_parts.h: the sections that several text views are built from. */
#ifndef TW_VIEWS_TEXT_PARTS_H
#define TW_VIEWS_TEXT_PARTS_H

#include "base/list.h"
#include "views/text_words.h"

enum {
    TW_TEXT_PLACE_WIDTH = 90 /* of a stack on one line of a summary */
};

/* The width of the column of counts that sites and findings begin with. */
int tw_text_count_width(const json_object *job);

/* A count, what was counted and the facts about it, on one line. */
void tw_text_write_entry(FILE *out, int width, int64_t count, const char *what, const char *facts);

/* A whole stack, a frame a line. An arrow marks the user's own, if others come before it. */
void tw_text_write_frames(FILE *out, int indent, const json_object *stack);

/* The job's sites, with those that a summary would show alike added up. A new array. */
json_object *tw_text_distinct_sites(const json_object *job);

/* Where the live types come from, in at most `lines` lines, which must be 5 or more. */
void tw_text_write_top_sites(FILE *out, const json_object *job, size_t lines);

/* These write at most `limit` entries and say how many they left out. With a NULL `out`, they only
 * return how many lines that takes. */
size_t tw_text_write_top_findings(FILE *out, const json_object *job, size_t limit);
size_t tw_text_write_reasons(FILE *out, const json_object *job, size_t limit);
size_t tw_text_write_notes(FILE *out, const json_object *job, size_t limit);

void tw_text_write_why_unseen(FILE *out, const json_object *job);

/* These write a titled table of at most `limit` rows, or nothing if there is nothing to say. */
void tw_text_write_alerts(FILE *out, const json_object *job, size_t limit, bool resolved_too);
void tw_text_write_nodes(FILE *out, const json_object *job, size_t limit);
void tw_text_write_ranks(FILE *out, const json_object *job, size_t limit);
void tw_text_write_regions(FILE *out, const json_object *job, size_t limit);

/* The job's alerts, with those that would read the same as one, whose `nodes`
 * and `rank_ranges` cover them all. A new array, firing ones first. */
json_object *tw_text_group_alerts(const json_object *job);
struct tw_phrase tw_text_alert(const json_object *group);

/* The rows of a JSON array, by `score` with the highest first and ties in their old order. The
 * caller clears the list, whose items are borrowed. `score` may be NULL. */
struct tw_list tw_text_sort_rows(const json_object *rows, double (*score)(const json_object *));

/* A score for nodes: those that died or are lost, then what holds most. */
double tw_text_node_concern(const json_object *host);

#endif
