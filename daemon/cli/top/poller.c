#include "cli/top/poller.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/thread.h"
#include "document/vocabulary.h"

enum {
    LISTED_JOBS = 200,
    /* A large job is polled less often: login nodes and file systems are shared. */
    REST_PER_WORK = 3,
    LONGEST_REST_SECONDS = 5,
};
static const double shortest_rest_seconds = 0.5;

struct order {
    char job[PATH_MAX];
    struct tw_phrase kind;
    bool with_listing;
};

struct tw_poller {
    struct tw_source *source; /* the thread's own */
    int ready_fd;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    struct order order;
    bool asked, stopped;
    struct tw_poll_result latest;
};

/* The job that is being followed, where the user has named none. */
struct followed {
    char id[TW_JOB_ID_MAX + 1];
    double ended; /* 0 while it runs */
};

static void move_on_if_ended(struct tw_source *source, struct followed *followed)
{
    json_object *listing = followed->ended ? tw_source_list(source, 1, NULL) : NULL;
    json_object *newest = tw_json_at(tw_json_get(listing, "jobs"), 0);
    if (tw_json_is(newest, "state", "running") ||
        (newest && tw_json_time(newest, "started") >= followed->ended))
        snprintf(followed->id, sizeof followed->id, "%s", tw_json_text(newest, "id"));
    json_object_put(listing);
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

static struct tw_poll_result fetch(struct tw_source *source, struct order *order,
                                   struct followed *followed)
{
    struct tw_poll_result result = {0};
    if (!*order->job)
        move_on_if_ended(source, followed);
    char *job = *order->job ? order->job : followed->id;
    result.job = tw_source_load(source, &job, *job ? 1 : 0, TW_DETAIL_LIVE, &result.problem);
    result.has_daemon = source->has_daemon;
    if (result.job) {
        result.problem.text[0] = '\0';
        add_series(source, result.job, order->kind.text);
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
    double until = tw_clock_now() +
                   fmin(LONGEST_REST_SECONDS, fmax(shortest_rest_seconds, REST_PER_WORK * worked));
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
        struct order order = poller->order;
        poller->asked = false;
        pthread_mutex_unlock(&poller->lock);
        double start = tw_clock_now();
        struct tw_poll_result result = fetch(poller->source, &order, &followed);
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
    snprintf(poller->order.job, sizeof poller->order.job, "%s", job);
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

void tw_poller_ask(struct tw_poller *poller, const char *job, const char *kind, bool with_listing)
{
    pthread_mutex_lock(&poller->lock);
    if (*job)
        snprintf(poller->order.job, sizeof poller->order.job, "%s", job);
    poller->order.kind = tw_text_phrase("%s", kind);
    poller->order.with_listing = with_listing;
    poller->asked = true;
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
