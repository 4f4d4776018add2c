#include "node/tracked_job.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/process.h"
#include "document/restore.h"
#include "model/snapshot.h"
#include "node/document_turn.h"

enum {
    MAX_ENDED = 64, /* of each user */
    MAX_HOLDERS = 4096,
    READ_PATIENCE_SECONDS = 5,
    FETCH_SECONDS = 10, /* for `run` to get an ended job's report from memory */
    UNSEEN_HOLDER_SECONDS = 120,
    /* Checkpoints start this close together and double, so that a short job is seen too. */
    FIRST_SAVE_SECONDS = 1,
};

struct tw_tracked_job *tw_tracked_find(struct tw_node *node, const struct tw_account *account,
                                       const char *id)
{
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        if (tracked->account == account && strcmp(tracked->job->id, id) == 0)
            return tracked;
    }
    return NULL;
}

void tw_tracked_destroy(void *item)
{
    struct tw_tracked_job *tracked = item;
    tw_leavers_clear(tracked);
    tw_places_destroy(tracked->places);
    tw_judge_destroy(tracked->judge);
    tw_job_destroy(tracked->job);
    json_object_put(tracked->earlier);
    tw_list_clear(&tracked->holders, free);
    free(tracked);
}

static void announce_alert(const struct tw_alert *alert, void *context)
{
    struct tw_tracked_job *tracked = context;
    tw_node_complain(tracked->node, "job %s: %s", tracked->job->id, tw_alert_line(alert).text);
    tw_notifier_post(tracked->node->notifier, alert);
}

/* A job whose ranks have finalized may start again for as long as they are connected. */
static bool is_active(const struct tw_tracked_job *tracked)
{
    return tracked->job->state == TW_RUNNING || tracked->connection_count > 0;
}

static size_t count_active(const struct tw_node *node, const struct tw_account *account)
{
    size_t count = 0;
    for (size_t i = 0; i < node->jobs.count; i++) {
        const struct tw_tracked_job *tracked = node->jobs.items[i];
        count += tracked->account == account && is_active(tracked);
    }
    return count;
}

static struct tw_tracked_job *create(struct tw_node *node, struct tw_account *account,
                                     const char *id)
{
    struct tw_tracked_job *tracked = malloc(sizeof *tracked);
    if (!tracked)
        return NULL;
    double now = tw_clock_now();
    *tracked = (struct tw_tracked_job){.node = node,
                                       .account = account,
                                       .opened = now,
                                       .part = tw_part_create(node->id),
                                       .save_at = now + FIRST_SAVE_SECONDS,
                                       .save_interval = FIRST_SAVE_SECONDS};
    if ((tracked->job = tw_job_create(id, account->uid, account->name, node->host, now)) &&
        (tracked->judge = tw_judge_create(tracked->job, announce_alert, tracked)) &&
        (tracked->places = tw_places_create(tracked->job, node->symbols)) &&
        tw_list_append(&node->jobs, tracked) == 0)
        return tracked;
    tw_tracked_destroy(tracked);
    return NULL;
}

struct tw_tracked_job *tw_tracked_obtain(struct tw_node *node, struct tw_account *account,
                                         const char *id, bool is_new, struct tw_error *error)
{
    struct tw_tracked_job *tracked = tw_tracked_find(node, account, id);
    if (tracked && is_active(tracked))
        return tracked;
    if (count_active(node, account) >= TW_ACCOUNT_MAX_JOBS) {
        tw_fail(error, "user %s already has %d running jobs on this node, which is the limit",
                account->name, TW_ACCOUNT_MAX_JOBS);
        return NULL;
    }
    if (tracked)
        return tracked;
    if (account->allowance.bytes > 2 * account->allowance.most_bytes) {
        tw_fail(error, "the jobs of user %s have reached their limit of memory on this node",
                account->name);
        return NULL;
    }
    if (!(tracked = create(node, account, id))) {
        tw_fail(error, "no memory left for another job");
        return NULL;
    }
    tracked->job->allowance = &account->allowance;
    tw_job_charge(tracked->job, TW_COST_JOB);
    tw_judge_set_daemon_rules(tracked->judge, &node->settings.rules, &node->settings.ignores);
    tracked->stage = is_new && account->named ? TW_TRACKED_READY : TW_TRACKED_UNREAD;
    /* While the checkpointer is held up by that file, no request may try to read it. */
    if (tracked->stage == TW_TRACKED_UNREAD)
        tracked->part.name = tw_part_first_name(node->host);
    pthread_cond_signal(&node->checkpointer.work_waits);
    return tracked;
}

void tw_tracked_take_info(struct tw_tracked_job *tracked, const char *info)
{
    uint64_t hash = tw_hash_string(TW_HASH_START, info);
    if (!info[0] || hash == tracked->info_hash)
        return;
    tracked->info_hash = hash;
    struct tw_error error;
    json_object *parsed = tw_json_parse(info, strlen(info), &error);
    if (!parsed || tw_judge_add_job_rules(tracked->judge, tw_json_get(parsed, "rules"),
                                          tw_json_get(parsed, "ignores"), &error) != 0)
        tw_node_complain(tracked->node, "job %s: its settings: %s", tracked->job->id, error.text);
    tw_identity_take_name(tracked->job, &tracked->naming, tw_json_text(parsed, "name"));
    json_object_put(parsed);
}

bool tw_tracked_prepare(struct tw_tracked_job *tracked, double now)
{
    if (tracked->stage == TW_TRACKED_READY ||
        (tracked->stage != TW_TRACKED_READ && now - tracked->opened < READ_PATIENCE_SECONDS))
        return false;
    if (tracked->stage != TW_TRACKED_READ)
        tracked->job->gaps |= TW_GAP_EARLIER;
    if (tracked->earlier) {
        tw_time_limit_note_scheduler(tracked, tw_json_text(tracked->earlier, "scheduler_id"));
        tw_job_restore(tracked->job, tracked->earlier);
        if (tw_json_is(tracked->earlier, "state", "running"))
            tw_job_take_up(tracked->job, now);
        tw_judge_restore(tracked->judge, tracked->earlier, now);
        tracked->naming = tracked->job->ranks.count ? TW_NAMED_BY_RANK : TW_NAMED_BY_LAUNCH;
        tracked->was_stored = true;
        json_object_put(tracked->earlier);
        tracked->earlier = NULL;
    }
    tracked->stage = TW_TRACKED_READY;
    pthread_cond_broadcast(&tracked->node->progress);
    pthread_cond_signal(&tracked->node->checkpointer.work_waits);
    return true;
}

static struct tw_holder *find_holder(const struct tw_tracked_job *tracked, pid_t pid,
                                     int64_t own_pid)
{
    for (size_t i = 0; i < tracked->holders.count; i++) {
        struct tw_holder *holder = tracked->holders.items[i];
        if (holder->pid == pid && holder->own_pid == own_pid)
            return holder;
    }
    return NULL;
}

int tw_tracked_hold(struct tw_tracked_job *tracked, pid_t pid, int64_t own_pid, double now)
{
    struct tw_holder *holder = find_holder(tracked, pid, own_pid);
    if (!holder && tracked->holders.count < MAX_HOLDERS)
        holder = tw_list_add(&tracked->holders, sizeof *holder);
    if (!holder)
        return -1;
    *holder = (struct tw_holder){pid, own_pid, now};
    if (tracked->job->state != TW_RUNNING) {
        tw_job_resume(tracked->job);
        tracked->job->exit_status = -1;
        tw_tracked_save_within(tracked, FIRST_SAVE_SECONDS);
    }
    return 0;
}

void tw_tracked_release(struct tw_tracked_job *tracked, pid_t pid, int64_t own_pid)
{
    struct tw_holder *holder = find_holder(tracked, pid, own_pid);
    tw_list_remove(&tracked->holders, holder);
    free(holder);
}

void tw_tracked_save_within(struct tw_tracked_job *tracked, double seconds)
{
    tracked->has_news |= seconds == 0;
    tracked->save_at = fmin(tracked->save_at, tw_clock_now() + seconds);
    pthread_cond_signal(&tracked->node->checkpointer.work_waits);
}

void tw_tracked_tick(struct tw_tracked_job *tracked, double now)
{
    if (tracked->stage != TW_TRACKED_READY || tracked->job->state != TW_RUNNING)
        return;
    for (size_t i = tracked->holders.count; i-- > 0;) {
        const struct tw_holder *holder = tracked->holders.items[i];
        if (holder->pid ? tw_process_is_gone(holder->pid, 0)
                        : now - holder->heard > UNSEEN_HOLDER_SECONDS)
            tw_tracked_release(tracked, holder->pid, holder->own_pid);
    }
    tw_job_tick(tracked->job, now);
    if (tw_judge_tick(tracked->judge, now))
        tw_tracked_save_within(tracked, 0);
    tw_signaller_tick(tracked, now);
}

void tw_tracked_settle(struct tw_tracked_job *tracked, double now)
{
    struct tw_job *job = tracked->job;
    if (tracked->stage != TW_TRACKED_READY || job->state != TW_RUNNING || job->running_ranks > 0 ||
        tracked->holders.count > 0 || tracked->wants_drain || tw_places_busy(tracked->places))
        return;
    tw_job_tick(job, now);
    tw_job_end(job, now);
    tw_judge_end(tracked->judge, now);
    tw_tracked_save_within(tracked, 0);
    tracked->node->last_used = now;
}

int64_t tw_tracked_unsent_events(const struct tw_tracked_job *tracked)
{
    int64_t unsent = -(int64_t)tracked->job->event_count;
    for (int call = 0; call < TW_CALL_COUNT; call++)
        unsent += tracked->job->calls[call];
    return unsent > 0 ? unsent : 0;
}

static bool is_short_of_room(const struct tw_tracked_job *tracked)
{
    const struct tw_allowance *allowance = &tracked->account->allowance;
    return 2 * allowance->bytes > allowance->most_bytes ||
           2 * allowance->descriptors > allowance->most_descriptors;
}

void tw_tracked_forget_ended(struct tw_node *node, double now)
{
    for (size_t i = 0; i < node->jobs.count; i++)
        ((struct tw_tracked_job *)node->jobs.items[i])->account->ended_jobs = 0;
    for (size_t i = node->jobs.count; i-- > 0;) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        if (is_active(tracked) || tracked->pins > 0)
            continue;
        /* What could not be stored is nowhere else. */
        double age = now - tracked->job->ended;
        bool is_old = age > TW_ENDED_JOB_SECONDS && !tracked->store_error.text[0];
        bool is_in_the_way = ++tracked->account->ended_jobs > MAX_ENDED ||
                             (age > FETCH_SECONDS && is_short_of_room(tracked));
        if ((!is_old && !is_in_the_way) || tracked->has_news)
            continue;
        node->health.events_dropped += tw_tracked_unsent_events(tracked);
        tw_list_remove(&node->jobs, tracked);
        tw_tracked_destroy(tracked);
    }
}

struct tw_job *tw_tracked_snapshot_and_unlock(struct tw_tracked_job *tracked)
{
    struct tw_job *snapshot = tw_snapshot_take(tracked->job);
    tracked->pins++;
    pthread_mutex_unlock(&tracked->node->lock);
    return snapshot;
}

void tw_tracked_relock(struct tw_tracked_job *tracked, struct tw_job *snapshot)
{
    tw_job_destroy(snapshot);
    pthread_mutex_lock(&tracked->node->lock);
    tracked->pins--;
}

json_object *tw_tracked_document(struct tw_tracked_job *tracked, enum tw_extent extent)
{
    json_object *alerts = tw_judge_alerts(tracked->judge), *document = NULL;
    double now = tw_clock_now();
    struct tw_job *job =
        extent == TW_EXTENT_HEAD ? tracked->job : tw_tracked_snapshot_and_unlock(tracked);
    if (job)
        document = tw_document_build_in_turn(job, extent, alerts, now);
    else
        json_object_put(alerts);
    if (extent != TW_EXTENT_HEAD)
        tw_tracked_relock(tracked, job);
    if (document)
        tw_part_set_id(&tracked->part, document);
    return document;
}
