/* holdings.h: which ranks hold the most at a site, and at which sites a rank holds the most. Only a
 * few of each outlast a rank's tallies, so that a job does not grow as ranks times sites. */
#ifndef TW_MODEL_HOLDINGS_H
#define TW_MODEL_HOLDINGS_H

#include "model/job.h"

/* Most first. These use scratch fields of the ranks and the sites, so hold the model's lock. */
struct tw_top_ranks tw_site_top_ranks(const struct tw_site *site);

/* Those at which the rank leaks come first. Gives one for each kind. */
void tw_rank_top_sites(const struct tw_rank *rank, struct tw_top_sites tops[TW_KIND_COUNT]);

/* Just before a rank's tallies go. */
void tw_holdings_retire(struct tw_rank *rank);

void tw_top_ranks_offer(struct tw_top_ranks *top, struct tw_rank_share holder);

#endif
