/* hosts.h: the `hosts` list of a merged job, with one row for a host however many daemons
 * there have stored a part. */
#ifndef TW_MERGE_HOSTS_H
#define TW_MERGE_HOSTS_H

#include "base/json.h"

/* Enters a document's parts in `sources`, an object that says where each came from. Fails, and
 * enters none, if one of them is there already. */
int tw_hosts_admit(json_object *sources, const json_object *document, const char *name,
                   struct tw_error *error);

/* Sorts the job's rows, and adds up those of one host. Their alerts get distinct ids. */
void tw_hosts_combine(json_object *job);

#endif
