#include "node/account.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "base/file.h"

void tw_account_destroy(void *item)
{
    struct tw_account *account = item;
    tw_store_destroy(account->store);
    free(account);
}

/* HTTP may take a quarter of all descriptors, and the daemon's own files need a few. Of the rest, a
 * user of a shared daemon gets half. A rank takes two, and a fifth are for modules. */
static void set_limits(struct tw_account *account, bool shared)
{
    const rlim_t plenty = 1 << 20;
    struct rlimit files = {plenty, plenty};
    getrlimit(RLIMIT_NOFILE, &files);
    rlim_t share = (files.rlim_cur < plenty ? files.rlim_cur : plenty) * 2 / (shared ? 6 : 3);
    rlim_t connections = share * 2 / 5;
    account->most_connections =
        connections < TW_ACCOUNT_MAX_CONNECTIONS ? connections : TW_ACCOUNT_MAX_CONNECTIONS;
    account->allowance =
        (struct tw_allowance){.most_bytes = ((int64_t)TW_ACCOUNT_MAX_MIB << 20) / (shared ? 2 : 1),
                              .most_descriptors = (int64_t)share / 5};
}

struct tw_account *tw_account_obtain(struct tw_node *node, uid_t uid)
{
    for (size_t i = 0; i < node->accounts.count; i++)
        if (((struct tw_account *)node->accounts.items[i])->uid == uid)
            return node->accounts.items[i];
    struct tw_account *account =
        node->shared || uid == geteuid() ? calloc(1, sizeof *account) : NULL;
    if (!account)
        return NULL;
    account->uid = uid;
    set_limits(account, node->shared);
    snprintf(account->name, sizeof account->name, "%u", uid);
    account->store = tw_store_create(
        node->shared ? tw_path("%s/users/%u", node->state_dir, uid).text : node->state_dir,
        node->checkpoint_seconds);
    if (account->store && tw_list_append(&node->accounts, account) == 0)
        return account;
    tw_account_destroy(account);
    return NULL;
}

int tw_accounts_open(struct tw_node *node)
{
    if (!node->shared) {
        struct tw_account *own = tw_account_obtain(node, geteuid());
        if (!own)
            return -1;
        tw_user_name(own->uid, own->name);
        own->named = true;
        return 0;
    }
    struct tw_list entries;
    tw_file_list(tw_path("%s/users", node->state_dir).text, &entries);
    int result = 0;
    for (size_t i = 0; result == 0 && i < entries.count; i++) {
        const struct dirent *entry = entries.items[i];
        char *rest;
        uid_t uid = (uid_t)strtoul(entry->d_name, &rest, 10);
        if (rest != entry->d_name && !*rest && !tw_account_obtain(node, uid))
            result = -1;
    }
    tw_list_clear(&entries, free);
    return result;
}
