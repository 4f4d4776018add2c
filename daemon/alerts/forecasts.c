#include "alerts/forecasts.h"

#include <math.h>
#include <sys/param.h>

#include "alerts/leak.h"
#include "model/limit.h"

/* Sizes are good to a factor of 3, so handles that explain all of a rise may seem less than this.
 */
#define A_GOOD_PART 0.25

/* The sum takes the steps of a part that is most of it. */
static void add_rise(struct tw_rise *sum, struct tw_rise part)
{
    bool is_alike = fabs(sum->step_seconds - part.step_seconds) < 0.1 * sum->step_seconds;
    if (part.per_minute <= 0)
        return;
    if (part.per_minute > sum->per_minute && !is_alike) {
        sum->step_seconds = part.step_seconds;
        sum->last_step = part.last_step;
    }
    sum->per_minute += part.per_minute;
    sum->unsettled += part.unsettled;
    sum->amount += part.amount;
    sum->seconds = fmax(sum->seconds, part.seconds);
}

/* Without the requests that were complete at once. Among many of those, a few others are only in
 * flight. */
static struct tw_rise rise_in_pool(const struct tw_rank *rank, struct tw_rise rise,
                                   double bytes_each)
{
    double share = tw_rank_kept_share(rank, bytes_each);
    if (share < 0.5 && share * rise.amount < TW_LEAK_LEAST_RISE)
        return (struct tw_rise){0};
    rise.per_minute *= share;
    rise.amount *= share;
    rise.unsettled *= share;
    return rise;
}

void tw_kind_rise_add(struct tw_kind_rise *sum, const struct tw_rank *rank, enum tw_kind kind,
                      struct tw_rise part, double bytes_each)
{
    add_rise(&sum->rise, kind == TW_KIND_REQUEST ? rise_in_pool(rank, part, bytes_each) : part);
    sum->bytes_per_minute += part.per_minute * bytes_each;
}

void tw_forecasts_set_rises(struct tw_rank *rank, const struct tw_kind_rise rises[TW_KIND_COUNT])
{
    rank->leaked_bytes_per_minute = 0;
    for (int limited = 0; limited < TW_KIND_COUNT; limited++) {
        rank->leaked_bytes_per_minute += rises[limited].bytes_per_minute;
        rank->rises[limited] = (struct tw_rise){0};
        for (int kind = 0; kind < TW_KIND_COUNT; kind++)
            if (rises[kind].rise.per_minute > 0 && tw_kind_uses(kind, limited))
                add_rise(&rank->rises[limited], rises[kind].rise);
    }
}

struct tw_rise tw_forecasts_part_of_rise(const struct tw_rank *rank, enum tw_kind kind,
                                         double per_minute)
{
    struct tw_rise rise = rank->rises[kind];
    rise.amount *= rise.per_minute > 0 ? per_minute / rise.per_minute : 0;
    rise.per_minute = per_minute;
    return rise;
}

static double room_for(const struct tw_rank *rank, enum tw_kind limited)
{
    double room = (double)rank->job->kinds[limited].limit;
    if (room <= 0)
        return INFINITY;
    room -= (double)tw_rank_use(rank, limited);
    return room < 0 ? INFINITY : room;
}

int64_t tw_forecasts_decisive_rise(const struct tw_rank *rank, enum tw_kind kind, double bytes_each)
{
    double room = room_for(rank, kind), risen = rank->rises[TW_RESOURCE_MEMORY].amount;
    if (kind != TW_KIND_COMMUNICATOR && tw_kind_uses(kind, TW_KIND_COMMUNICATOR))
        room = fmin(room, room_for(rank, TW_KIND_COMMUNICATOR));
    double rise = tw_rise_evidence(room);
    if (kind == TW_KIND_REQUEST)
        rise /= tw_rank_kept_share(rank, bytes_each) + 0x1p-60;
    /* Several sites may share the good part. */
    if (risen > 0 && bytes_each > 0)
        rise = fmin(rise, fmax(TW_MANY_BYTES, risen * A_GOOD_PART / 2) / bytes_each);
    return rise < 0x1p53 ? (int64_t)fmax(1, ceil(rise)) : 0;
}

static bool runs(const struct tw_rank *rank)
{
    return rank->state == TW_RUNNING && !rank->retired;
}

/* The ranks from `first` on that share its limit. Their own growth makes the rate, since neither
 * the page cache nor a neighbour is the job's doing. */
static struct tw_limit pool_limit(const struct tw_job *job, size_t first)
{
    const struct tw_rank *own = job->ranks.items[first];
    struct tw_limit limit = {TW_RESOURCE_MEMORY, true, own->memory.limit, own->memory.used,
                             .rank = own->number};
    double leaked = 0;
    int64_t resident = 0;
    for (size_t i = first; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (!runs(rank) || rank->memory.pool != own->memory.pool)
            continue;
        add_rise(&limit.rise, rank->rises[TW_RESOURCE_MEMORY]);
        leaked += rank->leaked_bytes_per_minute;
        resident += rank->rss_bytes;
        limit.rank = rank == own && own->memory.is_cgroup ? limit.rank : -1;
    }
    limit.used = limit.limit > 0 ? limit.used : resident;
    limit.is_explained = limit.rise.per_minute > 0 && leaked >= A_GOOD_PART * limit.rise.per_minute;
    return tw_limit_forecast(job, limit);
}

static bool is_first_of_pool(const struct tw_job *job, size_t from, size_t index)
{
    const struct tw_rank *own = job->ranks.items[index];
    while (index-- > from) {
        const struct tw_rank *rank = job->ranks.items[index];
        if (runs(rank) && rank->memory.pool == own->memory.pool)
            return false;
    }
    return true;
}

/* Once no rank runs, the last choice stays. */
static void choose_memory(struct tw_job *job)
{
    struct tw_limit nearest = {0};
    for (size_t i = 0, from = SIZE_MAX; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (!runs(rank))
            continue;
        from = MIN(from, i);
        struct tw_limit limit =
            is_first_of_pool(job, from, i) ? pool_limit(job, i) : (struct tw_limit){0};
        if (tw_limit_is_nearer(&limit, &nearest)) {
            job->memory = nearest = limit;
            job->has_memory_cgroup = rank->memory.is_cgroup;
        }
    }
}

void tw_forecasts_conclude(struct tw_job *job, double now)
{
    choose_memory(job);
    for (int resource = 0; job->running_ranks > 0 && resource < TW_RESOURCE_COUNT; resource++) {
        struct tw_limit limit = tw_job_limit(job, resource);
        if (limit.is_used)
            tw_job_add_use(job, &limit, now);
    }
}
