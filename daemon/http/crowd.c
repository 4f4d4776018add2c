#include "http/crowd.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <time.h>

#include "base/list.h"

struct party {
    uint64_t id;
    size_t guests, unsent_bytes, running[TW_LANE_COUNT];
    uint64_t last_turn;
};

struct tw_guest {
    struct party *party;
    int fd;
    enum {
        QUIET,
        WAITING,
        RUNNING
    } state;
    enum tw_lane lane; /* of its latest request */
    bool evicted;
    uint64_t since; /* its arrival or latest request, on the crowd's `sequence` */
    size_t unsent_bytes;
    pthread_cond_t called;
};

struct tw_crowd {
    struct tw_crowd_limits limits;
    pthread_mutex_t lock;
    pthread_cond_t changed; /* for the thread that accepts, and then the one that destroys */
    struct tw_list guests, parties;
    size_t running[TW_LANE_COUNT], unsent_bytes;
    uint64_t sequence, arrivals, evictions;
    bool closed;
};

/* Evicted guests take a moment to leave; this many may linger before arrivals wait for them. */
enum {
    LINGERING_MAX = 8
};

static void init_condition(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

static struct timespec deadline_in(double seconds)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    int64_t nanoseconds = now.tv_nsec + (int64_t)(seconds * 1e9);
    return (struct timespec){now.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
}

struct tw_crowd *tw_crowd_create(const struct tw_crowd_limits *limits)
{
    struct tw_crowd *crowd = calloc(1, sizeof *crowd);
    if (!crowd)
        return NULL;
    crowd->limits = *limits;
    pthread_mutex_init(&crowd->lock, NULL);
    init_condition(&crowd->changed);
    return crowd;
}

void tw_crowd_destroy(struct tw_crowd *crowd)
{
    if (!crowd)
        return;
    tw_list_clear(&crowd->guests, NULL);
    tw_list_clear(&crowd->parties, NULL);
    pthread_cond_destroy(&crowd->changed);
    pthread_mutex_destroy(&crowd->lock);
    free(crowd);
}

void tw_crowd_close(struct tw_crowd *crowd)
{
    pthread_mutex_lock(&crowd->lock);
    crowd->closed = true;
    for (size_t i = 0; i < crowd->guests.count; i++)
        pthread_cond_signal(&((struct tw_guest *)crowd->guests.items[i])->called);
    pthread_cond_signal(&crowd->changed);
    pthread_mutex_unlock(&crowd->lock);
}

static bool is_busy(const struct tw_crowd *crowd)
{
    for (int lane = 0; lane < TW_LANE_COUNT; lane++)
        if (crowd->running[lane] > 0)
            return true;
    return crowd->unsent_bytes > 0;
}

void tw_crowd_await_replies(struct tw_crowd *crowd)
{
    struct timespec deadline = deadline_in(1);
    pthread_mutex_lock(&crowd->lock);
    while (is_busy(crowd) && pthread_cond_timedwait(&crowd->changed, &crowd->lock, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&crowd->lock);
}

static void set_unsent(struct tw_crowd *crowd, struct tw_guest *guest, size_t bytes)
{
    crowd->unsent_bytes += bytes - guest->unsent_bytes;
    guest->party->unsent_bytes += bytes - guest->unsent_bytes;
    guest->unsent_bytes = bytes;
}

static void evict(struct tw_crowd *crowd, struct tw_guest *guest)
{
    guest->evicted = true;
    crowd->evictions++;
    set_unsent(crowd, guest, 0);
    shutdown(guest->fd, SHUT_RDWR);
    pthread_cond_signal(&guest->called);
}

/* Whether `a` should give up its connection before `b`. */
static bool is_more_in_the_way(const struct tw_guest *a, const struct tw_guest *b)
{
    if (a->party->guests != b->party->guests)
        return a->party->guests > b->party->guests;
    bool a_is_scrape = a->state == WAITING && a->lane == TW_LANE_MONITORING;
    bool b_is_scrape = b->state == WAITING && b->lane == TW_LANE_MONITORING;
    return a_is_scrape != b_is_scrape ? b_is_scrape : a->since < b->since;
}

static bool try_to_make_room(struct tw_crowd *crowd)
{
    struct tw_guest *victim = NULL;
    size_t staying = 0;
    for (size_t i = 0; i < crowd->guests.count; i++) {
        struct tw_guest *guest = crowd->guests.items[i];
        staying += !guest->evicted;
        if (!guest->evicted && guest->state != RUNNING &&
            (!victim || is_more_in_the_way(guest, victim)))
            victim = guest;
    }
    if (staying >= crowd->limits.connections && victim) {
        evict(crowd, victim);
        staying--;
    }
    return staying < crowd->limits.connections &&
           crowd->guests.count < crowd->limits.connections + LINGERING_MAX;
}

uint64_t tw_crowd_make_room(struct tw_crowd *crowd)
{
    pthread_mutex_lock(&crowd->lock);
    while (!crowd->closed && !try_to_make_room(crowd))
        pthread_cond_wait(&crowd->changed, &crowd->lock);
    uint64_t arrivals = crowd->arrivals;
    pthread_mutex_unlock(&crowd->lock);
    return arrivals;
}

void tw_crowd_await_arrival(struct tw_crowd *crowd, uint64_t arrivals)
{
    struct timespec deadline = deadline_in(0.1);
    pthread_mutex_lock(&crowd->lock);
    while (!crowd->closed && crowd->arrivals == arrivals &&
           pthread_cond_timedwait(&crowd->changed, &crowd->lock, &deadline) == 0)
        continue;
    pthread_mutex_unlock(&crowd->lock);
}

static struct party *find_party(struct tw_crowd *crowd, uint64_t id)
{
    for (size_t i = 0; i < crowd->parties.count; i++)
        if (((struct party *)crowd->parties.items[i])->id == id)
            return crowd->parties.items[i];
    struct party *party = calloc(1, sizeof *party);
    if (!party || tw_list_append(&crowd->parties, party) != 0) {
        free(party);
        return NULL;
    }
    party->id = id;
    return party;
}

struct tw_guest *tw_crowd_arrive(struct tw_crowd *crowd, int fd, uint64_t party)
{
    struct tw_guest *guest = calloc(1, sizeof *guest);
    pthread_mutex_lock(&crowd->lock);
    if (guest && tw_list_append(&crowd->guests, guest) == 0 &&
        (guest->party = find_party(crowd, party))) {
        guest->party->guests++;
        guest->fd = fd;
        guest->since = ++crowd->sequence;
        init_condition(&guest->called);
    } else {
        tw_list_remove(&crowd->guests, guest);
        free(guest);
        guest = NULL;
    }
    crowd->arrivals++;
    pthread_cond_signal(&crowd->changed);
    pthread_mutex_unlock(&crowd->lock);
    return guest;
}

void tw_crowd_leave(struct tw_crowd *crowd, struct tw_guest *guest)
{
    pthread_mutex_lock(&crowd->lock);
    set_unsent(crowd, guest, 0);
    tw_list_remove(&crowd->guests, guest);
    if (--guest->party->guests == 0) {
        tw_list_remove(&crowd->parties, guest->party);
        free(guest->party);
    }
    pthread_cond_signal(&crowd->changed);
    pthread_mutex_unlock(&crowd->lock);
    pthread_cond_destroy(&guest->called);
    free(guest);
}

static bool may_run(const struct tw_crowd *crowd, const struct tw_guest *guest)
{
    enum tw_lane lane = guest->lane;
    if (lane == TW_LANE_CONTROL)
        return guest->party->running[lane] < crowd->limits.connections / 2;
    return crowd->running[lane] < crowd->limits.handlers &&
           guest->party->running[lane] < crowd->limits.handlers_per_party;
}

/* Parties take turns, and each party's requests go in order. */
static void call_next(struct tw_crowd *crowd, enum tw_lane lane)
{
    struct tw_guest *next = NULL;
    for (size_t i = 0; i < crowd->guests.count; i++) {
        struct tw_guest *guest = crowd->guests.items[i];
        if (guest->state != WAITING || guest->evicted || guest->lane != lane ||
            !may_run(crowd, guest))
            continue;
        if (!next || guest->party->last_turn < next->party->last_turn ||
            (guest->party->last_turn == next->party->last_turn && guest->since < next->since))
            next = guest;
    }
    if (!next)
        return;
    next->state = RUNNING;
    next->party->last_turn = ++crowd->sequence;
    next->party->running[lane]++;
    crowd->running[lane]++;
    pthread_cond_signal(&next->called);
}

bool tw_crowd_begin_turn(struct tw_crowd *crowd, struct tw_guest *guest, enum tw_lane lane)
{
    struct timespec deadline = deadline_in(crowd->limits.wait_seconds);
    pthread_mutex_lock(&crowd->lock);
    guest->state = WAITING;
    guest->lane = lane;
    guest->since = ++crowd->sequence;
    call_next(crowd, lane);
    while (guest->state == WAITING && !guest->evicted && !crowd->closed &&
           pthread_cond_timedwait(&guest->called, &crowd->lock, &deadline) == 0)
        continue;
    bool running = guest->state == RUNNING;
    if (!running)
        guest->state = QUIET;
    pthread_mutex_unlock(&crowd->lock);
    return running;
}

static struct tw_guest *slowest_reader(const struct tw_crowd *crowd, const struct tw_guest *spared)
{
    struct tw_guest *found = NULL;
    for (size_t i = 0; i < crowd->guests.count; i++) {
        struct tw_guest *guest = crowd->guests.items[i];
        if (guest == spared || guest->unsent_bytes == 0)
            continue;
        if (!found || guest->party->unsent_bytes > found->party->unsent_bytes ||
            (guest->party == found->party && guest->since < found->since))
            found = guest;
    }
    return found;
}

void tw_crowd_end_turn(struct tw_crowd *crowd, struct tw_guest *guest, size_t reply_bytes)
{
    pthread_mutex_lock(&crowd->lock);
    /* A small reply never costs a large one its place: all connections' worth of them is little. */
    struct tw_guest *victim;
    while (reply_bytes > crowd->limits.unsent_bytes / 1024 &&
           crowd->unsent_bytes + reply_bytes > crowd->limits.unsent_bytes &&
           (victim = slowest_reader(crowd, guest)))
        evict(crowd, victim);
    set_unsent(crowd, guest, reply_bytes);
    guest->state = QUIET;
    guest->since = ++crowd->sequence;
    guest->party->running[guest->lane]--;
    crowd->running[guest->lane]--;
    call_next(crowd, guest->lane);
    pthread_cond_signal(&crowd->changed);
    pthread_mutex_unlock(&crowd->lock);
}

void tw_crowd_reply_sent(struct tw_crowd *crowd, struct tw_guest *guest)
{
    pthread_mutex_lock(&crowd->lock);
    set_unsent(crowd, guest, 0);
    pthread_cond_signal(&crowd->changed);
    pthread_mutex_unlock(&crowd->lock);
}

void tw_crowd_count(struct tw_crowd *crowd, uint64_t *connections, uint64_t *evicted)
{
    pthread_mutex_lock(&crowd->lock);
    *connections += crowd->guests.count;
    *evicted += crowd->evictions;
    pthread_mutex_unlock(&crowd->lock);
}
