#include "node/keeper.h"

#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "node/pruner.h"
#include "node/watch.h"
#include "report/resume.h"

enum {
    /* Where a job has very many sites, checkpoints rest this many times as long as they take. */
    CHECKPOINT_REST = 10,
    EARLY_CHECKPOINT_REST = 1000,
};

static void read_earlier(struct tw_node *node, struct tw_watch *watch)
{
    struct tw_account *account = watch->account;
    struct tw_error error;
    char name[TW_USER_NAME_SIZE];
    bool needs_name = !account->named;
    struct tw_part part = watch->part;
    watch->stage = TW_WATCH_READING;
    watch->pins++;
    pthread_mutex_unlock(&node->lock);
    if (needs_name)
        tw_user_name(account->uid, name);
    json_object *earlier =
        tw_store_take_up(account->store, &part, watch->job->id, node->host, &error);
    pthread_mutex_lock(&node->lock);
    watch->pins--;
    if (needs_name)
        memcpy(account->name, name, sizeof name);
    account->named = true;
    char *user = strdup(account->name);
    if (user) {
        free(watch->job->user);
        watch->job->user = user;
    }
    if (watch->stage != TW_WATCH_READING) {
        /* It came too late. Ranks that it has still running are ours again, so it must give way. */
        watch->part.name = tw_json_get(earlier, "resume") ? part.name : (struct tw_part_name){""};
        json_object_put(earlier);
        return;
    }
    watch->part = part;
    if (part.has_missed_counts) {
        tw_node_complain(node, "%s", error.text);
        watch->job->gaps |= TW_GAP_EARLIER;
    }
    watch->earlier = earlier;
    watch->stage = TW_WATCH_READ;
    tw_node_wake(node);
}

/* Of a job's many nodes on one file system, one is enough to prune. */
static bool has_first_rank(const struct tw_job *job)
{
    for (size_t i = 0; i < job->ranks.count; i++)
        if (((const struct tw_rank *)job->ranks.items[i])->number <= 0)
            return true;
    return job->ranks.count == 0;
}

static void note_outcome(struct tw_watch *watch, int result, const struct tw_error *error)
{
    struct tw_node *node = watch->node;
    if (watch->part.has_missed_counts && !(watch->job->gaps & TW_GAP_EARLIER)) {
        watch->job->gaps |= TW_GAP_EARLIER;
        tw_watch_save_within(watch, 0);
    }
    if (watch->leavers.waiting.count > 0)
        tw_node_wake(node);
    if (result == 0) {
        watch->was_stored = true;
        watch->store_error.text[0] = '\0';
        return;
    }
    if (!watch->store_error.text[0])
        tw_node_complain(node, "%s", error->text);
    watch->store_error = *error;
    node->health.store_failures++;
    tw_watch_save_within(watch, watch->save_interval);
}

static json_object *build_checkpoint(struct tw_watch *watch)
{
    /* Written first, while it matches the snapshot that the document is built from. */
    json_object *extra = json_object_new_object();
    if (watch->job->state == TW_RUNNING || watch->link_count > 0)
        tw_resume_write(watch->job, extra);
    json_object *document = tw_watch_document(watch, TW_EXTENT_WHOLE);
    json_object *resume = tw_json_get(extra, "resume");
    if (resume)
        tw_json_set(document, "resume", json_object_get(resume));
    json_object_put(extra);
    return document;
}

static void save(struct tw_node *node, struct tw_watch *watch)
{
    struct tw_error error = {"no memory left to store a job"};
    bool running = watch->job->state == TW_RUNNING;
    /* Its `run` has gone on to our successor, whose report we must not overwrite. */
    if (node->is_replaced && watch->holders.count > 0) {
        watch->save_at = INFINITY;
        watch->has_news = false;
        return;
    }
    double began = tw_clock_now();
    watch->save_interval = fmin(2 * watch->save_interval, node->checkpoint_seconds);
    watch->save_at = INFINITY;
    watch->has_news = false;
    watch->saving = true;
    watch->pins++;
    json_object *document = build_checkpoint(watch);
    double now = tw_clock_now(), cost = now - began;
    /* The early checkpoints are a courtesy, and take their time from ranks that hold every core. */
    double early = fmin(EARLY_CHECKPOINT_REST * cost, node->checkpoint_seconds);
    double rest = fmax(fmax(watch->save_interval, early), CHECKPOINT_REST * cost);
    if (running)
        watch->save_at = fmin(watch->save_at, now + rest);
    struct tw_part part = watch->part;
    pthread_mutex_unlock(&node->lock);
    int result = document ? tw_store_write(watch->account->store, &part, document, &error) : -1;
    json_object_put(document);
    pthread_mutex_lock(&node->lock);
    watch->pins--;
    watch->saving = false;
    watch->part = part;
    note_outcome(watch, result, &error);
    if (!running && has_first_rank(watch->job))
        tw_pruner_ask(node, watch->account);
}

/* Does the most urgent thing. Returns when to look again. */
static double work(struct tw_node *node)
{
    double now = tw_clock_now();
    struct tw_watch *first = NULL;
    for (size_t i = 0; i < node->watches.count; i++) {
        struct tw_watch *watch = node->watches.items[i];
        if (watch->stage == TW_WATCH_UNREAD) {
            read_earlier(node, watch);
            return now;
        }
        if (watch->stage == TW_WATCH_READY && (!first || watch->save_at < first->save_at))
            first = watch;
    }
    double next = first ? first->save_at : INFINITY;
    if (first && next <= now) {
        save(node, first);
        return now;
    }
    return next;
}

static void *keep(void *context)
{
    struct tw_node *node = context;
    pthread_mutex_lock(&node->lock);
    while (!node->keeper.is_dismissed) {
        node->keeper.is_busy = true;
        double next = work(node);
        node->keeper.is_busy = false;
        pthread_cond_broadcast(&node->progress);
        tw_node_wait(node, &node->keeper.work_waits, next);
    }
    pthread_mutex_unlock(&node->lock);
    return NULL;
}

int tw_keeper_start(struct tw_node *node, struct tw_error *error)
{
    return tw_worker_start(node, &node->keeper, keep, error);
}

static bool has_work(const struct tw_node *node)
{
    for (size_t i = 0; i < node->watches.count; i++)
        if (((const struct tw_watch *)node->watches.items[i])->has_news)
            return true;
    return node->keeper.is_busy || node->pruner.is_busy;
}

bool tw_keeper_flush(struct tw_node *node, double deadline)
{
    while (has_work(node))
        if (!tw_node_wait(node, &node->progress, deadline))
            return false;
    return true;
}
