/* holding_rows.h: a site's `top_ranks` and a rank's `top_sites`, to and from the model; and what a
 * document can tell from them about one rank. */
#ifndef TW_DOCUMENT_HOLDING_ROWS_H
#define TW_DOCUMENT_HOLDING_ROWS_H

#include "base/json.h"
#include "model/job.h"

void tw_json_set_top_ranks(json_object *row, const struct tw_job *job, const struct tw_site *site);
void tw_json_set_top_sites(json_object *row, const struct tw_rank *rank, enum tw_kind kind);

/* After the sites and the running ranks' tallies have been restored. */
void tw_holdings_restore(struct tw_job *job, enum tw_kind kind, const json_object *block);

/* The counts of the one process with this number, by site id. NULL unless it has its tallies. */
json_object *tw_rank_counts_by_site(const struct tw_job *job, int32_t number);

/* The sites of an uncut block at which a rank holds handles or leaks, each with that rank's own
 * figures. `own` is from tw_rank_counts_by_site, or NULL. */
json_object *tw_sites_of_rank(const json_object *block, int32_t number, const json_object *own);

#endif
