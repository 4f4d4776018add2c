/* sites.h: a trace's modules and sites. A site's source lines are looked up when first wanted. */
#ifndef TW_CLI_TRACE_SITES_H
#define TW_CLI_TRACE_SITES_H

#include "base/list.h"
#include "symbols/symbols.h"

struct tw_traced_site {
    char id[TW_ID_SIZE]; /* as in the job document */
    struct tw_stack stack;
    signed char chosen; /* for a filter to keep its answer in; 0 at first */
};

/* Set `symbols`, and zero the rest. */
struct tw_traced_sites {
    struct tw_symbols *symbols; /* borrowed; if NULL, native frames have only object and offset */
    struct tw_list modules, sites; /* by id, with NULL in the gaps */
};

void tw_traced_sites_clear(struct tw_traced_sites *sites);

/* Takes a MODULE or SITE record. */
int tw_traced_sites_add(struct tw_traced_sites *sites, const void *bytes, size_t size,
                        struct tw_error *error);

/* NULL if the trace has no such site. */
struct tw_traced_site *tw_traced_sites_find(struct tw_traced_sites *sites, int64_t id);

#endif
