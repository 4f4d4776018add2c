/* sites.h: a trace's modules and sites. A site's source lines are looked up when first wanted. */
#ifndef TW_CLI_TRACE_SITES_H
#define TW_CLI_TRACE_SITES_H

#include "symbols/symbols.h"

struct tw_traced_site {
    char id[TW_ID_SIZE]; /* as in the job document */
    struct tw_stack stack;
    signed char chosen; /* for a filter to keep its answer in; 0 at first */
};

struct tw_traced_sites;

/* Borrows `symbols`. If that is NULL, native frames have only their object and offset. */
struct tw_traced_sites *tw_traced_sites_create(struct tw_symbols *symbols);
void tw_traced_sites_destroy(struct tw_traced_sites *sites);

/* Takes a MODULE or SITE record. */
int tw_traced_sites_add(struct tw_traced_sites *sites, const void *bytes, size_t size,
                        struct tw_error *error);

/* NULL if the trace has no such site. */
struct tw_traced_site *tw_traced_sites_find(struct tw_traced_sites *sites, int64_t id);

#endif
