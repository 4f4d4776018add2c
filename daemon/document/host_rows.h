/* host_rows.h: what the job document's `hosts` say about each node's growth. */
#ifndef TW_DOCUMENT_HOST_ROWS_H
#define TW_DOCUMENT_HOST_ROWS_H

#include "base/json.h"

/* Sets each row's growth and verdict, for each kind that its `live` has. A document of several
 * nodes must have all of its ranks. */
void tw_hosts_set_growth(json_object *document);

#endif
