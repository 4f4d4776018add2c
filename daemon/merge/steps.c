#include "merge/steps.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/json_deferred.h"
#include "document/lists.h"

struct group {
    double end, span;
    size_t count;
    double lives[TW_TREND_STEPS];
};

static double span_of(struct tw_life life)
{
    return fmax(1, fmin(life.updated - life.started, TW_TREND_SECONDS));
}

static struct group *obtain_group(struct tw_list *groups, struct group like)
{
    for (size_t i = 0; i < groups->count; i++) {
        struct group *group = groups->items[i];
        if (group->end == like.end && group->span == like.span && group->count == like.count)
            return group;
    }
    struct group *group = tw_list_add(groups, sizeof *group);
    if (group)
        *group = like;
    return group;
}

void tw_steps_sum_add(struct tw_steps_sum *sum, const json_object *steps, struct tw_life node)
{
    json_object *trend = tw_json_open(steps);
    struct group like = {node.updated, span_of(node),
                         .count = MIN(tw_json_length(trend), TW_TREND_STEPS)};
    struct group *group = obtain_group(&sum->groups, like);
    for (size_t i = 0; group && i < group->count; i++)
        group->lives[i] += (double)json_object_get_int64(tw_json_at(trend, i));
    json_object_put(trend);
}

static double live_at(const struct group *group, double end, double ago)
{
    if (group->count == 0)
        return 0;
    double place =
        (double)(group->count - 1) * fmax(0, fmin(1, 1 - (group->end - end + ago) / group->span));
    size_t before = (size_t)place, after = MIN(before + 1, group->count - 1);
    return group->lives[before] +
           (place - (double)before) * (group->lives[after] - group->lives[before]);
}

json_object *tw_steps_sum_finish(struct tw_steps_sum *sum, struct tw_life job)
{
    json_object *trend = sum->groups.count > 0 ? tw_json_array() : NULL;
    size_t count = 0;
    for (size_t i = 0; i < sum->groups.count; i++)
        count = MAX(count, ((const struct group *)sum->groups.items[i])->count);
    for (size_t left = count; left-- > 0;) {
        double ago = span_of(job) * (double)left / (double)MAX(1, count - 1), live = 0;
        for (size_t i = 0; i < sum->groups.count; i++)
            live += live_at(sum->groups.items[i], job.updated, ago);
        tw_json_append(trend, tw_json_new_int(llround(fmax(-0x1p53, fmin(live, 0x1p53)))));
    }
    tw_list_clear(&sum->groups, free);
    return trend;
}
