#include "node/time_limit.h"

#include <math.h>

#include "base/clock.h"
#include "node/tracked_job.h"
#include "store/marker.h"

void tw_time_limit_note_scheduler(struct tw_tracked_job *tracked, const char *scheduler_id)
{
    struct tw_time_limit fresh = {0};
    snprintf(fresh.scheduler_id, sizeof fresh.scheduler_id, "%s", scheduler_id);
    /* Some of an allocation's processes may have been started without its variables. */
    if (strcmp(fresh.scheduler_id, tracked->time_limit.scheduler_id) == 0 ||
        (!*scheduler_id && tracked->job->running_ranks > 0))
        return;
    tracked->time_limit = fresh;
    tracked->job->time_limit = 0;
}

void tw_time_limit_take_from_run(struct tw_tracked_job *tracked, double time_limit)
{
    struct tw_time_limit *own = &tracked->time_limit;
    double time = time_limit - tw_clock_lead();
    if (time_limit <= 0 || (own->is_from_run && fabs(time - tracked->job->time_limit) < 1))
        return;
    tracked->job->time_limit = time;
    own->is_from_run = true;
    own->is_shared = false;
    tw_tracked_save_within(tracked, 0);
}

void tw_time_limit_exchange(struct tw_tracked_job *tracked)
{
    struct tw_time_limit *own = &tracked->time_limit, before = *own;
    struct tw_store *store = tracked->account->store;
    struct tw_job *job = tracked->job;
    double time = job->time_limit;
    if (!own->scheduler_id[0] || own->is_shared || (!own->is_from_run && time > job->ticked))
        return;
    pthread_mutex_unlock(&tracked->node->lock);
    /* A failure is the checkpoint's too, and is reported there. */
    bool is_written =
        before.is_from_run &&
        tw_marker_write_time_limit(store, job->id, before.scheduler_id, time, NULL) == 0;
    if (!before.is_from_run)
        time = tw_marker_read_time_limit(store, job->id, before.scheduler_id);
    pthread_mutex_lock(&tracked->node->lock);
    if (strcmp(own->scheduler_id, before.scheduler_id) != 0)
        return;
    own->is_shared = is_written && time == job->time_limit;
    if (!own->is_from_run && time)
        job->time_limit = time;
}
