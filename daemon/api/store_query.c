#include "api/store_query.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/thread.h"

enum {
    /* How long a thread may use no CPU time at all. A whole report is worth a longer wait. */
    LIVE_PATIENCE_SECONDS = 1,
    FULL_PATIENCE_SECONDS = 10,
    PAUSE_SECONDS = 5, /* after that, in which live views do not try again */
    MOST_ABANDONED = 32,
};

struct task {
    struct tw_store_query query;
    pthread_cond_t finished;
    int failure;
    bool is_done, is_abandoned, lacks_memory;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* over these two, and tasks' flags */
static double paused_until;
static size_t abandoned;

/* Returns an errno. */
static int answer(struct tw_store_query *query)
{
    errno = 0;
    if (query->type == TW_QUERY_RESOLVE)
        return tw_store_resolve(query->store, query->job, query->id, &query->error) ? errno : 0;
    if (query->type == TW_QUERY_RECALL) {
        query->json = tw_stored_job_recall(tw_store_job_directory(query->store, query->job).text,
                                           query->extent, query->has_fresh_part);
        return 0;
    }
    if (query->type == TW_QUERY_MERGE)
        query->json = tw_stored_job_merge(
            tw_store_job_directory(query->store, query->job).text, query->extent,
            query->has_fresh_part ? &query->fresh : NULL, &query->error);
    else if (query->type == TW_QUERY_LOAD)
        query->json =
            tw_store_load(query->store, query->job, query->detail, &query->fresh, &query->error);
    else if (query->type == TW_QUERY_LIST)
        query->json = tw_store_list(query->store, query->count, 0, &query->error);
    else
        query->count = tw_store_count_nodes(query->store, query->job, query->fresh.name.text);
    return query->json || query->type == TW_QUERY_COUNT_NODES ? 0 : errno;
}

static void *work(void *context)
{
    struct task *task = context;
    task->failure = answer(&task->query);
    task->lacks_memory = tw_allocation_failed();
    pthread_mutex_lock(&lock);
    task->is_done = true;
    pthread_cond_signal(&task->finished);
    if (task->is_abandoned) {
        abandoned--;
        paused_until = 0;
        json_object_put(task->query.json);
        free(task);
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* Merging a thousand nodes takes long too, but then the thread's CPU clock moves. */
static bool wait_while_working(struct task *task, pthread_t thread, double patience)
{
    clockid_t clock;
    struct timespec used = {0}, before;
    pthread_getcpuclockid(thread, &clock);
    pthread_detach(thread);
    for (double moved = tw_clock_now(); !task->is_done && tw_clock_now() < moved + patience;) {
        tw_condition_wait(&task->finished, &lock, tw_clock_now() + 0.1);
        before = used;
        if (!task->is_done && clock_gettime(clock, &used) == 0 &&
            (used.tv_sec != before.tv_sec || used.tv_nsec != before.tv_nsec))
            moved = tw_clock_now();
    }
    return task->is_done;
}

int tw_store_ask(struct tw_store_query *query)
{
    bool is_full = query->detail == TW_DETAIL_FULL;
    struct task *task = tw_allocated(malloc(sizeof *task));
    pthread_t thread;
    int failure = ETIMEDOUT;
    tw_fail(&query->error, TW_STORE_STALLED);
    if (task) {
        *task = (struct task){.query = *query};
        tw_condition_init(&task->finished);
    }
    pthread_mutex_lock(&lock);
    if (!task || abandoned >= MOST_ABANDONED || (!is_full && tw_clock_now() < paused_until) ||
        tw_thread_create(&thread, work, task) != 0) {
        json_object_put(query->fresh.document);
    } else if (wait_while_working(task, thread,
                                  is_full ? FULL_PATIENCE_SECONDS : LIVE_PATIENCE_SECONDS)) {
        *query = task->query;
        failure = task->failure;
        tw_allocated(task->lacks_memory ? NULL : task);
    } else {
        task->is_abandoned = true;
        task = NULL;
        abandoned++;
        paused_until = tw_clock_now() + PAUSE_SECONDS;
    }
    pthread_mutex_unlock(&lock);
    free(task);
    errno = failure;
    return failure ? -1 : 0;
}
