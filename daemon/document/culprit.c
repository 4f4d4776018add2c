#include "document/culprit.h"

#include "document/alert.h"
#include "document/limit_rows.h"

bool tw_block_is_of_requests(struct tw_block block)
{
    return tw_kind_named(block.handle) == TW_KIND_REQUEST;
}

bool tw_job_is_running(const json_object *job)
{
    return tw_json_is(job, "state", "running") && !tw_json_get(job, "exit_status");
}

static struct tw_culprit worst_row(struct tw_block block, const char *list, enum tw_trouble trouble,
                                   double above)
{
    struct tw_culprit worst = {trouble, block, NULL, above, NULL};
    const json_object *rows = tw_json_get(block.json, list);
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        double harm =
            (trouble == TW_TROUBLE_MISUSE ? tw_row_harm : tw_site_harm)(tw_json_at(rows, i));
        if (harm > worst.harm &&
            !(trouble == TW_TROUBLE_UNFREED && tw_site_is_in_use(tw_json_at(rows, i))))
            worst = (struct tw_culprit){trouble, block, tw_json_at(rows, i), harm, NULL};
    }
    return worst;
}

/* A whole rank can grow with no single site doing so for certain. Its alert then has a suspect. */
static struct tw_culprit find_leak(const json_object *job, struct tw_block block)
{
    struct tw_culprit leak = worst_row(block, "sites", TW_TROUBLE_LEAK, TW_HARM_URGENT / 2);
    const json_object *alerts = tw_json_get(job, "alerts");
    for (size_t i = tw_json_length(alerts); !leak.row && i-- > 0;) {
        const json_object *alert = tw_json_at(alerts, i);
        if (tw_rule_text_is_leak(tw_json_text(alert, "rule")) &&
            tw_json_is(alert, "handle", block.handle))
            leak.row = alert;
    }
    struct tw_figures figures = tw_figures_of(block.json);
    int kind = tw_kind_named(block.handle);
    if (leak.harm < TW_HARM_URGENT && kind >= 0)
        leak.harm = tw_figures_harm_among_kinds(&figures, kind);
    return leak;
}

/* Of the limits that have a forecast or are critical. A `handle` leaves only those that it is
 * blamed for. */
static const json_object *nearest_limit(const json_object *job, const char *handle)
{
    const json_object *limits = tw_json_get(job, "limits"), *nearest = NULL;
    for (size_t i = 0; i < tw_json_length(limits); i++) {
        const json_object *limit = tw_json_at(limits, i);
        bool counts =
            handle ? tw_json_is(limit, "handle", handle) && tw_json_get(limit, "seconds_left")
                   : tw_json_is(limit, "level", "critical");
        if (counts && (!nearest || tw_limit_nearness(limit) > tw_limit_nearness(nearest)))
            nearest = limit;
    }
    return nearest;
}

static struct tw_culprit blame_limit(const json_object *job, const json_object *limit)
{
    const char *handle = tw_json_string(limit, "handle");
    int kind = tw_kind_named(handle);
    struct tw_block block = {handle, kind < 0 ? NULL : tw_block_of(job, kind)};
    if (tw_json_bool(limit, "reached") || !tw_json_get(limit, "seconds_left") ||
        !tw_json_is(block.json, "verdict", "growing"))
        return (struct tw_culprit){TW_TROUBLE_LIMIT, block, limit, 0, limit};
    struct tw_culprit leak = find_leak(job, block);
    const json_object *site = tw_block_site(block.json, tw_json_text(limit, "site_id"));
    leak.row = tw_json_bool(site, "growing") ? site : leak.row;
    leak.limit = limit;
    return leak;
}

struct tw_culprit tw_culprit_find(const json_object *job)
{
    const json_object *critical = nearest_limit(job, NULL);
    if (critical)
        return blame_limit(job, critical);
    struct tw_culprit worst = {.block = tw_block_at(job, 0)};
    struct tw_block block;
    for (size_t i = 0; (block = tw_block_at(job, i)).json; i++) {
        struct tw_culprit own = {0};
        if (tw_json_is(block.json, "verdict", "growing"))
            own = find_leak(job, block);
        else if (tw_figures_of(block.json).misuses > 0)
            own = worst_row(block, "findings", TW_TROUBLE_MISUSE, 0);
        else if (tw_json_is(block.json, "verdict", "unfreed") && !tw_job_is_running(job))
            own = worst_row(block, "sites", TW_TROUBLE_UNFREED, TW_HARM_IGNORED);
        if (own.trouble == TW_TROUBLE_UNFREED && !own.row && tw_block_is_of_requests(block))
            continue;
        if (own.trouble > worst.trouble || (own.trouble == worst.trouble && own.harm > worst.harm))
            worst = own;
    }
    if (worst.trouble == TW_TROUBLE_LEAK)
        worst.limit = nearest_limit(job, worst.block.handle);
    return worst;
}

const json_object *tw_too_short_site(const json_object *job)
{
    const json_object *worst = NULL, *block;
    for (size_t i = 0; !tw_job_is_running(job) && (block = tw_block_at(job, i).json); i++) {
        const json_object *sites = tw_json_get(block, "sites");
        for (size_t j = 0; j < tw_json_length(sites); j++) {
            const json_object *site = tw_json_at(sites, j);
            if (tw_judged_of(site) == TW_JUDGED_TOO_SHORT && !tw_json_bool(site, "ignored") &&
                (!worst || tw_site_harm(site) > tw_site_harm(worst)))
                worst = site;
        }
    }
    return worst;
}
