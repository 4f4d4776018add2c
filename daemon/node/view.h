/* view.h: the jobs as one caller may see them, from memory and the state directory together.
 * Call these without the node's lock, except where it says otherwise: they read files. */
#ifndef TW_NODE_VIEW_H
#define TW_NODE_VIEW_H

#include "node/watch.h"

struct tw_view {
    struct tw_node *node;
    struct tw_account *account;
    char id[TW_JOB_ID_MAX + 1];
};

/* Under the lock. */
bool tw_view_shows(const struct tw_http_caller *caller, const struct tw_watch *watch);

/* `job` is an id, a scheduler's id, a prefix of an id, or "latest". Fails with ENOENT if no job
 * matches, and with EINVAL if several do. */
int tw_view_find(struct tw_node *node, const struct tw_http_caller *caller, const char *job,
                 struct tw_view *view, struct tw_error *error);

/* Takes the lock and returns the job's watch; or returns NULL, without the lock. */
struct tw_watch *tw_view_lock(const struct tw_view *view);

/* Whether other daemons have stored a part of it. */
bool tw_view_spans_nodes(const struct tw_view *view);

/* The job, merged over its nodes. `extent` is how much of this node's part to take from memory. */
json_object *tw_view_load(const struct tw_view *view, enum tw_detail detail, enum tw_extent extent,
                          struct tw_error *error);

/* A new array of the `count` newest jobs or fewer, without their lists. Appends the ids of damaged
 * ones to `unreadable`. */
json_object *tw_view_newest(struct tw_node *node, const struct tw_http_caller *caller, size_t count,
                            size_t *total, json_object *unreadable);

#endif
