/* notifier.h: delivers alerts to a webhook and a command, in order, each on a thread of its own
 * that starts with the first alert. Any thread may call; only flush, abandon and destroy wait. */
#ifndef TW_NOTIFY_NOTIFIER_H
#define TW_NOTIFY_NOTIFIER_H

#include "document/alert.h"

struct tw_notifier;

struct tw_delivery_counts {
    int64_t sent;
    int64_t failed;  /* given up after the last attempt */
    int64_t dropped; /* never tried, because too many were waiting */
};

struct tw_notifier_counts {
    struct tw_delivery_counts webhook, exec;
};

/* Either may be NULL. NULL without memory. The command's process is waited for by its pid, so the
 * caller must not reap it with wait() or waitpid(-1), nor ignore SIGCHLD. */
struct tw_notifier *tw_notifier_create(const char *webhook, const char *exec);

/* Gives up what is undelivered, within a second, and logs each such alert. */
void tw_notifier_abandon(struct tw_notifier *notifier);

/* Abandons first. Takes NULL. */
void tw_notifier_destroy(struct tw_notifier *notifier);

/* After a reload. Alerts that already wait still go to the old receivers, but are not retried. */
void tw_notifier_set_receivers(struct tw_notifier *notifier, const char *webhook, const char *exec);

/* Copies the alert and returns at once. */
void tw_notifier_post(struct tw_notifier *notifier, const struct tw_alert *alert);

/* Waits at most `seconds` until nothing is left to deliver, and returns whether that is so. */
bool tw_notifier_flush(struct tw_notifier *notifier, double seconds);

/* When the last pause that the webhook has asked for ends, by tw_clock_now; or 0. */
double tw_notifier_pause_end(struct tw_notifier *notifier);

struct tw_notifier_counts tw_notifier_counts(struct tw_notifier *notifier);

#endif
