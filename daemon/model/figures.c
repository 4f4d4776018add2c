#include "model/figures.h"

#include <math.h>
#include <string.h>

void tw_trend_add(struct tw_trend *sum, struct tw_trend part)
{
    if (part.growing && !sum->growing)
        *sum = part;
    else if (part.growing == sum->growing)
        sum->growth_per_minute += part.growth_per_minute;
}

int tw_site_order(struct tw_counts a, const char *id_a, struct tw_counts b, const char *id_b)
{
    if (tw_counts_live(a) != tw_counts_live(b))
        return tw_counts_live(a) > tw_counts_live(b) ? -1 : 1;
    return a.created != b.created ? (a.created > b.created ? -1 : 1) : strcmp(id_a, id_b);
}

bool tw_figures_are_kept_once(const struct tw_figures *figures)
{
    return figures->peak == 1 && figures->counts.freed == 0 && !figures->trend.growing &&
           figures->bytes < TW_MANY_BYTES * figures->counts.created;
}

bool tw_figures_are_in_use(const struct tw_figures *figures, int kind)
{
    return kind == TW_KIND_REQUEST && !figures->trend.growing;
}

bool tw_figures_are_tidy(const struct tw_figures *figures)
{
    return figures->counts.freed > tw_counts_live(figures->counts) && !figures->trend.growing;
}

/* A reference to a shared handle holds no bytes, and still counts for a little. */
#define LEAST_WEIGHT 0x1p-10

static double weighed_harm(const struct tw_figures *figures, double least_leak_weight,
                           bool is_in_use)
{
    double live = fmax(0, (double)tw_counts_live(figures->counts));
    double held = live - (double)figures->ignored_live;
    /* A hoard that was freed at exit grew, and holds nothing. */
    if (held <= 0 && (live > 0 || !figures->trend.growing))
        return live / (live + 1) * TW_HARM_IGNORED;
    double weight = fmax(LEAST_WEIGHT,
                         ((double)figures->bytes - (double)figures->ignored_bytes) / fmax(1, held));
    if (figures->trend.growing)
        return TW_HARM_URGENT *
               (1 + fmax(weight, least_leak_weight) * fmax(0, figures->trend.growth_per_minute));
    held *= weight;
    if (is_in_use)
        return TW_HARM_IGNORED + held / (held + 1) * LEAST_WEIGHT / 2;
    return TW_HARM_IGNORED + (tw_figures_are_kept_once(figures) ? held / (held + 1) : 1 + held);
}

double tw_figures_harm(const struct tw_figures *figures)
{
    return weighed_harm(figures, 0, false);
}

double tw_figures_harm_among_kinds(const struct tw_figures *figures, enum tw_kind kind)
{
    /* One of MPICH's 2,046 communicators is as large a share of its limit as this is of 8 GiB. */
    const double scarce = 4 << 20;
    return weighed_harm(figures, tw_kinds[kind].traits & TW_TRAIT_CONTEXT ? scarce : 0,
                        tw_figures_are_in_use(figures, kind));
}
