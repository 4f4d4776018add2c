/* catalog.h: every stored job in brief, so that a list can be filtered and sorted without reading
 * the jobs again. A job is read when its files have changed, or while it runs. Any thread; only
 * tw_catalog_refresh touches files, and it holds no lock meanwhile. */
#ifndef TW_STORE_CATALOG_H
#define TW_STORE_CATALOG_H

#include "store/index.h"
#include "store/listed.h"

struct tw_catalog;

struct tw_catalog *tw_catalog_create(void);          /* NULL without memory */
void tw_catalog_destroy(struct tw_catalog *catalog); /* takes NULL */

/* This process has written the job, so the next refresh must look at it. */
void tw_catalog_note_write(struct tw_catalog *catalog, const char *id);

/* `index` was brought up to date no earlier than `began`. */
void tw_catalog_refresh(struct tw_catalog *catalog, const struct tw_index *index, double began);

/* The jobs of the last refresh, sorted by id. Clear the list with tw_listed_release. */
struct tw_list tw_catalog_jobs(struct tw_catalog *catalog);

/* A job's row in a list, if it was kept; else NULL. */
json_object *tw_catalog_head(struct tw_catalog *catalog, const struct tw_listed *listed);
void tw_catalog_keep_head(struct tw_catalog *catalog, struct tw_listed *listed, json_object *head);

#endif
