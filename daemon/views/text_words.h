/* text_words.h: the phrases that the text views and `top` have in common. */
#ifndef TW_VIEWS_TEXT_WORDS_H
#define TW_VIEWS_TEXT_WORDS_H

#include "document/frame_words.h"
#include "document/headline.h"
#include "document/vocabulary.h"
#include "views/text.h"

struct tw_formatted tw_text_count(const json_object *object, const char *field); /* of "counts" */
/* One of a row's numbers: "1,200", or "at least 1,200" if the row may lack a node. */
struct tw_phrase tw_text_figure(const json_object *row, int64_t number);
struct tw_formatted tw_text_local_time(const json_object *object, const char *key);
struct tw_formatted tw_text_age(const json_object *object); /* "12s ago", from `updated` */
bool tw_text_is_stale(const json_object *object);           /* so that its age is worth showing */

const char *tw_text_headline(const json_object *job);

bool tw_text_is_critical(const json_object *job);
struct tw_phrase tw_text_condition(const json_object *job); /* in capitals if it is critical */

/* What a row's live handles hold: "about 9 MiB". It is "" if there are none, or if the document
 * does not say. The bare form, "9 MiB", is for a column that is headed ABOUT. */
struct tw_phrase tw_text_size(const json_object *row);
struct tw_phrase tw_text_bare_size(const json_object *row);
struct tw_phrase tw_text_bare(struct tw_phrase estimate); /* without its "about " */

/* "4 ranks on n1", "512 ranks on 4 nodes" */
struct tw_phrase tw_text_placement(const json_object *job);
/* "572 live datatypes, about 9 MiB, +40/min (720 created, 148 freed)", for a row with a kind. */
struct tw_phrase tw_text_totals(const json_object *row);

/* A row's kind, in the number that suits `count`: "group" or "groups". "" if it has none. */
struct tw_phrase tw_text_noun(const json_object *row, int64_t count);
struct tw_phrase tw_text_live_noun(const json_object *row);

/* "a, b and c". Takes over `items`, an array of text. */
struct tw_phrase tw_text_series(json_object *items);

/* "12 datatypes and 2 groups" for {"datatype": 12, "op": 0, "group": 2}. Past the first few kinds,
 * the rest are added up as "other handles". */
struct tw_phrase tw_text_amounts(const json_object *amounts);

/* The growth of a job, site or rank that is growing, else "". */
struct tw_phrase tw_text_growth_of(const json_object *object);
struct tw_phrase tw_text_node_verdict(const json_object *node); /* "leaking", "steady" and so on */
struct tw_phrase tw_text_rank_label(const json_object *rank);   /* "?" if it has none */

/* Whether a site or a kind has live handles, or leaked: a hoard holds none once it is freed. */
bool tw_text_holds_or_grew(const json_object *row);

/* Whether a site's launch was too short to tell, and no other leaks there. */
bool tw_text_is_in_doubt(const json_object *site);

const char *tw_text_site_call(const json_object *site);       /* with its arguments, if known */
struct tw_phrase tw_text_site_calls(const json_object *site); /* the same, or an entry's several */
struct tw_phrase tw_text_site_facts(const json_object *site); /* "ranks 0-3, +9/min, none freed" */
struct tw_phrase tw_text_site_place(const json_object *site, size_t width);
struct tw_phrase tw_text_finding(const json_object *finding);
struct tw_phrase tw_text_made_in(const json_object *finding); /* "the group was made in" */

#endif
