#include "node/checkpointer.h"

#include <math.h>

#include "base/clock.h"
#include "document/resume.h"
#include "node/pruner.h"
#include "node/tracked_job.h"

enum {
    /* Where a job has very many sites, checkpoints rest this many times the CPU time that they
     * take. */
    CHECKPOINT_REST = 10,
    EARLY_CHECKPOINT_REST = 1000,
};

static void read_earlier(struct tw_node *node, struct tw_tracked_job *tracked)
{
    struct tw_account *account = tracked->account;
    struct tw_error error;
    char name[TW_USER_NAME_SIZE];
    bool needs_name = !account->named;
    struct tw_part part = tracked->part;
    tracked->stage = TW_TRACKED_READING;
    tracked->pins++;
    pthread_mutex_unlock(&node->lock);
    if (needs_name)
        tw_user_name(account->uid, name);
    json_object *earlier =
        tw_store_take_up(account->store, &part, tracked->job->id, node->host, &error);
    pthread_mutex_lock(&node->lock);
    tracked->pins--;
    if (needs_name)
        memcpy(account->name, name, sizeof name);
    account->named = true;
    tw_text_replace(&tracked->job->user, account->name, SIZE_MAX);
    if (tracked->stage != TW_TRACKED_READING) {
        /* It came too late. Ranks that it has still running are ours again, so it must give way. */
        tracked->part.name = tw_json_get(earlier, "resume") ? part.name : (struct tw_part_name){""};
        json_object_put(earlier);
        return;
    }
    tracked->part = part;
    if (part.has_missed_counts) {
        tw_node_complain(node, "%s", error.text);
        tracked->job->gaps |= TW_GAP_EARLIER;
    }
    tracked->earlier = earlier;
    tracked->stage = TW_TRACKED_READ;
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

static void note_outcome(struct tw_tracked_job *tracked, int result, const struct tw_error *error)
{
    struct tw_node *node = tracked->node;
    if (tracked->part.has_missed_counts && !(tracked->job->gaps & TW_GAP_EARLIER)) {
        tracked->job->gaps |= TW_GAP_EARLIER;
        tw_tracked_save_within(tracked, 0);
    }
    if (tracked->leavers.waiting.count > 0)
        tw_node_wake(node);
    if (result == 0) {
        tracked->was_stored = true;
        tracked->store_error.text[0] = '\0';
        return;
    }
    if (!tracked->store_error.text[0])
        tw_node_complain(node, "%s", error->text);
    tracked->store_error = *error;
    node->health.store_failures++;
    tw_tracked_save_within(tracked, tracked->save_interval);
}

static json_object *build_checkpoint(struct tw_tracked_job *tracked)
{
    /* Written first, while it matches the snapshot that the document is built from. */
    json_object *extra = tw_json_object();
    if (tracked->job->state == TW_RUNNING || tracked->connection_count > 0)
        tw_resume_write(tracked->job, extra);
    json_object *document = tw_tracked_document(tracked, TW_EXTENT_WHOLE);
    json_object *resume = tw_json_get(extra, "resume");
    if (resume)
        tw_json_set(document, "resume", json_object_get(resume));
    json_object_put(extra);
    return document;
}

static void save(struct tw_node *node, struct tw_tracked_job *tracked)
{
    struct tw_error error = {"no memory left to store a job"};
    bool running = tracked->job->state == TW_RUNNING;
    /* Its `run` has gone on to our successor, whose report we must not overwrite. */
    if (node->is_replaced && tracked->holders.count > 0) {
        tracked->save_at = INFINITY;
        tracked->has_news = false;
        return;
    }
    double used = tw_clock_thread_seconds();
    tracked->save_interval = fmin(2 * tracked->save_interval, node->checkpoint_seconds);
    tracked->save_at = INFINITY;
    tracked->has_news = false;
    tracked->saving = true;
    tracked->pins++;
    tw_allocation_forget();
    json_object *document = build_checkpoint(tracked);
    double now = tw_clock_now(), cost = tw_clock_thread_seconds() - used;
    /* Checkpoints come sooner at first, so that other nodes see a short job. They take CPU time
     * from ranks that fill every core, so they come early only as far as they are cheap. */
    double early = fmin(EARLY_CHECKPOINT_REST * cost, node->checkpoint_seconds);
    struct tw_part part = tracked->part;
    pthread_mutex_unlock(&node->lock);
    int result = document ? tw_store_write(tracked->account->store, &part, document, &error) : -1;
    json_object_put(document);
    cost = tw_clock_thread_seconds() - used; /* stacks are built only as they are written */
    pthread_mutex_lock(&node->lock);
    double rest = fmax(fmax(tracked->save_interval, early), CHECKPOINT_REST * cost);
    if (running)
        tracked->save_at = fmin(tracked->save_at, now + rest);
    tracked->part = part;
    if (running)
        tw_time_limit_exchange(tracked);
    tracked->pins--;
    tracked->saving = false;
    note_outcome(tracked, result, &error);
    if (!running && has_first_rank(tracked->job))
        tw_pruner_ask(node, tracked->account);
}

double tw_checkpointer_step(struct tw_node *node)
{
    double now = tw_clock_now();
    struct tw_tracked_job *first = NULL;
    for (size_t i = 0; i < node->jobs.count; i++) {
        struct tw_tracked_job *tracked = node->jobs.items[i];
        if (tracked->stage == TW_TRACKED_UNREAD) {
            read_earlier(node, tracked);
            return now;
        }
        if (tracked->stage == TW_TRACKED_READY && (!first || tracked->save_at < first->save_at))
            first = tracked;
    }
    double next = first ? first->save_at : INFINITY;
    if (first && next <= now) {
        save(node, first);
        return now;
    }
    return next;
}

static bool has_work(const struct tw_node *node)
{
    for (size_t i = 0; i < node->jobs.count; i++)
        if (((const struct tw_tracked_job *)node->jobs.items[i])->has_news)
            return true;
    return node->checkpointer.is_busy || node->pruner.is_busy || node->signaller.is_busy;
}

bool tw_checkpointer_flush(struct tw_node *node, double deadline)
{
    while (has_work(node))
        if (!tw_condition_wait(&node->progress, &node->lock, deadline))
            return false;
    return true;
}
