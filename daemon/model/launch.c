#include "model/launch.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/error.h"
#include "model/identity.h"
#include "model/rank.h"

struct tw_job_launch *tw_launch_find(const struct tw_job *job, const char *id)
{
    for (size_t i = job->launches.count; i-- > 0;) {
        struct tw_job_launch *launch = job->launches.items[i];
        if (strcmp(launch->id, id) == 0)
            return launch;
    }
    return NULL;
}

static void *add_entry(struct tw_job *job, struct tw_list *list, size_t size)
{
    void *entry = tw_job_is_over_hard_limit(job) ? NULL : tw_list_add(list, size);
    if (entry)
        tw_job_charge(job, TW_COST_ENTRY);
    else
        job->gaps |= TW_GAP_RANK_LIMIT;
    return entry;
}

struct tw_job_launch *tw_launch_obtain(struct tw_job *job, const char *id, const char *name,
                                       const struct tw_list *command)
{
    struct tw_job_launch *launch = tw_launch_find(job, id);
    if (launch || !(launch = add_entry(job, &job->launches, sizeof *launch)))
        return launch;
    snprintf(launch->id, sizeof launch->id, "%s", id);
    launch->index = job->launches.count - 1;
    for (size_t i = 0; i < command->count; i++) {
        tw_list_add_text(&launch->command, command->items[i]);
        tw_job_charge(job, TW_COST_SHARE + TW_TEXT_COPIES * (int64_t)strlen(command->items[i]));
    }
    launch->name =
        tw_text_clean(*name ? name : tw_identity_launch_name(command).text, TW_WIRE_MAX_NAME);
    return launch;
}

static void destroy_leftover(void *item)
{
    struct tw_leftover *leftover = item;
    tw_ranges_clear(&leftover->ranks);
    free(leftover);
}

void tw_launch_destroy(void *item)
{
    struct tw_job_launch *launch = item;
    if (!launch->is_snapshot) {
        free(launch->name);
        tw_list_clear(&launch->command, free);
        tdestroy(launch->leftovers_by_site, tw_keep_item);
    }
    tw_list_clear(&launch->leftovers, destroy_leftover);
    free(launch);
}

static struct tw_leftover *find_leftover(const struct tw_job_launch *launch,
                                         const struct tw_site *site)
{
    uint64_t key = (uintptr_t)site;
    struct tw_leftover **found = tfind(&key, &launch->leftovers_by_site, tw_compare_keys);
    return found ? *found : NULL;
}

struct tw_leftover *tw_leftover_obtain(struct tw_job *job, struct tw_job_launch *launch,
                                       const struct tw_site *site)
{
    struct tw_leftover *leftover = find_leftover(launch, site);
    if (leftover || !(leftover = add_entry(job, &launch->leftovers, sizeof *leftover)))
        return leftover;
    *leftover = (struct tw_leftover){
        .key = (uintptr_t)site, .launch = launch, .site = site, .ignored = site->ignored};
    tw_allocated(tsearch(leftover, &launch->leftovers_by_site, tw_compare_keys));
    job->leftover_count++;
    return leftover;
}

static double harm_if_counted(const struct tw_leftover *leftover)
{
    const double misuse = 0x1p100, doubt = 0.5;
    if (leftover->trend.growing)
        return TW_HARM_URGENT * (1 + (double)MAX(0, leftover->live));
    return TW_HARM_IGNORED + (double)leftover->live + misuse * (double)leftover->misuses +
           doubt * leftover->judged;
}

double tw_leftover_harm(const struct tw_leftover *leftover)
{
    double live = (double)MAX(0, leftover->live);
    return leftover->ignored ? live / (live + 1) * TW_HARM_IGNORED : harm_if_counted(leftover);
}

void tw_launches_follow_ignores(struct tw_job *job)
{
    for (size_t i = 0; i < job->launches.count; i++) {
        const struct tw_job_launch *launch = job->launches.items[i];
        for (size_t j = 0; j < launch->leftovers.count; j++) {
            struct tw_leftover *leftover = launch->leftovers.items[j];
            leftover->ignored = leftover->site->ignored;
        }
    }
}

void tw_leftover_tell_site(const struct tw_leftover *leftover, struct tw_site *site)
{
    site->most_left = MAX(site->most_left, leftover->most_left);
    site->judged = MAX(site->judged, leftover->judged);
    if (!site->worst || harm_if_counted(leftover) > harm_if_counted(site->worst))
        site->worst = leftover;
}

/* Thousands of launches may each keep the same few handles at hundreds of sites. */
static bool is_one_too_many(const struct tw_tally *tally, enum tw_judged judged)
{
    return tally->rank->job->leftover_count >= TW_JOB_MAX_LEFTOVERS && judged < TW_JUDGED_HOARD &&
           tally->site->worst && !find_leftover(tally->rank->launch, tally->site);
}

void tw_launch_book_tally(struct tw_tally *tally, int64_t left, enum tw_judged judged,
                          struct tw_trend trend)
{
    struct tw_rank *rank = tally->rank;
    int64_t live = tw_counts_live(tally->usage.counts);
    bool is_worse = judged > tally->booked_as;
    tally->site->peak = MAX(tally->site->peak, left);
    if (!rank->launch || (live == tally->booked_live && !is_worse))
        return;
    if (is_one_too_many(tally, judged)) {
        tally->site->most_left = MAX(tally->site->most_left, left);
        tally->site->judged = MAX(tally->site->judged, judged);
        rank->job->gaps |= TW_GAP_LEFTOVER_LIMIT;
        return;
    }
    struct tw_leftover *leftover = tw_leftover_obtain(rank->job, rank->launch, tally->site);
    if (!leftover)
        return;
    leftover->live += live - tally->booked_live;
    leftover->most_left = MAX(leftover->most_left, left);
    leftover->judged = MAX(leftover->judged, judged);
    if (trend.growing && !leftover->trend.growing)
        leftover->ranks.count = 0;
    if (trend.growing && tally->booked_as < TW_JUDGED_HOARD)
        tw_trend_add(&leftover->trend, trend);
    if (trend.growing == leftover->trend.growing)
        tw_ranges_add(&leftover->ranks, rank->number, rank->number);
    rank->was_booked = true;
    tally->booked_live = live;
    tally->booked_as = MAX(tally->booked_as, judged);
    tw_leftover_tell_site(leftover, tally->site);
}

void tw_launch_book_findings(struct tw_rank *rank)
{
    for (size_t i = 0; rank->launch && i < rank->findings.count; i++) {
        struct tw_rank_finding *own = rank->findings.items[i];
        if (!own->finding || own->booked == own->booked_in_launch)
            continue;
        struct tw_site *site = own->finding->site;
        struct tw_leftover *leftover = tw_leftover_obtain(rank->job, rank->launch, site);
        if (!leftover)
            return;
        leftover->misuses += own->booked - own->booked_in_launch;
        rank->was_booked = true;
        own->booked_in_launch = own->booked;
        if (!leftover->trend.growing)
            tw_ranges_add(&leftover->ranks, rank->number, rank->number);
        tw_leftover_tell_site(leftover, site);
    }
}
