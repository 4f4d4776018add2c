/* spans.h: which of many address ranges, that may overlap, holds an address. All zeros is empty. */
#ifndef TW_SYMBOLS_SPANS_H
#define TW_SYMBOLS_SPANS_H

#include <stddef.h>
#include <stdint.h>

struct tw_span {
    uint64_t start, end; /* the end is outside */
    uint64_t value;
    uint64_t reach; /* the highest end of this span and those before it */
};

struct tw_spans {
    struct tw_span *items;
    size_t count, capacity;
};

/* Without memory the span is left out, and its addresses stay unknown. */
void tw_spans_add(struct tw_spans *spans, uint64_t start, uint64_t end, uint64_t value);

/* Call once, between the last add and the first find. */
void tw_spans_sort(struct tw_spans *spans);

/* The holder that starts last; of equals, the one with the highest value. NULL if none. */
const struct tw_span *tw_spans_find(const struct tw_spans *spans, uint64_t address);

void tw_spans_clear(struct tw_spans *spans);

#endif
