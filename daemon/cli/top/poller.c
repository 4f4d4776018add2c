#include "cli/top/poller.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "http/client.h"
#include "views/text_parts.h"

enum {
    LISTED_JOBS = 200,
    /* A large job is polled less often: login nodes and file systems are shared. */
    REST_PER_WORK = 3,
    LONGEST_REST_SECONDS = 5,
    ANSWER_SECONDS = 5,
    LISTED_RANK_SITES = 10000,
};
static const double shortest_rest_seconds = 0.5;

struct tw_poller {
    struct tw_source *source; /* the thread's own */
    char named[PATH_MAX];     /* the command's operand, or "" */
    int ready_fd;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    struct tw_poll_order order;
    bool asked, stopped;
    struct tw_poll_result latest;
};

/* The job that is being followed, where the user has named none. */
struct followed {
    char id[TW_JOB_ID_MAX + 1];
    double ended;    /* 0 while it runs */
    bool may_return; /* it is lost or cannot be had, as while its daemon restarts */
};

/* Takes the worst running job, or else the newest if it began after the followed one had ended. */
static void move_on(struct tw_source *source, struct followed *followed)
{
    json_object *listing = tw_source_list(source, 1, NULL);
    const json_object *first = tw_json_at(tw_json_get(listing, "jobs"), 0);
    if ((tw_json_is(first, "state", "running") && !followed->may_return) ||
        (first && tw_json_time(first, "started") >= followed->ended))
        snprintf(followed->id, sizeof followed->id, "%s", tw_json_text(first, "id"));
    json_object_put(listing);
}

static bool is_cut(const json_object *job)
{
    const json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++)
        for (const struct tw_table *table = tw_tables; table < tw_tables + TW_TABLE_JOBS; table++)
            if (tw_json_get(tw_json_get(block, "cut"), table->list))
                return true;
    return false;
}

static json_object *load(struct tw_source *source, char *job, bool in_full,
                         struct tw_error *problem)
{
    json_object *cut = tw_source_load(source, &job, *job ? 1 : 0, TW_DETAIL_LIVE, problem);
    if (!in_full || !is_cut(cut))
        return cut;
    json_object_put(cut);
    return tw_source_load(source, &job, *job ? 1 : 0, TW_DETAIL_FULL, problem);
}

/* Only the daemon of a running rank knows its count at every site. */
static json_object *ask_about_rank(struct tw_source *source, const json_object *job,
                                   const struct tw_poll_order *order)
{
    if (order->rank < 0 || !source->has_daemon || !tw_json_is(job, "state", "running") ||
        tw_job_has_launches(job))
        return NULL;
    json_object *kinds = tw_text_kinds(job, *order->kind.text ? order->kind.text : NULL);
    json_object *answers = tw_json_object();
    for (size_t i = 0; i < tw_json_length(kinds); i++) {
        const char *handle = tw_json_text(tw_json_at(kinds, i), "handle");
        struct tw_phrase route =
            tw_text_phrase("/api/v1/jobs/%s/sites?handle=%s&rank=%d&limit=%d",
                           tw_json_text(job, "id"), handle, order->rank, LISTED_RANK_SITES);
        json_object *reply = NULL;
        tw_http_get(source->settings.socket, route.text, ANSWER_SECONDS, &reply, NULL);
        tw_json_set(answers, handle, reply);
    }
    json_object_put(kinds);
    return answers;
}

/* A daemon leaves `series` out of a live document, so the chart's is fetched apart. */
static void add_series(struct tw_source *source, json_object *job, const char *chosen)
{
    json_object *charted = tw_top_charted_kind(job, chosen), *stored = NULL, *page = NULL;
    int kind = tw_kind_named(tw_json_string(charted, "handle"));
    json_object *block = kind < 0 ? NULL : tw_block_of(job, kind);
    json_object_put(charted);
    if (!block || tw_json_get(block, "series") || !source->has_daemon)
        return;
    /* For a job that has ended, a daemon would read every node's whole document. */
    if (!tw_json_is(job, "state", "running"))
        stored = tw_store_load(source->store, tw_json_text(job, "id"), TW_DETAIL_LIVE, NULL, NULL);
    if (!stored)
        page = tw_source_series(source, tw_json_text(job, "id"), tw_kinds[kind].name);
    tw_json_set(block, "series",
                json_object_get(tw_json_get(stored ? tw_block_of(stored, kind) : page, "series")));
    json_object_put(stored);
    json_object_put(page);
}

static struct tw_poll_result fetch(struct tw_poller *poller, struct tw_poll_order *order,
                                   struct followed *followed)
{
    struct tw_source *source = poller->source;
    struct tw_poll_result result = {.rank = order->rank};
    char *job = *order->job.text ? order->job.text : *poller->named ? poller->named : followed->id;
    if (job == followed->id && !order->stays && (followed->ended || !*followed->id))
        move_on(source, followed);
    result.job = load(source, job, order->in_full, &result.problem);
    result.has_daemon = source->has_daemon;
    followed->may_return = !result.job || tw_json_is(result.job, "state", "lost");
    if (result.job) {
        result.problem.text[0] = '\0';
        add_series(source, result.job, order->kind.text);
        result.answers = ask_about_rank(source, result.job, order);
        snprintf(followed->id, sizeof followed->id, "%s", tw_json_text(result.job, "id"));
        followed->ended =
            tw_json_is(result.job, "state", "running") ? 0 : tw_json_time(result.job, "updated");
    } else if (*followed->id && !followed->ended) {
        followed->ended = floor(tw_clock_now());
    }
    if (order->with_listing)
        result.listing = tw_source_list(source, LISTED_JOBS, &result.problem);
    return result;
}

/* Called with the lock. */
static void rest(struct tw_poller *poller, double worked)
{
    double longest = poller->order.in_full ? INFINITY : LONGEST_REST_SECONDS;
    double until =
        tw_clock_now() + fmin(longest, fmax(shortest_rest_seconds, REST_PER_WORK * worked));
    while (!poller->asked && !poller->stopped &&
           tw_condition_wait(&poller->changed, &poller->lock, until))
        continue;
}

static void destroy(struct tw_poller *poller)
{
    tw_source_close(poller->source);
    tw_poll_result_clear(&poller->latest);
    pthread_cond_destroy(&poller->changed);
    pthread_mutex_destroy(&poller->lock);
    tw_file_close(poller->ready_fd);
    free(poller);
}

static void *poll_until_stopped(void *context)
{
    struct tw_poller *poller = context;
    struct followed followed = {0};
    pthread_mutex_lock(&poller->lock);
    while (!poller->stopped) {
        struct tw_poll_order order = poller->order;
        poller->asked = false;
        pthread_mutex_unlock(&poller->lock);
        double start = tw_clock_now();
        struct tw_poll_result result = fetch(poller, &order, &followed);
        pthread_mutex_lock(&poller->lock);
        tw_poll_result_clear(&poller->latest);
        poller->latest = result;
        eventfd_write(poller->ready_fd, 1);
        rest(poller, tw_clock_now() - start);
    }
    pthread_mutex_unlock(&poller->lock);
    destroy(poller);
    return NULL;
}

struct tw_poller *tw_poller_start(struct tw_source *source, const char *job)
{
    struct tw_poller *poller = calloc(1, sizeof *poller);
    if (!poller) {
        tw_source_close(source);
        return NULL;
    }
    poller->source = source;
    tw_condition_init(&poller->changed);
    pthread_mutex_init(&poller->lock, NULL);
    snprintf(poller->named, sizeof poller->named, "%s", job);
    poller->order.rank = -1;
    poller->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int failure = poller->ready_fd < 0 ? errno : tw_thread_create(NULL, poll_until_stopped, poller);
    if (!failure)
        return poller;
    destroy(poller);
    errno = failure;
    return NULL;
}

void tw_poller_stop(struct tw_poller *poller)
{
    pthread_mutex_lock(&poller->lock);
    poller->stopped = true;
    pthread_cond_signal(&poller->changed);
    pthread_mutex_unlock(&poller->lock);
}

static bool fetches_the_same(const struct tw_poll_order *a, const struct tw_poll_order *b)
{
    return strcmp(a->job.text, b->job.text) == 0 && strcmp(a->kind.text, b->kind.text) == 0 &&
           a->rank == b->rank && a->with_listing == b->with_listing && a->in_full == b->in_full;
}

void tw_poller_ask(struct tw_poller *poller, const struct tw_poll_order *order)
{
    pthread_mutex_lock(&poller->lock);
    poller->asked |= !fetches_the_same(&poller->order, order);
    poller->order = *order;
    pthread_cond_signal(&poller->changed);
    pthread_mutex_unlock(&poller->lock);
}

int tw_poller_fd(const struct tw_poller *poller)
{
    return poller->ready_fd;
}

bool tw_poller_take(struct tw_poller *poller, struct tw_poll_result *result)
{
    eventfd_t count;
    pthread_mutex_lock(&poller->lock);
    bool ready = eventfd_read(poller->ready_fd, &count) == 0;
    if (ready) {
        *result = poller->latest;
        poller->latest = (struct tw_poll_result){0};
    }
    pthread_mutex_unlock(&poller->lock);
    return ready;
}
