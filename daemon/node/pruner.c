#include "node/pruner.h"

#include <math.h>

#include "base/clock.h"

enum {
    /* Pruning lists the whole store, so it rests this many times as long as it worked. */
    REST = 100,
    LONGEST_REST_SECONDS = 10, /* or each pruning would find more to do than the last */
};

static void prune(struct tw_node *node, struct tw_account *account)
{
    size_t keep_jobs = (size_t)node->settings.keep_jobs;
    double keep_days = (double)node->settings.keep_days, began = tw_clock_now();
    account->wants_pruning = false;
    node->pruner.is_busy = true;
    pthread_mutex_unlock(&node->lock);
    tw_store_prune(account->store, keep_jobs, keep_days, NULL);
    pthread_mutex_lock(&node->lock);
    node->pruner.is_busy = false;
    pthread_cond_broadcast(&node->progress);
    double now = tw_clock_now();
    account->next_pruning = now + fmin(REST * (now - began), LONGEST_REST_SECONDS);
}

static void *keep_pruning(void *context)
{
    struct tw_node *node = context;
    pthread_mutex_lock(&node->lock);
    while (!node->pruner.is_dismissed) {
        struct tw_account *first = NULL;
        for (size_t i = 0; i < node->accounts.count; i++) {
            struct tw_account *account = node->accounts.items[i];
            if (account->wants_pruning && (!first || account->next_pruning < first->next_pruning))
                first = account;
        }
        if (!tw_node_wait(node, &node->pruner.work_waits, first ? first->next_pruning : INFINITY) &&
            first)
            prune(node, first);
    }
    pthread_mutex_unlock(&node->lock);
    return NULL;
}

int tw_pruner_start(struct tw_node *node, struct tw_error *error)
{
    return tw_worker_start(node, &node->pruner, keep_pruning, error);
}

void tw_pruner_ask(struct tw_node *node, struct tw_account *account)
{
    account->wants_pruning = true;
    pthread_cond_signal(&node->pruner.work_waits);
}
