#include "model/ranges.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "base/error.h"

enum {
    RANGES_WIDTH = 32
};

void tw_ranges_add(struct tw_ranges *ranges, int32_t first, int32_t last)
{
    if (first < 0 || last < first)
        return;
    /* Ranks mostly come in order, so the search starts at the back. */
    size_t end = ranges->count;
    while (end > 0 && ranges->items[end - 1].first - 1 > last)
        end--;
    size_t start = end;
    while (start > 0 && ranges->items[start - 1].last >= first - 1)
        start--;
    if (start < end) {
        first = MIN(ranges->items[start].first, first);
        last = MAX(ranges->items[end - 1].last, last);
    } else {
        struct tw_range *items =
            tw_allocated(reallocarray(ranges->items, ranges->count + 1, sizeof *items));
        if (!items)
            return;
        ranges->items = items;
    }
    memmove(ranges->items + start + 1, ranges->items + end,
            (ranges->count - end) * sizeof *ranges->items);
    ranges->items[start] = (struct tw_range){first, last};
    ranges->count = ranges->count + 1 - (end - start);
}

void tw_ranges_add_text(struct tw_ranges *ranges, const char *text)
{
    while (text && isdigit((unsigned char)*text)) {
        char *rest;
        long first = strtol(text, &rest, 10);
        long last = *rest == '-' ? strtol(rest + 1, &rest, 10) : first;
        if (last < first || last > INT32_MAX)
            return;
        tw_ranges_add(ranges, (int32_t)first, (int32_t)last);
        text = *rest == ',' ? rest + 1 : NULL;
    }
}

void tw_ranges_add_all(struct tw_ranges *ranges, const struct tw_ranges *other)
{
    for (size_t i = 0; i < other->count; i++)
        tw_ranges_add(ranges, other->items[i].first, other->items[i].last);
}

void tw_ranges_clear(struct tw_ranges *ranges)
{
    free(ranges->items);
    *ranges = (struct tw_ranges){0};
}

bool tw_ranges_have(const struct tw_ranges *ranges, int32_t rank)
{
    for (size_t i = 0; i < ranges->count; i++)
        if (ranges->items[i].first <= rank && rank <= ranges->items[i].last)
            return true;
    return false;
}

struct tw_ranges tw_ranges_missing(const struct tw_ranges *ranges, int32_t world_size)
{
    struct tw_ranges missing = {0};
    int64_t next = 0;
    for (size_t i = 0; i < ranges->count && ranges->items[i].first < world_size; i++) {
        tw_ranges_add(&missing, (int32_t)next, ranges->items[i].first - 1);
        next = (int64_t)ranges->items[i].last + 1;
    }
    if (next < world_size)
        tw_ranges_add(&missing, (int32_t)next, world_size - 1);
    return missing;
}

char *tw_ranges_format(const struct tw_ranges *ranges)
{
    const size_t longest = sizeof ",2147483647-2147483647";
    char *text = tw_allocated(calloc(ranges->count + 1, longest)), *end = text;
    for (size_t i = 0; text && i < ranges->count; i++) {
        const struct tw_range *range = &ranges->items[i];
        end += snprintf(end, longest, "%s%d", i ? "," : "", range->first);
        if (range->last > range->first)
            end += snprintf(end, longest, "-%d", range->last);
    }
    return text;
}

int64_t tw_ranges_count_text(const char *text)
{
    struct tw_ranges set = {0};
    tw_ranges_add_text(&set, text);
    int64_t size = 0;
    for (size_t i = 0; i < set.count; i++)
        size += (int64_t)set.items[i].last - set.items[i].first + 1;
    tw_ranges_clear(&set);
    return size;
}

bool tw_ranges_text_has(const char *text, int32_t rank)
{
    struct tw_ranges set = {0};
    tw_ranges_add_text(&set, text);
    bool has = tw_ranges_have(&set, rank);
    tw_ranges_clear(&set);
    return has;
}

struct tw_phrase tw_text_ranks(const char *ranges)
{
    int64_t size = tw_ranges_count_text(ranges);
    if (size == 0)
        return (struct tw_phrase){""};
    if (strlen(ranges) <= RANGES_WIDTH)
        return tw_text_phrase("rank%s %s", size == 1 ? "" : "s", ranges);
    int shown = RANGES_WIDTH / 2;
    while (shown > 0 && ranges[shown - 1] != ',')
        shown--;
    return tw_text_phrase("%s (%.*s...)", tw_text_plural(size, "rank").text, shown, ranges);
}
