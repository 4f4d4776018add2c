/* text_words.h: the phrases that the text views and `top` have in common. */
#ifndef TW_VIEWS_TEXT_WORDS_H
#define TW_VIEWS_TEXT_WORDS_H

#include "document/frame_words.h"
#include "document/headline.h"
#include "document/vocabulary.h"
#include "views/text.h"

struct tw_formatted tw_text_count(const json_object *object, const char *field); /* of "counts" */
struct tw_formatted tw_text_local_time(const json_object *object, const char *key);
struct tw_formatted tw_text_age(const json_object *object); /* "12s ago", from `updated` */

const char *tw_text_headline(const json_object *job);

/* "4 ranks on n1", "512 ranks on 4 nodes" */
struct tw_phrase tw_text_placement(const json_object *job);
/* "178,572 live, +1,440/min (357,120 created, 178,548 freed)" */
struct tw_phrase tw_text_totals(const json_object *job);

/* The growth of a job, site or rank that is growing, else "". */
struct tw_phrase tw_text_growth_of(const json_object *object);
struct tw_phrase tw_text_rank_label(const json_object *rank); /* "?" if it has none */

const char *tw_text_site_call(const json_object *site);       /* with its arguments, if known */
struct tw_phrase tw_text_site_facts(const json_object *site); /* "ranks 0-3, +9/min, none freed" */
struct tw_phrase tw_text_site_place(const json_object *site, size_t width);
struct tw_phrase tw_text_finding(const json_object *finding);

#endif
