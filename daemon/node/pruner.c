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
    pthread_mutex_unlock(&node->lock);
    tw_store_prune(account->store, keep_jobs, keep_days, NULL);
    pthread_mutex_lock(&node->lock);
    double now = tw_clock_now();
    account->next_pruning = now + fmin(REST * (now - began), LONGEST_REST_SECONDS);
}

double tw_pruner_step(struct tw_node *node)
{
    struct tw_account *first = NULL;
    for (size_t i = 0; i < node->accounts.count; i++) {
        struct tw_account *account = node->accounts.items[i];
        if (account->wants_pruning && (!first || account->next_pruning < first->next_pruning))
            first = account;
    }
    double next = first ? first->next_pruning : INFINITY;
    if (first && next <= tw_clock_now())
        prune(node, first);
    return next;
}

void tw_pruner_ask(struct tw_node *node, struct tw_account *account)
{
    account->wants_pruning = true;
    pthread_cond_signal(&node->pruner.work_waits);
}
