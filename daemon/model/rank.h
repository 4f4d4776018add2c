/* rank.h: how one process's running totals enter its job. Every setter takes totals, not
 * differences, so news that comes twice does no harm. Those that add return NULL without memory. */
#ifndef TW_MODEL_RANK_H
#define TW_MODEL_RANK_H

#include "model/job.h"

/* A rank's finding joins the job's once the symbols of all its stacks are known. */
struct tw_rank_finding {
    enum tw_finding_type type;
    char *detail;
    struct tw_tally *at, *created_at, *first_freed;
    int64_t count;
    struct tw_finding *finding; /* NULL until then */
    int64_t booked;             /* how much of `count` is in it */
    int64_t booked_in_launch;
};

struct tw_rank_region {
    struct tw_region *region; /* NULL past the job's limit */
    struct tw_region_totals totals;
};

struct tw_rank *tw_rank_find(const struct tw_job *job, uint32_t pid, uint64_t start_ticks,
                             uint64_t image);
/* Also NULL past the limit, which marks the job. */
struct tw_rank *tw_rank_add(struct tw_job *job, uint32_t pid, uint64_t start_ticks, uint64_t image,
                            double started);
void tw_rank_destroy(void *rank);

void tw_rank_set_state(struct tw_rank *rank, enum tw_state state, double now);
void tw_rank_set_kind(struct tw_rank *rank, enum tw_kind kind, const struct tw_wire_kind *record);
void tw_rank_set_process(struct tw_rank *rank, const struct tw_wire_process *process);

/* Publishes the sum of the tallies as the rank's counts: they are whole only between batches. */
void tw_rank_close_batch(struct tw_rank *rank);

/* For a rank that is gone for good and has no unplaced tally: frees its share of each site. */
void tw_rank_retire(struct tw_rank *rank);

struct tw_tally *tw_rank_add_tally(struct tw_rank *rank, enum tw_call call);
void tw_tally_set(struct tw_tally *tally, struct tw_usage usage, int64_t peak, int64_t low);
void tw_tally_set_curve(struct tw_tally *tally, const struct tw_wire_curve *curve);
void tw_tally_set_name(struct tw_tally *tally, const char *type_name);
/* A NULL site, for want of memory, leaves the tally in the totals alone. */
void tw_tally_place(struct tw_tally *tally, struct tw_site *site);

struct tw_rank_finding *tw_rank_add_finding(struct tw_rank *rank);
/* Call after changing a finding. */
void tw_rank_book_finding(struct tw_rank *rank, struct tw_rank_finding *finding);

struct tw_rank_region *tw_rank_add_region(struct tw_rank *rank, struct tw_region *region);
void tw_rank_region_set(struct tw_rank_region *share, struct tw_region_totals totals);

void tw_rank_add_event(struct tw_rank *rank, const struct tw_wire_event *event, double time);
/* The event's site, or NULL while it is unknown. */
const struct tw_site *tw_event_site(const struct tw_event *event);

#endif
