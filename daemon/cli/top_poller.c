#include "cli/top_poller.h"

#include <errno.h>
#include <limits.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "cli/source.h"

enum {
    LISTED_JOBS = 200,
    /* A large job is polled less often: login nodes and file systems are shared. */
    REST_PER_WORK = 3,
    LONGEST_REST_SECONDS = 5,
};
static const double shortest_rest_seconds = 0.5;

struct order {
    char job[PATH_MAX];
    bool with_listing;
};

struct tw_poller {
    int ready_fd;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    struct order order;
    bool asked, stopped;
    struct tw_snapshot latest;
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

static struct tw_snapshot fetch(struct tw_source *source, struct order *order,
                                struct followed *followed)
{
    struct tw_snapshot snapshot = {0};
    if (!*order->job)
        move_on_if_ended(source, followed);
    char *job = *order->job ? order->job : followed->id;
    snapshot.job = tw_source_load(source, &job, *job ? 1 : 0, TW_DETAIL_LIVE, &snapshot.problem);
    snapshot.has_daemon = tw_source_has_daemon(source);
    if (snapshot.job) {
        snapshot.problem.text[0] = '\0';
        tw_source_add_series(source, snapshot.job);
        snprintf(followed->id, sizeof followed->id, "%s", tw_json_text(snapshot.job, "id"));
        followed->ended = tw_json_is(snapshot.job, "state", "running")
                              ? 0
                              : tw_json_time(snapshot.job, "updated");
    } else if (*followed->id && !followed->ended) {
        followed->ended = floor(tw_clock_now());
    }
    if (order->with_listing)
        snapshot.listing = tw_source_list(source, LISTED_JOBS, &snapshot.problem);
    return snapshot;
}

/* Called with the lock. */
static void rest(struct tw_poller *poller, double worked)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    double seconds =
        (double)until.tv_nsec / 1e9 +
        fmin(LONGEST_REST_SECONDS, fmax(shortest_rest_seconds, REST_PER_WORK * worked));
    until.tv_sec += (time_t)seconds;
    until.tv_nsec = (long)(fmod(seconds, 1) * 1e9);
    while (!poller->asked && !poller->stopped &&
           pthread_cond_timedwait(&poller->changed, &poller->lock, &until) == 0)
        continue;
}

static int poll_until_stopped(struct tw_source *source, void *context, struct tw_error *error)
{
    (void)error;
    struct tw_poller *poller = context;
    struct followed followed = {0};
    pthread_mutex_lock(&poller->lock);
    while (!poller->stopped) {
        struct order order = poller->order;
        poller->asked = false;
        pthread_mutex_unlock(&poller->lock);
        double start = tw_clock_now();
        struct tw_snapshot snapshot = fetch(source, &order, &followed);
        pthread_mutex_lock(&poller->lock);
        tw_snapshot_clear(&poller->latest);
        poller->latest = snapshot;
        eventfd_write(poller->ready_fd, 1);
        rest(poller, tw_clock_now() - start);
    }
    pthread_mutex_unlock(&poller->lock);
    return 0;
}

static void destroy(struct tw_poller *poller)
{
    tw_snapshot_clear(&poller->latest);
    pthread_cond_destroy(&poller->changed);
    pthread_mutex_destroy(&poller->lock);
    if (poller->ready_fd >= 0)
        close(poller->ready_fd);
    free(poller);
}

static void *work(void *context)
{
    struct tw_poller *poller = context;
    tw_source_run(poll_until_stopped, poller);
    /* Where the settings have turned bad, it is here before its time. */
    pthread_mutex_lock(&poller->lock);
    while (!poller->stopped)
        pthread_cond_wait(&poller->changed, &poller->lock);
    pthread_mutex_unlock(&poller->lock);
    destroy(poller);
    return NULL;
}

/* Signals are for ncurses, on the main thread. Returns an errno. */
static int start_thread(struct tw_poller *poller)
{
    sigset_t all, before;
    pthread_t thread;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&thread, NULL, work, poller);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure ? failure : pthread_detach(thread);
}

struct tw_poller *tw_poller_start(const char *job)
{
    struct tw_poller *poller = calloc(1, sizeof *poller);
    if (!poller)
        return NULL;
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&poller->changed, &steady);
    pthread_condattr_destroy(&steady);
    pthread_mutex_init(&poller->lock, NULL);
    snprintf(poller->order.job, sizeof poller->order.job, "%s", job);
    poller->ready_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int failure = poller->ready_fd < 0 ? errno : start_thread(poller);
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

void tw_poller_ask(struct tw_poller *poller, const char *job, bool with_listing)
{
    pthread_mutex_lock(&poller->lock);
    if (*job)
        snprintf(poller->order.job, sizeof poller->order.job, "%s", job);
    poller->order.with_listing = with_listing;
    poller->asked = true;
    pthread_cond_signal(&poller->changed);
    pthread_mutex_unlock(&poller->lock);
}

int tw_poller_fd(const struct tw_poller *poller)
{
    return poller->ready_fd;
}

bool tw_poller_take(struct tw_poller *poller, struct tw_snapshot *snapshot)
{
    eventfd_t count;
    pthread_mutex_lock(&poller->lock);
    bool ready = eventfd_read(poller->ready_fd, &count) == 0;
    if (ready) {
        *snapshot = poller->latest;
        poller->latest = (struct tw_snapshot){0};
    }
    pthread_mutex_unlock(&poller->lock);
    return ready;
}
