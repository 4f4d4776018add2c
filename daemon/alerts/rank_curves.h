/* rank_curves.h: the leak detectors of one rank, which write its trends and its rises. Its share of
 * each site is a curve of its own, so that neither the other ranks nor the other sites can hide it;
 * each kind is one more, for a leak that is spread thin. */
#ifndef TW_ALERTS_RANK_CURVES_H
#define TW_ALERTS_RANK_CURVES_H

#include "alerts/leak.h"

enum {
    /* Most tallies are set once and never move again; only the others get a detector. */
    TW_MOVES_BEFORE_DETECTOR = 2
};

struct tw_curve {
    enum tw_kind kind;
    struct tw_site *site;
    struct tw_leak *leak;
    struct tw_trend trend;
    int64_t low;
    unsigned moves;
    double last_rose;
};

/* Set `rank` and `last_ran`, and zero the rest. */
struct tw_rank_curves {
    struct tw_rank *rank;
    struct tw_curve *curves; /* one for each tally */
    size_t count;
    uint32_t kinds;                       /* that it has a curve of */
    struct tw_leak *whole[TW_KIND_COUNT]; /* for those kinds */
    bool ended;
    double last_ran;
};

void tw_rank_curves_destroy(void *item);

/* Once a tick while the rank runs. `closing` is from tw_leak_closing. */
void tw_rank_curves_follow(struct tw_rank_curves *own, unsigned closing, double now);

/* Once a tick after the rank has ended, since its sites' symbols may still be on their way, and
 * just before it retires. Judges each curve as a whole, and books it in the rank's launch. */
void tw_rank_curves_end(struct tw_rank_curves *own);

/* Goes on from the trends in a checkpoint, whose counts are of time `checked`. */
void tw_rank_curves_resume(struct tw_rank_curves *own, double checked, double now);

/* If the whole of a kind grows, the site that has risen the most steadily; else NULL. */
const struct tw_site *tw_rank_curves_suspect(const struct tw_rank_curves *own, enum tw_kind kind);

/* When a leak of this kind last rose; 0 if none has. */
double tw_rank_curves_last_rise(const struct tw_rank_curves *own, enum tw_kind kind);

#endif
