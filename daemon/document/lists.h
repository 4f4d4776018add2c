/* lists.h: the lists of one node's job document, from the model. Each returns a new array with the
 * entries of `page`, and sets page->total. */
#ifndef TW_DOCUMENT_LISTS_H
#define TW_DOCUMENT_LISTS_H

#include "base/json.h"
#include "model/job.h"

/* A site's `trend` has so many even steps, over at most so long. */
enum {
    TW_TREND_STEPS = 24,
    TW_TREND_SECONDS = 600,
};

struct tw_page {
    enum tw_kind kind;
    size_t limit, offset;
    double now;
    double since;   /* sites: if not 0, only those that changed after this time, and by how much */
    uint64_t after; /* events: only those with a higher sequence number */
    bool is_cut;    /* sites, ranks, findings: the worst are taken from beyond the page too */
    size_t total;
};

typedef json_object *tw_list_f(const struct tw_job *job, struct tw_page *page);

tw_list_f tw_list_sites, tw_list_call_paths, tw_list_ranks, tw_list_findings, tw_list_regions,
    tw_list_series, tw_list_events;

#endif
