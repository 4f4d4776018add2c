/* leak.h: tells a leak from the types that a healthy program makes and keeps, on one curve of live
 * counts. Time is cut into windows at several scales. A window's floor is the fewest handles that
 * were live in it, so whatever is freed again within a window leaves no mark. A curve is growing
 * once the floors of one scale have risen for several windows running. No I/O, and no clock. */
#ifndef TW_ALERTS_LEAK_H
#define TW_ALERTS_LEAK_H

#include "model/job.h"

enum {
    TW_LEAK_SCALES = 8,
    TW_LEAK_STEPS = 4,
};

struct tw_leak_scale {
    int64_t lowest;             /* so far in the open window */
    int64_t floor;              /* of the last closed one */
    int64_t record;             /* the highest floor ever */
    int64_t first_rise;         /* the floor with which the streak began */
    float steps[TW_LEAK_STEPS]; /* its last rises, the newest first */
    uint32_t falls;      /* a bit for each recent window whose floor fell, the newest lowest */
    uint16_t rises, age; /* the streak's rising windows, and all of its windows */
    bool was_level;
};

struct tw_leak_mark {
    double time;
    int64_t floor;
};

struct tw_leak {
    struct tw_leak_scale scales[TW_LEAK_SCALES];
    struct tw_trend trend;
    int64_t peak;    /* of the live count, since it last began to grow */
    int64_t ceiling; /* the peak of the rises that have ended */
    unsigned episodes;
    double longest_pause; /* after which the rise went on */

    /* Of the present or last episode of growth. */
    int scale;
    struct tw_leak_mark start, high;
    struct tw_leak_mark older, newer; /* the rate is measured from `older` */
};

/* Which scales' windows close between two times, as bits. Times count from the job's start. */
unsigned tw_leak_closing(double before, double now);

/* For a curve that has stood at `level` so far. */
void tw_leak_init(struct tw_leak *leak, int64_t level);

/* For one that has only just risen to its level from nothing. */
void tw_leak_init_risen(struct tw_leak *leak, int64_t level);

/* Once a tick: the fewest that were live since the last one, and how many are now. */
void tw_leak_observe(struct tw_leak *leak, int64_t low, int64_t live, double now);

/* After that, for each scale that closes. `floor` is the scale's `lowest`, or something closer to
 * the truth: for a sum of curves, the sum of theirs. */
void tw_leak_close(struct tw_leak *leak, int scale, int64_t floor, double now);

/* One rise shows in several curves, and only some may catch it the first time. Call these on all of
 * a job's curves when the job starts and stops growing, so that no other reports it later. */
void tw_leak_forget_peak(struct tw_leak *leak);
void tw_leak_excuse_peak(struct tw_leak *leak);

/* When the curve ends. It stays growing unless it has just fallen. */
void tw_leak_end(struct tw_leak *leak, int64_t live);

/* For a curve that an earlier daemon found growing. */
void tw_leak_resume(struct tw_leak *leak, int64_t live, double growth_per_minute, double now);

#endif
