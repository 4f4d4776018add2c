#include "node/watch.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/process.h"
#include "model/snapshot.h"
#include "report/restore.h"

enum {
    MAX_ENDED = 64, /* of each user */
    MAX_HOLDERS = 4096,
    READ_PATIENCE_SECONDS = 5,
    FETCH_SECONDS = 10, /* for `run` to get an ended job's report from memory */
    UNSEEN_HOLDER_SECONDS = 120,
    /* Checkpoints start this close together and double, so that a short job is seen too. */
    FIRST_SAVE_SECONDS = 1,
};

struct tw_watch *tw_watch_find(struct tw_node *node, const struct tw_account *account,
                               const char *id)
{
    for (size_t i = 0; i < node->watches.count; i++) {
        struct tw_watch *watch = node->watches.items[i];
        if (watch->account == account && strcmp(watch->job->id, id) == 0)
            return watch;
    }
    return NULL;
}

void tw_watch_destroy(void *item)
{
    struct tw_watch *watch = item;
    tw_leavers_clear(watch);
    tw_places_destroy(watch->places);
    if (watch->judge)
        tw_judge_destroy(watch->judge);
    tw_job_destroy(watch->job);
    json_object_put(watch->earlier);
    tw_list_clear(&watch->holders, free);
    free(watch);
}

static void announce_alert(json_object *alert, void *context)
{
    struct tw_watch *watch = context;
    tw_node_complain(watch->node, "job %s: %s", watch->job->id, tw_json_text(alert, "text"));
    tw_notifier_post(watch->node->notifier, alert);
}

/* A job whose ranks have finalized may start again for as long as they are connected. */
static bool is_active(const struct tw_watch *watch)
{
    return watch->job->state == TW_RUNNING || watch->link_count > 0;
}

static size_t count_active(const struct tw_node *node, const struct tw_account *account)
{
    size_t count = 0;
    for (size_t i = 0; i < node->watches.count; i++) {
        const struct tw_watch *watch = node->watches.items[i];
        count += watch->account == account && is_active(watch);
    }
    return count;
}

static struct tw_watch *create(struct tw_node *node, struct tw_account *account, const char *id)
{
    struct tw_watch *watch = malloc(sizeof *watch);
    if (!watch)
        return NULL;
    double now = tw_clock_now();
    *watch = (struct tw_watch){.node = node,
                               .account = account,
                               .opened = now,
                               .part = tw_part_create(node->id),
                               .save_at = now + FIRST_SAVE_SECONDS,
                               .save_interval = FIRST_SAVE_SECONDS};
    if ((watch->job = tw_job_create(id, account->uid, account->name, node->host, now)) &&
        (watch->judge = tw_judge_create(watch->job, announce_alert, watch)) &&
        (watch->places = tw_places_create(watch->job, node->symbols)) &&
        tw_list_append(&node->watches, watch) == 0)
        return watch;
    tw_watch_destroy(watch);
    return NULL;
}

struct tw_watch *tw_watch_obtain(struct tw_node *node, struct tw_account *account, const char *id,
                                 bool is_new, struct tw_error *error)
{
    struct tw_watch *watch = tw_watch_find(node, account, id);
    if (watch && is_active(watch))
        return watch;
    if (count_active(node, account) >= TW_ACCOUNT_MAX_JOBS) {
        tw_fail(error, "user %s already has %d running jobs on this node, which is the limit",
                account->name, TW_ACCOUNT_MAX_JOBS);
        return NULL;
    }
    if (watch)
        return watch;
    if (account->allowance.bytes > 2 * account->allowance.most_bytes) {
        tw_fail(error, "the jobs of user %s have reached their limit of memory on this node",
                account->name);
        return NULL;
    }
    if (!(watch = create(node, account, id))) {
        tw_fail(error, "no memory left for another job");
        return NULL;
    }
    watch->job->allowance = &account->allowance;
    tw_job_charge(watch->job, TW_COST_JOB);
    tw_judge_set_daemon_rules(watch->judge, &node->settings.rules, &node->settings.ignores);
    watch->stage = is_new && account->named ? TW_WATCH_READY : TW_WATCH_UNREAD;
    /* While the keeper is held up by that file, no request may try to read it. */
    if (watch->stage == TW_WATCH_UNREAD)
        watch->part.name = tw_part_first_name(node->host);
    pthread_cond_signal(&node->keeper.work_waits);
    return watch;
}

void tw_watch_take_info(struct tw_watch *watch, const char *info)
{
    uint64_t hash = tw_hash_string(TW_HASH_START, info);
    if (!info[0] || hash == watch->info_hash)
        return;
    watch->info_hash = hash;
    struct tw_error error;
    json_object *parsed = tw_json_parse(info, strlen(info), &error);
    if (!parsed || tw_judge_add_job_rules(watch->judge, tw_json_get(parsed, "rules"),
                                          tw_json_get(parsed, "ignores"), &error) != 0)
        tw_node_complain(watch->node, "job %s: its settings: %s", watch->job->id, error.text);
    tw_identity_take_name(watch->job, &watch->naming, tw_json_text(parsed, "name"));
    json_object_put(parsed);
}

bool tw_watch_prepare(struct tw_watch *watch, double now)
{
    if (watch->stage == TW_WATCH_READY ||
        (watch->stage != TW_WATCH_READ && now - watch->opened < READ_PATIENCE_SECONDS))
        return false;
    if (watch->stage != TW_WATCH_READ)
        watch->job->gaps |= TW_GAP_EARLIER;
    if (watch->earlier) {
        tw_job_restore(watch->job, watch->earlier);
        tw_judge_restore(watch->judge, watch->earlier, now);
        watch->naming = watch->job->ranks.count ? TW_NAMED_BY_RANK : TW_NAMED_BY_LAUNCH;
        watch->was_stored = true;
        json_object_put(watch->earlier);
        watch->earlier = NULL;
    }
    watch->stage = TW_WATCH_READY;
    pthread_cond_broadcast(&watch->node->progress);
    pthread_cond_signal(&watch->node->keeper.work_waits);
    return true;
}

static struct tw_holder *find_holder(const struct tw_watch *watch, pid_t pid, int64_t own_pid)
{
    for (size_t i = 0; i < watch->holders.count; i++) {
        struct tw_holder *holder = watch->holders.items[i];
        if (holder->pid == pid && holder->own_pid == own_pid)
            return holder;
    }
    return NULL;
}

int tw_watch_hold(struct tw_watch *watch, pid_t pid, int64_t own_pid, double now)
{
    struct tw_holder *holder = find_holder(watch, pid, own_pid);
    if (!holder) {
        holder = watch->holders.count < MAX_HOLDERS ? malloc(sizeof *holder) : NULL;
        if (!holder || tw_list_append(&watch->holders, holder) != 0) {
            free(holder);
            return -1;
        }
    }
    *holder = (struct tw_holder){pid, own_pid, now};
    if (watch->job->state != TW_RUNNING) {
        tw_job_resume(watch->job);
        watch->job->exit_status = -1;
        tw_watch_save_within(watch, FIRST_SAVE_SECONDS);
    }
    return 0;
}

void tw_watch_release(struct tw_watch *watch, pid_t pid, int64_t own_pid)
{
    struct tw_holder *holder = find_holder(watch, pid, own_pid);
    tw_list_remove(&watch->holders, holder);
    free(holder);
}

void tw_watch_save_within(struct tw_watch *watch, double seconds)
{
    watch->has_news |= seconds == 0;
    watch->save_at = fmin(watch->save_at, tw_clock_now() + seconds);
    pthread_cond_signal(&watch->node->keeper.work_waits);
}

void tw_watch_tick(struct tw_watch *watch, double now)
{
    if (watch->stage != TW_WATCH_READY || watch->job->state != TW_RUNNING)
        return;
    for (size_t i = watch->holders.count; i-- > 0;) {
        const struct tw_holder *holder = watch->holders.items[i];
        if (holder->pid ? tw_process_is_gone(holder->pid, 0)
                        : now - holder->heard > UNSEEN_HOLDER_SECONDS)
            tw_watch_release(watch, holder->pid, holder->own_pid);
    }
    tw_job_tick(watch->job, now);
    if (tw_judge_tick(watch->judge, now))
        tw_watch_save_within(watch, 0);
}

void tw_watch_settle(struct tw_watch *watch, double now)
{
    struct tw_job *job = watch->job;
    if (watch->stage != TW_WATCH_READY || job->state != TW_RUNNING || job->running_ranks > 0 ||
        watch->holders.count > 0 || watch->wants_drain || tw_places_busy(watch->places))
        return;
    tw_job_tick(job, now);
    tw_job_end(job, now);
    tw_judge_end(watch->judge, now);
    tw_watch_save_within(watch, 0);
    watch->node->last_used = now;
}

int64_t tw_watch_unsent_events(const struct tw_watch *watch)
{
    int64_t unsent = -(int64_t)watch->job->event_count;
    for (int call = 0; call < TW_CALL_COUNT; call++)
        unsent += watch->job->calls[call];
    return unsent > 0 ? unsent : 0;
}

static bool is_short_of_room(const struct tw_watch *watch)
{
    const struct tw_allowance *allowance = &watch->account->allowance;
    return 2 * allowance->bytes > allowance->most_bytes ||
           2 * allowance->descriptors > allowance->most_descriptors;
}

void tw_watches_forget(struct tw_node *node, double now)
{
    for (size_t i = 0; i < node->watches.count; i++)
        ((struct tw_watch *)node->watches.items[i])->account->ended_jobs = 0;
    for (size_t i = node->watches.count; i-- > 0;) {
        struct tw_watch *watch = node->watches.items[i];
        if (is_active(watch) || watch->pins > 0)
            continue;
        /* What could not be stored is nowhere else. */
        double age = now - watch->job->ended;
        bool is_old = age > TW_METRICS_ENDED_SECONDS && !watch->store_error.text[0];
        bool is_in_the_way = ++watch->account->ended_jobs > MAX_ENDED ||
                             (age > FETCH_SECONDS && is_short_of_room(watch));
        if ((!is_old && !is_in_the_way) || watch->has_news)
            continue;
        node->health.events_dropped += tw_watch_unsent_events(watch);
        tw_list_remove(&node->watches, watch);
        tw_watch_destroy(watch);
    }
}

struct tw_job *tw_watch_step_aside(struct tw_watch *watch)
{
    struct tw_job *snapshot = tw_snapshot_take(watch->job);
    watch->pins++;
    pthread_mutex_unlock(&watch->node->lock);
    return snapshot;
}

void tw_watch_step_back(struct tw_watch *watch, struct tw_job *snapshot)
{
    tw_snapshot_destroy(snapshot);
    pthread_mutex_lock(&watch->node->lock);
    watch->pins--;
}

static json_object *build_aside(struct tw_watch *watch, enum tw_extent extent, int64_t fired,
                                double now)
{
    json_object *alerts = tw_judge_alerts(watch->judge), *document = NULL;
    struct tw_job *snapshot = tw_watch_step_aside(watch);
    if (snapshot)
        document = tw_document_build(snapshot, extent, alerts, fired, now);
    else
        json_object_put(alerts);
    tw_watch_step_back(watch, snapshot);
    return document;
}

json_object *tw_watch_document(struct tw_watch *watch, enum tw_extent extent)
{
    int64_t fired = tw_judge_fired_count(watch->judge);
    double now = tw_clock_now();
    json_object *document = extent == TW_EXTENT_HEAD
                                ? tw_document_build(watch->job, extent, NULL, fired, now)
                                : build_aside(watch, extent, fired, now);
    if (document)
        tw_part_set_id(&watch->part, document);
    return document;
}
