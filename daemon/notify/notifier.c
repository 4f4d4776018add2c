#include "notify/notifier.h"

#include <curl/curl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/thread.h"
#include "notify/delivery.h"

#define NO_TIME "there was no time left"

enum {
    MOST_WAITING = 256, /* for each receiver */
    ATTEMPTS = 4,       /* 1, 2 and 4 s apart; those that end in a pause do not count */
    LONGEST_PAUSE_SECONDS = 300,
    ALL_PAUSES_SECONDS = 900, /* for one alert */
};
static const double POLL_SECONDS = 0.01, PARTING_SECONDS = 0.9;

struct letter {
    char *receiver;
    json_object *alert;
};

struct channel {
    struct tw_notifier *notifier;
    const char *name;
    tw_deliver_f *deliver;
    char *receiver;         /* NULL if there is none */
    struct tw_list letters; /* the first is being delivered */
    struct tw_delivery_counts counts;
    double pause_end; /* of the last one that its receiver asked for */
    bool is_dropping;
    bool working; /* a thread runs for as long as there are letters */
};

enum {
    WEBHOOK,
    EXEC,
    CHANNEL_COUNT
};

struct tw_notifier {
    pthread_mutex_t lock;
    struct channel channels[CHANNEL_COUNT];
    atomic_bool abandon;
    unsigned users; /* the owner and the threads; the last one frees it */
};

struct tw_notifier *tw_notifier_create(const char *webhook, const char *exec)
{
    struct tw_notifier *notifier = malloc(sizeof *notifier);
    if (!notifier)
        return NULL;
    *notifier = (struct tw_notifier){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .channels = {{.notifier = notifier, .name = "webhook", .deliver = tw_deliver_to_webhook},
                     {.notifier = notifier, .name = "command", .deliver = tw_deliver_to_command}},
        .users = 1};
    tw_notifier_set_receivers(notifier, webhook, exec);
    return notifier;
}

static void destroy_letter(void *item)
{
    struct letter *letter = item;
    free(letter->receiver);
    json_object_put(letter->alert);
    free(letter);
}

static void unlock_and_leave(struct tw_notifier *notifier)
{
    bool last = --notifier->users == 0;
    pthread_mutex_unlock(&notifier->lock);
    if (!last)
        return;
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        tw_list_clear(&notifier->channels[i].letters, destroy_letter);
        free(notifier->channels[i].receiver);
    }
    pthread_mutex_destroy(&notifier->lock);
    free(notifier);
}

static void log_loss(const struct channel *channel, const struct letter *letter, const char *why)
{
    tw_log("the %s failed for the %s alert '%s' of job %s: %s", channel->name,
           tw_json_text(letter->alert, "state"), tw_json_text(letter->alert, "rule"),
           tw_json_text(letter->alert, "job_id"), why);
}

void tw_notifier_abandon(struct tw_notifier *notifier)
{
    notifier->abandon = true;
    tw_notifier_flush(notifier, PARTING_SECONDS);
    pthread_mutex_lock(&notifier->lock);
    /* A thread that is stuck, as in looking up a host, has not told of its own. */
    for (struct channel *channel = notifier->channels; channel < notifier->channels + CHANNEL_COUNT;
         channel++)
        for (size_t i = 0; i < channel->letters.count; i++)
            log_loss(channel, channel->letters.items[i], NO_TIME);
    pthread_mutex_unlock(&notifier->lock);
}

void tw_notifier_destroy(struct tw_notifier *notifier)
{
    if (!notifier)
        return;
    tw_notifier_abandon(notifier);
    pthread_mutex_lock(&notifier->lock);
    unlock_and_leave(notifier);
}

static void start_libcurl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

void tw_notifier_set_receivers(struct tw_notifier *notifier, const char *webhook, const char *exec)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *receivers[CHANNEL_COUNT] = {[WEBHOOK] = webhook, [EXEC] = exec};
    if (webhook)
        pthread_once(&once, start_libcurl);
    pthread_mutex_lock(&notifier->lock);
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        free(notifier->channels[i].receiver);
        notifier->channels[i].receiver = receivers[i] ? strdup(receivers[i]) : NULL;
    }
    pthread_mutex_unlock(&notifier->lock);
}

static bool is_replaced(const struct channel *channel, const struct letter *letter)
{
    pthread_mutex_lock(&channel->notifier->lock);
    bool replaced = !channel->receiver || strcmp(channel->receiver, letter->receiver) != 0;
    pthread_mutex_unlock(&channel->notifier->lock);
    return replaced;
}

/* Returns NULL, or why the letter is not to be tried again. A receiver that a reload has replaced
 * must not hold up the new one's alerts. */
static const char *wait_to_retry(const struct channel *channel, const struct letter *letter,
                                 double seconds)
{
    for (double due = tw_clock_now() + seconds;; tw_clock_sleep(5 * POLL_SECONDS)) {
        if (channel->notifier->abandon)
            return NO_TIME;
        if (is_replaced(channel, letter))
            return "it has been replaced";
        if (tw_clock_now() >= due)
            return NULL;
    }
}

static bool send_letter(struct channel *channel, const struct letter *letter,
                        struct tw_delivery_failure *failure)
{
    const char *end = NULL;
    double paused = 0;
    for (int failures = 0; !end;) {
        enum tw_delivery result =
            channel->deliver(letter->receiver, letter->alert, &channel->notifier->abandon, failure);
        if (result == TW_DELIVERED)
            return true;
        if (result == TW_DELIVERY_FAILED || (result == TW_DELIVERY_RETRY && ++failures == ATTEMPTS))
            return false;
        if (result == TW_DELIVERY_RETRY) {
            end = wait_to_retry(channel, letter, 1 << (failures - 1));
            continue;
        }
        double pause = fmin(fmax(failure->pause, 1), LONGEST_PAUSE_SECONDS);
        if (paused == 0)
            tw_log("alerts for the %s wait %.0f s: %s", channel->name, pause, failure->error.text);
        paused += pause;
        pthread_mutex_lock(&channel->notifier->lock);
        channel->pause_end = tw_clock_now() + pause;
        pthread_mutex_unlock(&channel->notifier->lock);
        /* The last pause is kept too, for the sake of the next letter. */
        end = wait_to_retry(channel, letter, pause);
        if (!end && paused >= ALL_PAUSES_SECONDS)
            end = "it has asked for too many pauses";
    }
    tw_fail(&failure->error, "%s, and %s", failure->error.text, end);
    return false;
}

static void *work(void *context)
{
    struct channel *channel = context;
    struct tw_notifier *notifier = channel->notifier;
    pthread_mutex_lock(&notifier->lock);
    while (channel->letters.count > 0) {
        struct letter *letter = channel->letters.items[0];
        pthread_mutex_unlock(&notifier->lock);
        struct tw_delivery_failure failure = {.error = {NO_TIME}};
        bool sent = !notifier->abandon && send_letter(channel, letter, &failure);
        if (!sent)
            log_loss(channel, letter, failure.error.text);
        pthread_mutex_lock(&notifier->lock);
        ++*(sent ? &channel->counts.sent : &channel->counts.failed);
        tw_list_remove(&channel->letters, letter);
        destroy_letter(letter);
    }
    channel->working = channel->is_dropping = false;
    unlock_and_leave(notifier);
    return NULL;
}

static bool start_worker(struct channel *channel)
{
    channel->working = tw_thread_create(NULL, work, channel) == 0;
    channel->notifier->users += channel->working;
    return channel->working;
}

static bool enqueue(struct channel *channel, const struct tw_alert *alert)
{
    struct letter *letter = channel->letters.count < MOST_WAITING ? malloc(sizeof *letter) : NULL;
    if (!letter)
        return false;
    *letter = (struct letter){strdup(channel->receiver), tw_alert_to_json(alert)};
    if (letter->receiver && letter->alert && (channel->working || start_worker(channel)) &&
        tw_list_append(&channel->letters, letter) == 0)
        return true;
    destroy_letter(letter);
    return false;
}

void tw_notifier_post(struct tw_notifier *notifier, const struct tw_alert *alert)
{
    pthread_mutex_lock(&notifier->lock);
    for (int i = 0; i < CHANNEL_COUNT; i++) {
        struct channel *channel = &notifier->channels[i];
        if (!channel->receiver || enqueue(channel, alert))
            continue;
        if (!channel->is_dropping)
            tw_log("alerts for the %s are being dropped: %zu are waiting for it", channel->name,
                   channel->letters.count);
        channel->is_dropping = true;
        channel->counts.dropped++;
    }
    pthread_mutex_unlock(&notifier->lock);
}

bool tw_notifier_flush(struct tw_notifier *notifier, double seconds)
{
    for (double deadline = tw_clock_now() + seconds;; tw_clock_sleep(POLL_SECONDS)) {
        pthread_mutex_lock(&notifier->lock);
        bool idle = notifier->users == 1;
        pthread_mutex_unlock(&notifier->lock);
        if (idle || tw_clock_now() >= deadline)
            return idle;
    }
}

double tw_notifier_pause_end(struct tw_notifier *notifier)
{
    pthread_mutex_lock(&notifier->lock);
    double end = notifier->channels[WEBHOOK].pause_end;
    pthread_mutex_unlock(&notifier->lock);
    return end;
}

struct tw_notifier_counts tw_notifier_counts(struct tw_notifier *notifier)
{
    pthread_mutex_lock(&notifier->lock);
    struct tw_notifier_counts counts = {notifier->channels[WEBHOOK].counts,
                                        notifier->channels[EXEC].counts};
    pthread_mutex_unlock(&notifier->lock);
    return counts;
}
