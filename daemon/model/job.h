/* job.h: one job as one node sees it. No I/O, no locking, and time is an argument.
 *
 * Anyone may read these structs; they change only through the functions in this folder, except for
 * the fields marked "judged", which the alert rules keep. Ranks and sites are only ever appended
 * and never move, so an index or a pointer holds for the life of the job. */
#ifndef TW_MODEL_JOB_H
#define TW_MODEL_JOB_H

#include <sys/types.h>

#include "base/list.h"
#include "model/allowance.h"
#include "model/history.h"
#include "model/outages.h"
#include "model/ranges.h"
#include "model/resource.h"
#include "model/signals.h"
#include "model/stack.h"
#include "shim/common/calls.h"
#include "shim/common/paths.h"
#include "shim/common/wire.h"

enum {
    TW_JOB_MAX_RANKS = 65536, /* processes on one node, over all of a job's launches */
    TW_JOB_MAX_SITES = 65536,
    TW_JOB_MAX_FINDINGS = 4096,
    TW_JOB_MAX_REGIONS = 4096,
    TW_JOB_MAX_LEFTOVERS = 65536, /* past it, only leaks, misuse and new sites get one */
    TW_TOP_COUNT = 8,
    TW_JOB_EVENTS = 512, /* the most recent are kept */
};

enum tw_state {
    TW_RUNNING,
    TW_FINISHED,
    TW_DIED,
    TW_LOST,
};

/* Why the daemon's own picture may be short; the bits continue enum tw_wire_gap. */
enum tw_job_gap {
    TW_GAP_RANK_LIMIT = 1 << 16,
    TW_GAP_BAD_RECORD = 1 << 17, /* a rank was dropped for a malformed record */
    TW_GAP_LAST_WORDS = 1 << 18, /* a rank ended, and its last counts never arrived */
    TW_GAP_EARLIER = 1 << 19,    /* what was stored before could not be taken up */
    TW_GAP_LEFTOVER_LIMIT = 1 << 20,
};

/* The bit continues enum tw_wire_kind_gap. */
enum {
    TW_KIND_GAP_SOME_RANKS = 1 << 16 /* only some of the ranks watched the kind */
};

/* The final judgement of a site's curve, from the best to the worst. The last two are leaks. */
enum tw_judged {
    TW_JUDGED_NO_LEAK,
    TW_JUDGED_TOO_SHORT, /* to tell */
    TW_JUDGED_HOARD,     /* it grew to the end, and was freed only in the teardown */
    TW_JUDGED_LEAK,
};

/* The ranks that one mpiexec or srun started, or a process that ran alone. See launch.h. */
struct tw_job_launch {
    char id[TW_ID_SIZE];
    size_t index; /* in the job's list */
    char *name;
    struct tw_list command;   /* char * */
    struct tw_list leftovers; /* struct tw_leftover */
    void *leftovers_by_site;  /* a tsearch tree */
    bool is_snapshot;         /* only its leftovers are its own */
};

/* See holdings.h. The items that are not in use are zero. */
struct tw_top_ranks {
    struct tw_rank_share {
        int64_t live;
        int32_t rank;
    } items[TW_TOP_COUNT];
};

struct tw_top_sites {
    struct tw_site_share {
        int64_t live;
        const struct tw_site *site;
    } items[TW_TOP_COUNT];
};

struct tw_usage {
    struct tw_counts counts;
    int64_t calls, nanoseconds;
    int64_t bytes; /* an estimate of what the live handles hold */
};

/* A call with its stack. Those that create nothing (commit, free) are only in the profile. */
struct tw_site {
    char id[TW_ID_SIZE];
    enum tw_call call;
    bool overflow, truncated;
    bool is_snapshot; /* its stack and example are borrowed */
    struct tw_stack stack;
    char *example, *type_name; /* NULL if there is none */
    struct tw_usage usage;
    int64_t peak;   /* on one rank */
    double changed; /* the tick at which the counts last moved */
    struct tw_history history;
    struct tw_trend trend;                      /* judged */
    struct tw_ranges growing_ranks;             /* judged */
    bool ignored;                               /* judged */
    const struct tw_job_launch *growing_launch; /* judged: one that leaks here and still runs */

    /* Over the ranks that have ended. */
    int64_t most_left; /* on one of them */
    enum tw_judged judged;
    const struct tw_leftover *worst; /* NULL if no launch left or misused anything here */

    struct tw_list tallies;         /* struct tw_tally, of ranks that are not retired */
    struct tw_ranges retired_ranks; /* as tw_site_ranks chooses them */
    struct tw_top_ranks retired_top;
    int64_t summed;          /* scratch for holdings.c */
    bool retired_ranks_hold; /* whether those left any live */
    bool unsettled;          /* has news for the next tick */
};

/* One rank's share of one site. */
struct tw_tally {
    struct tw_rank *rank;
    struct tw_site *site; /* NULL until its symbols are known */
    enum tw_call call;
    struct tw_usage usage;
    int64_t peak;
    int64_t low;                 /* the fewest live during the last tick */
    int64_t low_since;           /* and since that tick */
    char *type_name;             /* waits here for the site */
    uint32_t bytes_each;         /* see struct tw_wire_site */
    bool sought;                 /* its symbols have been asked for */
    struct tw_wire_curve *curve; /* NULL if the rank has sent none */
    int64_t booked_live;         /* these two as the rank's launch has them */
    enum tw_judged booked_as;
};

static inline void tw_tally_prefetch(const struct tw_tally *tally)
{
    __builtin_prefetch(tally);
    __builtin_prefetch(&tally->usage.calls);
    __builtin_prefetch(&tally->low_since);
}

struct tw_rank {
    struct tw_job *job;
    uint32_t pid;
    uint64_t start_ticks;
    uint64_t image; /* tells apart the programs that one process execs */
    int32_t number; /* -1 if unknown */
    enum tw_state state;
    double started, ended;
    struct tw_job_launch *launch;  /* NULL until its first batch */
    double life_began, life_ended; /* as in struct tw_wire_launch; 0 if the rank has not said */
    int64_t rss_bytes;
    struct tw_memory memory;
    struct tw_rank_signal signal;
    struct tw_rise rises[TW_RESOURCE_COUNT];  /* judged; that of memory is of `rss_bytes` */
    double leaked_bytes_per_minute;           /* judged */
    double longest_pause;                     /* judged: in any of its leaks */
    struct tw_figures figures[TW_KIND_COUNT]; /* judged, but for `counts`, `peak` and `bytes` */
    int64_t undecided_live[TW_KIND_COUNT];    /* judged: may turn out to be ignored, once placed */
    int64_t refused_at[TW_KIND_COUNT];        /* as in struct tw_wire_kind */
    uint32_t watched, pending; /* sets of kinds: those that it counts, and is making just now */
    int64_t shared_requests;   /* live ones that were complete at once, which MPI does not keep */
    uint32_t unlimited;        /* those for which it says that it has no limit */

    /* Each by the rank's own ids, and emptied when the rank is retired. */
    struct tw_list tallies;                  /* struct tw_tally */
    struct tw_list findings;                 /* struct tw_rank_finding */
    struct tw_list regions;                  /* struct tw_rank_region */
    struct tw_counts tallied[TW_KIND_COUNT]; /* becomes `counts` when a batch is whole */
    int64_t tallied_bytes[TW_KIND_COUNT];    /* and this `bytes` */
    int64_t low_since[TW_KIND_COUNT];        /* the fewest live since the last tick */
    struct tw_top_sites retired_tops[TW_KIND_COUNT];
    int64_t summed; /* scratch for holdings.c */
    bool finalized, retired;
    bool was_booked; /* its launch has something of what it left */
};

struct tw_finding {
    enum tw_finding_type type;
    char *detail;
    struct tw_site *site;                     /* the offending call */
    struct tw_site *created_at, *first_freed; /* NULL if unknown */
    int64_t count;
    struct tw_ranges ranks;
    const struct tw_job_launch *launch; /* the first in which it was seen */
    bool ignored;                       /* judged */
    int64_t listed_at;                  /* scratch for tw_resume_write */
};

struct tw_region_totals {
    int64_t entries, created, freed, nanoseconds, unmatched_ends;
};

struct tw_region {
    char *name;
    struct tw_region *parent; /* NULL at the top */
    size_t index;             /* in the job's list */
    struct tw_region_totals totals;
};

struct tw_event {
    double time;
    struct tw_rank *rank;
    const struct tw_site *site; /* see tw_event_site */
    uint32_t tally;
    enum tw_call call;
    int32_t result;
    uint64_t value;
};

/* One kind of handle in a job. tw_job_figures adds what is ignored. */
struct tw_job_kind {
    bool is_seen; /* datatypes always are */
    struct tw_counts counts;
    int64_t bytes;
    int64_t peak;                    /* on one rank */
    int64_t high;                    /* the most live since the last tick */
    struct tw_trend trend;           /* judged; `growing` makes the verdict */
    const struct tw_site *suspect;   /* judged: where only whole ranks grow, the likeliest site */
    int64_t alert_count;             /* judged: how many have fired */
    uint32_t gaps;                   /* enum tw_wire_kind_gap bits, and TW_KIND_GAP_SOME_RANKS */
    int64_t limit;                   /* for one rank; 0 if unknown */
    struct tw_limit reached_earlier; /* before a restart; else zero */
    struct tw_history history;
};

struct tw_job {
    char id[TW_JOB_ID_MAX + 1];
    uid_t owner;
    char *name, *user, *host;
    char *scheduler_id, *scheduler_alias, *mpi; /* NULL if unknown */
    struct tw_list command;                     /* char * */
    enum tw_state state;
    int exit_status; /* -1 if unknown */
    double started, ended;
    double ticked;       /* the time of the last tick */
    double time_limit;   /* when the scheduler will end it; 0 if unknown */
    uint32_t gaps;       /* enum tw_wire_gap and enum tw_job_gap bits */
    char bypassers[256]; /* the libraries that caused TW_GAP_BYPASSED, with commas between them */
    int32_t world_size;  /* the largest that a rank has named; 0 if none has */

    struct tw_outages outages;
    double trends_from; /* the sites' histories were lost up to then; 0 if they are whole */

    uint32_t watched; /* the kinds that any rank counts; none until a rank has said */
    struct tw_job_kind kinds[TW_KIND_COUNT];
    int64_t rss_bytes;      /* of the running ranks; once none runs, the last such sum */
    struct tw_limit memory; /* judged; read it with tw_job_limit */
    bool has_memory_cgroup; /* judged: that limit is not the node's */
    struct tw_history use_histories[TW_RESOURCE_COUNT]; /* see tw_job_add_use */
    int32_t use_ranks[TW_RESOURCE_COUNT];               /* whose their last samples are */
    size_t running_ranks;
    int64_t calls[TW_CALL_COUNT];

    size_t leftover_count;     /* of all launches */
    struct tw_list ranks;      /* struct tw_rank */
    struct tw_list launches;   /* struct tw_job_launch */
    struct tw_list sites;      /* struct tw_site that create handles */
    struct tw_list call_paths; /* struct tw_site that do not */
    struct tw_list findings;   /* struct tw_finding */
    struct tw_list regions;    /* struct tw_region, parents first */
    void *sites_by_id;         /* a tsearch tree over both lists */
    struct tw_event *events;   /* a ring of TW_JOB_EVENTS; event N is at (N - 1) % that */
    uint64_t event_count;

    struct tw_allowance *allowance; /* the owner's; NULL for no limit */
    int64_t cost;                   /* what it has taken of that */
};

/* Copies its strings. NULL without memory. */
struct tw_job *tw_job_create(const char *id, uid_t owner, const char *user, const char *host,
                             double now);
void tw_job_destroy(struct tw_job *job);

/* Takes `bytes` of the allowance, or gives them back if negative. */
void tw_job_charge(struct tw_job *job, int64_t bytes);

/* Whether the owner's jobs hold more than their allowance, and more than twice that. */
bool tw_job_is_over_soft_limit(const struct tw_job *job);
bool tw_job_is_over_hard_limit(const struct tw_job *job);

/* `name` must be clean text. Those that no longer fit are left out. */
void tw_job_add_bypasser(struct tw_job *job, const char *name);

/* Call once a second: settles every `low` and adds to the histories. */
void tw_job_tick(struct tw_job *job, double now);

/* For a running job that was restored: nothing was measured since its last sample. */
void tw_job_take_up(struct tw_job *job, double now);

/* Records what the nearest rank uses of a resource. It is a sample's `counts.created`. The record
 * starts again for a rank that is unlike the last. */
void tw_job_add_use(struct tw_job *job, const struct tw_limit *limit, double now);

/* The job's state follows from its ranks'. A rank that joins later sets it running again. */
void tw_job_end(struct tw_job *job, double now);
void tw_job_resume(struct tw_job *job);

struct tw_figures tw_job_figures(const struct tw_job *job, enum tw_kind kind);
struct tw_figures tw_site_figures(const struct tw_site *site);

int64_t tw_job_bytes(const struct tw_job *job); /* of all kinds */

/* "clean", "unfreed", "growing" or "unseen". Ignored sites do not count. */
const char *tw_job_verdict(const struct tw_job *job, enum tw_kind kind);

/* How often misuse was seen, ignored or not. */
int64_t tw_job_finding_count(const struct tw_job *job, enum tw_kind kind);

static inline enum tw_kind tw_site_kind(const struct tw_site *site)
{
    return tw_calls[site->call].kind;
}

/* The index of the frame to fix, given all of the job's other sites. See tw_stack_frame_to_fix. */
size_t tw_site_frame_to_fix(const struct tw_job *job, const struct tw_site *site);

/* The ranks that hold live handles from `site`; if none does, those that made any there. The caller
 * clears the result. */
struct tw_ranges tw_site_ranks(const struct tw_site *site);

/* The numbers of all ranks that were seen. The caller clears the result. */
struct tw_ranges tw_job_rank_numbers(const struct tw_job *job);

#endif
