/* text_ranks.h: which ranks a site's handles are on, and which sites a rank's come from. */
#ifndef TW_VIEWS_TEXT_RANKS_H
#define TW_VIEWS_TEXT_RANKS_H

#include "base/json.h"
#include "base/phrase.h"

/* How a site or an entry divides: "412 on rank 3, 20 each on ranks 0-2". It is "" where the ranks
 * hold about the same, or the document does not say. */
struct tw_phrase tw_text_division(const json_object *site);

/* A new array, worst first, with a row for each site that sets some ranks apart: they leak there
 * while most do not, or it is why they hold far more than most. A row has the `site`, those ranks
 * in `rank_ranges`, and whether they `leak`. A job of several launches has none, since its ranks
 * are not alike. */
json_object *tw_text_odd_ranks(const json_object *job, const char *only);

/* "leak of datatypes, +9/min", "300 groups, against a median of 2, no leak" */
struct tw_phrase tw_text_oddity(const json_object *odd);

/* Gives each row of tw_text_rank_rows that stands out or leaks the `site` to look at. */
void tw_text_tie_ranks(const json_object *job, const char *only, json_object *ranks);

/* A new array of the sites of one process, as `sites?rank=N` has them: first where few other ranks
 * leak, then its other leaks. `answers` may hold that route's reply for each kind, by its name. */
json_object *tw_text_rank_sites(const json_object *job, const char *only,
                                const json_object *process, const json_object *answers);

#endif
