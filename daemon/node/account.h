/* account.h: one user of the daemon. A private daemon has one. A shared daemon keeps each user's
 * jobs in a store of their own, under users/UID, so that ids and limits never meet. */
#ifndef TW_NODE_ACCOUNT_H
#define TW_NODE_ACCOUNT_H

#include "base/process.h"
#include "model/allowance.h"
#include "node/node.h"
#include "store/store.h"

enum {
    TW_ACCOUNT_MAX_CONNECTIONS = 8192, /* fewer where `ulimit -Hn` is low */
    TW_ACCOUNT_MAX_MIB = 1024,         /* half on a shared daemon; see struct tw_allowance */
    TW_ACCOUNT_MAX_JOBS = 256,         /* running at once */
};

struct tw_account {
    uid_t uid;
    char name[TW_USER_NAME_SIZE]; /* the uid in digits, until it is `named` */
    bool named;
    struct tw_store *store;
    struct tw_allowance allowance; /* its descriptors are those of modules */
    size_t connection_count, most_connections;
    size_t ended_jobs; /* scratch for tw_tracked_forget_ended */
    bool wants_pruning;
    double next_pruning; /* not before */
};

/* Makes the accounts that the state directory has jobs for. -1 without memory. */
int tw_accounts_open(struct tw_node *node);

/* Under the lock. NULL if the daemon does not take jobs from this user. */
struct tw_account *tw_account_obtain(struct tw_node *node, uid_t uid);

void tw_account_destroy(void *item);

#endif
