/* figures.h: what is known of one kind of handle in a job, on a rank or at a site, and the
 * arithmetic on it that the daemon, the merge and the views share. */
#ifndef TW_MODEL_FIGURES_H
#define TW_MODEL_FIGURES_H

#include <stdbool.h>
#include <stdint.h>

#include "shim/common/kinds.h"

struct tw_counts {
    int64_t created, committed, freed;
};

struct tw_trend {
    double growth_per_minute;
    bool growing;
};

struct tw_figures {
    struct tw_counts counts;
    int64_t peak; /* on one rank */
    struct tw_trend trend;
    int64_t ignored_live;
    int64_t peak_not_ignored, misuses; /* without what is ignored */
    int64_t bytes, ignored_bytes;      /* estimates of what the live handles hold */
};

/* Handles that hold so much matter, however few they are. */
#define TW_MANY_BYTES (INT64_C(10) << 20)

static inline int64_t tw_counts_live(struct tw_counts counts)
{
    return counts.created - counts.freed;
}

static inline struct tw_counts tw_counts_plus(struct tw_counts a, struct tw_counts b)
{
    return (struct tw_counts){a.created + b.created, a.committed + b.committed, a.freed + b.freed};
}

static inline struct tw_counts tw_counts_minus(struct tw_counts a, struct tw_counts b)
{
    return (struct tw_counts){a.created - b.created, a.committed - b.committed, a.freed - b.freed};
}

/* The mean size of the live handles, which hold `bytes` together. */
static inline double tw_bytes_each(int64_t bytes, struct tw_counts counts)
{
    int64_t live = tw_counts_live(counts);
    return (double)bytes / (double)(live > 1 ? live : 1);
}

/* Once anything grows, the ups and downs of the rest are left out: they would blur its rate, or
 * cancel it. */
void tw_trend_add(struct tw_trend *sum, struct tw_trend part);

/* The order in which sites are listed: by what is live, then by what was made, then by id. */
int tw_site_order(struct tw_counts a, const char *id_a, struct tw_counts b, const char *id_b);

/* Such handles are made at start-up and used to the end: untidy, but harmless. */
bool tw_figures_are_kept_once(const struct tw_figures *figures);

/* Requests that are in flight, preposted or used again are live at any time, even at the end. So
 * those that do not grow are harmless, however many they are. */
bool tw_figures_are_in_use(const struct tw_figures *figures, int kind);

/* Whether a site frees what it makes. */
bool tw_figures_are_tidy(const struct tw_figures *figures);

/* The one score by which sites and ranks are worse than each other. Those that grow are above
 * TW_HARM_URGENT, by the bytes that they gain. The rest follow by the bytes that they hold, with
 * what was kept once last, and above TW_HARM_IGNORED unless all of it is ignored. */
#define TW_HARM_URGENT 0x1p600
#define TW_HARM_IGNORED 1.0
double tw_figures_harm(const struct tw_figures *figures);

/* The same order and bounds between kinds. A leak of what MPI has few of weighs more than its
 * bytes, and requests in use come after all that is not ignored. */
double tw_figures_harm_among_kinds(const struct tw_figures *figures, enum tw_kind kind);

#endif
