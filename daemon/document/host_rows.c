#include "document/host_rows.h"

#include "document/vocabulary.h"

/* A node of a merged document has only its ranks' rows to go by. */
static void set_from_ranks(json_object *owner, const json_object *block, const char *host)
{
    const json_object *ranks = tw_json_get(block, "ranks");
    struct tw_trend trend = {0};
    int64_t held = 0;
    for (size_t i = 0; i < tw_json_length(ranks); i++) {
        if (!tw_json_is(tw_json_at(ranks, i), "host", host))
            continue;
        struct tw_figures figures = tw_figures_of(tw_json_at(ranks, i));
        tw_trend_add(&trend, figures.trend);
        held += tw_counts_live(figures.counts) - figures.ignored_live;
    }
    tw_json_set_double(owner, "growth_per_minute", trend.growth_per_minute);
    tw_json_set_string(owner, "verdict",
                       trend.growing ? "growing"
                       : held > 0    ? "unfreed"
                                     : "clean");
}

static void set_growth(json_object *row, const json_object *document, bool is_alone)
{
    json_object *handles = tw_json_set(row, "handles", tw_json_object());
    struct tw_block block;
    for (size_t i = 0; (block = tw_block_at(document, i)).json; i++) {
        if (i > 0 && !tw_json_get(tw_json_get(row, "live"), block.handle))
            continue;
        json_object *owner = i == 0 ? row : tw_json_set(handles, block.handle, tw_json_object());
        if (is_alone) {
            tw_json_set_double(owner, "growth_per_minute",
                               tw_json_double(block.json, "growth_per_minute"));
            tw_json_set_string(owner, "verdict", tw_json_string(block.json, "verdict"));
        } else {
            set_from_ranks(owner, block.json, tw_json_text(row, "host"));
        }
    }
}

void tw_hosts_set_growth(json_object *document)
{
    const json_object *hosts = tw_json_get(document, "hosts");
    for (size_t i = 0; i < tw_json_length(hosts); i++)
        set_growth(tw_json_at(hosts, i), document, tw_json_length(hosts) == 1);
}
