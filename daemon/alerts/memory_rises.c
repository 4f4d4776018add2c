#include "alerts/memory_rises.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "alerts/leak.h"
#include "model/limit.h"

struct curve {
    struct tw_rank *rank;
    struct tw_leak leak;
};

static void add_new_ranks(struct tw_memory_rises *rises, const struct tw_job *job, double now)
{
    for (; rises->ranks_seen < job->ranks.count; rises->ranks_seen++) {
        struct tw_rank *rank = job->ranks.items[rises->ranks_seen];
        if (rank->retired)
            continue;
        struct curve *curve = tw_list_add(&rises->curves, sizeof *curve);
        if (!curve)
            return;
        curve->rank = rank;
        tw_leak_init(&curve->leak, rank->rss_bytes, now);
        curve->leak.least_rise = TW_MANY_BYTES;
    }
}

static void follow(struct curve *curve, unsigned closing, double now)
{
    struct tw_rank *rank = curve->rank;
    struct tw_leak *leak = &curve->leak;
    double room = fmax(0, (double)rank->memory.limit - (double)rank->memory.used);
    /* All of the node's ranks may be rising toward the same limit. */
    leak->decisive_rise =
        rank->memory.limit > 0
            ? (int64_t)ceil(tw_rise_evidence(room) / (double)MAX(1, rank->job->running_ranks)) + 1
            : 0;
    /* Handles that are known to leak are evidence enough. */
    if (rank->leaked_bytes_per_minute >= TW_MANY_BYTES)
        leak->decisive_rise = TW_MANY_BYTES;
    tw_leak_observe(leak, MIN(leak->live.floor, rank->rss_bytes), rank->rss_bytes, now);
    for (int scale = 0; scale < TW_LEAK_SCALES; scale++)
        if (closing >> scale & 1)
            tw_leak_close(leak, scale, leak->scales[scale].lowest, now);
    rank->rises[TW_RESOURCE_MEMORY] = tw_leak_rise(leak);
}

void tw_memory_rises_tick(struct tw_memory_rises *rises, struct tw_job *job, double now)
{
    double last_tick = fmax(rises->last_tick, job->started);
    unsigned closing = tw_leak_closing(last_tick - job->started, now - job->started);
    size_t kept = 0;
    add_new_ranks(rises, job, last_tick);
    for (size_t i = 0; i < rises->curves.count; i++) {
        struct curve *curve = rises->curves.items[i];
        if (curve->rank->retired) {
            free(curve);
            continue;
        }
        if (curve->rank->state == TW_RUNNING)
            follow(curve, closing, now);
        rises->curves.items[kept++] = curve;
    }
    rises->curves.count = kept;
    rises->last_tick = now;
}

void tw_memory_rises_resume(struct tw_memory_rises *rises, struct tw_job *job, double now)
{
    rises->last_tick = now;
    add_new_ranks(rises, job, fmin(job->ticked, now));
    for (size_t i = 0; i < rises->curves.count; i++) {
        struct curve *curve = rises->curves.items[i];
        struct tw_rise rise = curve->rank->rises[TW_RESOURCE_MEMORY];
        if (rise.per_minute > 0)
            tw_leak_resume(&curve->leak, rise, curve->rank->longest_pause, now);
    }
}

void tw_memory_rises_clear(struct tw_memory_rises *rises)
{
    tw_list_clear(&rises->curves, free);
}
