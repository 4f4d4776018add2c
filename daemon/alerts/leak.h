/* leak.h: tells a leak from the handles that a healthy program makes and keeps, on one curve of
 * live counts. Time is cut into windows at several scales. A window's floor is the fewest handles
 * that were live in it, so whatever is freed again within a window leaves no mark. A curve is
 * growing once the floors of one scale have risen for several windows running, or it has taken four
 * regular steps. No I/O, and no clock. */
#ifndef TW_ALERTS_LEAK_H
#define TW_ALERTS_LEAK_H

#include "alerts/leak_steps.h"
#include "model/job.h"

enum {
    TW_LEAK_SCALES = 8,
    TW_LEAK_RISES = 4,
    TW_LEAK_LEAST_RISE = 16, /* handles; a few that are made on first use are no leak */
};

/* A count with the time at which the curve came to it, not that at which a tick saw it there. So a
 * count that is stale is still a true point. The time is NAN where it is not known. */
struct tw_leak_mark {
    double time;
    int64_t floor;
};

struct tw_leak_scale {
    int64_t lowest;                           /* so far in the open window */
    int64_t floor;                            /* of the last closed one */
    int64_t first_rise;                       /* the floor with which the streak began */
    int64_t record;                           /* the highest floor ever */
    float lowest_at, floor_at, first_rise_at; /* their times, after `born` */
    float first_size;                         /* of that first rise */
    float last_rises[TW_LEAK_RISES];          /* the newest first */
    uint32_t falls; /* a bit for each recent window whose floor fell, the newest lowest */
    uint8_t rises;  /* the streak's rising windows */
    bool was_level;
};

struct tw_leak {
    /* The caller may change these two at any time. */
    int64_t least_rise;    /* a smaller rise is no leak */
    int64_t decisive_rise; /* one so large needs only three even windows; 0 for none */

    struct tw_leak_scale scales[TW_LEAK_SCALES];
    struct tw_leak_steps steps;
    struct tw_trend trend;
    struct tw_leak_mark live;
    double born, observed;
    double late_until; /* after the daemon has been away: changes are news from that time */
    int64_t peak;      /* of the live count, since it last began to grow */
    int64_t ceiling;   /* the peak of the rises that have ended */
    unsigned episodes;
    double longest_pause; /* after which the rise went on */

    /* Of the present or last episode of growth. */
    int scale;
    struct tw_leak_mark start;
    int64_t high, reach;              /* the highest floor that was borne out, and the last one */
    double rose_at;                   /* when `high` was last raised */
    struct tw_leak_mark older, newer; /* the rate is measured from `older` */
    bool holds_rate;                  /* one from before a restart, until it is measured anew */
    double step_seconds, last_step;   /* as in struct tw_rise */
};

/* Which scales' windows close between two times, as bits. Times count from the job's start. */
unsigned tw_leak_closing(double before, double now);

/* For a curve that has stood at `level` so far, and was last seen there at `now`. */
void tw_leak_init(struct tw_leak *leak, int64_t level, double now);

/* After that, if it came to its level from nothing at time `at`. */
void tw_leak_note_first_rise(struct tw_leak *leak, double at);

/* Once a tick: the fewest that were live since the last one, and how many are now. */
void tw_leak_observe(struct tw_leak *leak, int64_t low, int64_t live, double now);

/* After that, for each scale that closes. `floor` is the scale's `lowest`, or something closer to
 * the truth: for a sum of curves, the sum of theirs. */
void tw_leak_close(struct tw_leak *leak, int scale, int64_t floor, double now);

struct tw_rise tw_leak_rise(const struct tw_leak *leak);

/* One rise shows in several curves, and only some may catch it the first time. Call these on all of
 * a job's curves when the job starts and stops growing, so that no other reports it later. */
void tw_leak_forget_peak(struct tw_leak *leak);
void tw_leak_excuse_peak(struct tw_leak *leak);

/* When the curve ends. It stays growing unless it has just fallen. */
void tw_leak_end(struct tw_leak *leak, int64_t live);

/* After tw_leak_init, for a curve that an earlier daemon found growing. */
void tw_leak_resume(struct tw_leak *leak, struct tw_rise rise, double longest_pause, double now);

#endif
