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
    return figures->peak == 1 && figures->counts.freed == 0 && !figures->trend.growing;
}

bool tw_figures_are_tidy(const struct tw_figures *figures)
{
    return figures->counts.freed > tw_counts_live(figures->counts) && !figures->trend.growing;
}

double tw_figures_harm(const struct tw_figures *figures)
{
    double live = fmax(0, (double)tw_counts_live(figures->counts));
    double held = live - (double)figures->ignored_live;
    if (held <= 0)
        return live / (live + 1) * TW_HARM_IGNORED;
    if (figures->trend.growing)
        return TW_HARM_URGENT * (1 + fmax(0, figures->trend.growth_per_minute));
    return TW_HARM_IGNORED + (tw_figures_are_kept_once(figures) ? held / (held + 1) : held);
}
