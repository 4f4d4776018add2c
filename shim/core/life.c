#include "shim/core/life.h"

#include <string.h>
#include <sys/param.h>

#include "shim/common/curve.h"

enum {
    /* Most sites free what they make, or keep one handle for good, and need no curve. */
    LEAST_LIVE = 2
};

static struct tw_wire_launch *launch;
static struct tw_changing launch_changing;
static struct tw_site *sites_with_curves;

void tw_life_open(const char *launch_id, const char *test, uint64_t now)
{
    size_t test_size = strnlen(test, TW_WIRE_MAX_NAME);
    size_t size = sizeof *launch + strlen(launch_id) + test_size + 2;
    launch = tw_journal_reserve(size);
    launch->began_ns = now;
    memcpy(stpcpy((char *)(launch + 1), launch_id) + 1, test, test_size);
    launch_changing.record = &launch->header;
    tw_journal_publish(&launch->header, TW_WIRE_LAUNCH, TW_KIND_DATATYPE, size);
}

void tw_life_begin(uint64_t now)
{
    if (!sites_with_curves)
        launch->began_ns = now;
    tw_journal_touch(&launch_changing);
}

void tw_life_end(uint64_t now)
{
    if (launch->ended_ns)
        return;
    launch->ended_ns = now;
    tw_journal_touch(&launch_changing);
    for (struct tw_site *site = sites_with_curves; site; site = site->next_with_curve)
        tw_journal_touch(&site->curve);
}

void tw_life_resume(void)
{
    if (launch->ended_ns)
        tw_journal_touch(&launch_changing);
    launch->ended_ns = 0;
}

bool tw_life_has_ended(void)
{
    return launch->ended_ns != 0;
}

static uint64_t age_at(uint64_t now)
{
    return now > launch->began_ns ? now - launch->began_ns : 0;
}

/* NULL for any other record than a total. */
static struct tw_site *site_of(struct tw_changing *changing)
{
    if (changing->record->type != TW_WIRE_TOTAL)
        return NULL;
    return (struct tw_site *)((char *)changing - offsetof(struct tw_site, changing));
}

static struct tw_wire_curve *open_curve(struct tw_site *site)
{
    struct tw_wire_curve *curve = tw_journal_reserve(sizeof *curve);
    if (!curve)
        return NULL;
    curve->site = site->id;
    tw_journal_publish(&curve->header, TW_WIRE_CURVE, site->kind, sizeof *curve);
    site->curve.record = &curve->header;
    site->next_with_curve = sites_with_curves;
    sites_with_curves = site;
    return curve;
}

static void sample(struct tw_site *site, uint64_t now)
{
    struct tw_wire_total *total = site->total;
    struct tw_wire_curve *curve = (struct tw_wire_curve *)site->curve.record;
    uint64_t live = total->created - total->freed;
    if (!launch->ended_ns && (curve || (live >= LEAST_LIVE && (curve = open_curve(site)))))
        tw_curve_add(curve, age_at(now), total);
    site->unsent_low = MIN(site->unsent_low, total->low);
    total->low = live;
}

void tw_life_sample(struct tw_changing *changing, uint64_t now)
{
    struct tw_site *site = site_of(changing);
    if (site)
        sample(site, now);
}

uint64_t tw_life_wait(uint64_t now)
{
    uint64_t window = tw_curve_window_at(age_at(now));
    return launch->ended_ns ? UINT64_MAX : window - age_at(now) % window;
}

void tw_life_before_sending(struct tw_changing *changing, uint64_t now)
{
    struct tw_site *site = site_of(changing);
    if (!site)
        return;
    sample(site, now);
    site->total->low = site->unsent_low;
}

void tw_life_after_sending(struct tw_changing *changing)
{
    struct tw_site *site = site_of(changing);
    if (site)
        site->unsent_low = site->total->low = site->total->created - site->total->freed;
}
