/* delivery.h: one attempt to hand an alert to a receiver. Each blocks, for a bounded time, on a
 * thread that has every signal blocked. */
#ifndef TW_NOTIFY_DELIVERY_H
#define TW_NOTIFY_DELIVERY_H

#include <stdatomic.h>

#include "base/json.h"

enum tw_delivery {
    TW_DELIVERED,
    TW_DELIVERY_RETRY,  /* it failed, and may yet work */
    TW_DELIVERY_PAUSE,  /* the receiver has said when to come back */
    TW_DELIVERY_FAILED, /* another attempt would not help, or might do harm */
};

struct tw_delivery_failure {
    struct tw_error error;
    double pause; /* the seconds that were asked for, however absurd */
};

/* Gives up soon after `*abandon` is set. */
typedef enum tw_delivery tw_deliver_f(const char *receiver, json_object *alert,
                                      const atomic_bool *abandon,
                                      struct tw_delivery_failure *failure);

/* The error never quotes the URL, which may hold a secret. */
tw_deliver_f tw_deliver_to_webhook;
tw_deliver_f tw_deliver_to_command;

#endif
