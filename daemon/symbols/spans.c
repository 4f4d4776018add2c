#include "symbols/spans.h"

#include <stdlib.h>

void tw_spans_add(struct tw_spans *spans, uint64_t start, uint64_t end, uint64_t value)
{
    if (start >= end)
        return;
    if (spans->count == spans->capacity) {
        size_t capacity = spans->capacity ? 2 * spans->capacity : 16;
        struct tw_span *items = reallocarray(spans->items, capacity, sizeof *items);
        if (!items)
            return;
        spans->items = items;
        spans->capacity = capacity;
    }
    spans->items[spans->count++] = (struct tw_span){.start = start, .end = end, .value = value};
}

static int compare(const void *left, const void *right)
{
    const struct tw_span *a = left, *b = right;
    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

void tw_spans_sort(struct tw_spans *spans)
{
    if (spans->count)
        qsort(spans->items, spans->count, sizeof *spans->items, compare);
    uint64_t reach = 0;
    for (size_t i = 0; i < spans->count; i++) {
        if (spans->items[i].end > reach)
            reach = spans->items[i].end;
        spans->items[i].reach = reach;
    }
}

const struct tw_span *tw_spans_find(const struct tw_spans *spans, uint64_t address)
{
    size_t low = 0, high = spans->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (spans->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low > 0 && spans->items[low - 1].reach > address; low--)
        if (spans->items[low - 1].end > address)
            return &spans->items[low - 1];
    return NULL;
}

void tw_spans_clear(struct tw_spans *spans)
{
    free(spans->items);
    *spans = (struct tw_spans){0};
}
