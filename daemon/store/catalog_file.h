/* catalog_file.h: index/catalog, with a line of JSON for each job that has ended, which spares a
 * new process reading them all. It is only a cache: a line counts while its stamp fits the job's
 * files, so any node may replace the file, and failures are not reported. */
#ifndef TW_STORE_CATALOG_FILE_H
#define TW_STORE_CATALOG_FILE_H

#include "base/list.h"
#include "store/listed.h"

bool tw_catalog_file_takes(const struct tw_listed *listed);

/* The lists hold references to struct tw_listed. */
void tw_catalog_file_read(const char *root, struct tw_list *jobs);
void tw_catalog_file_write(const char *root, const struct tw_list *jobs);

#endif
