/* details.h: the lines about one row of a table: a few under the table, or all on a page. */
#ifndef TW_CLI_TOP_DETAILS_H
#define TW_CLI_TOP_DETAILS_H

#include "cli/top/tables.h"

typedef void tw_describe_f(FILE *out, const struct tw_table_source *source, const json_object *row,
                           bool in_full);

tw_describe_f tw_describe_site, tw_describe_finding, tw_describe_rank, tw_describe_rank_site;

/* For one of a rank's sites: its count, like "20" or "at most 20"; and its rate, or "leak". */
struct tw_phrase tw_own_live(const json_object *site);
struct tw_phrase tw_own_growth(const json_object *site);

#endif
