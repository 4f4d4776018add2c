#include "model/outages.h"

#include <math.h>
#include <string.h>

enum {
    SHORTEST_SECONDS = 3,
    /* Ranks try once a second to reach their daemon, and until then it has their old counts. */
    CATCH_UP_SECONDS = 2,
};

static void join_closest(struct tw_outages *outages)
{
    struct tw_outage *items = outages->items;
    size_t best = 0;
    for (size_t i = 1; i + 1 < outages->count; i++)
        if (items[i + 1].from - items[i].to < items[best + 1].from - items[best].to)
            best = i;
    items[best + 1].from = items[best].from;
    memmove(&items[best], &items[best + 1], (--outages->count - best) * sizeof *items);
}

void tw_outages_add(struct tw_outages *outages, struct tw_outage outage)
{
    struct tw_outage *last = outages->count > 0 ? &outages->items[outages->count - 1] : NULL;
    if (last && outage.from <= last->to) {
        last->to = fmax(last->to, outage.to);
        return;
    }
    if (outages->count == TW_MAX_OUTAGES)
        join_closest(outages);
    outages->items[outages->count++] = outage;
}

void tw_outages_measure(struct tw_outages *outages, double now)
{
    if (outages->measured > 0 && now - outages->measured > SHORTEST_SECONDS)
        tw_outages_add(outages, (struct tw_outage){outages->measured, now + CATCH_UP_SECONDS});
    outages->measured = now;
}

void tw_outages_take_up(struct tw_outages *outages, double measured, double now)
{
    tw_outages_add(outages, (struct tw_outage){fmin(measured, now), now + CATCH_UP_SECONDS});
    outages->measured = now;
}
