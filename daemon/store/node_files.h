/* node_files.h: adds nodes' files to a merge, in their order. Where they are many, each is read
 * into the objects of an earlier one, and the next ones may be read on other threads meanwhile. */
#ifndef TW_STORE_NODE_FILES_H
#define TW_STORE_NODE_FILES_H

#include "merge/merge.h"

struct tw_node_files {
    char *const *paths;
    size_t count;
    /* As tw_report_read_into, on any thread. NULL with an errno of 0 leaves the file out. */
    json_object *(*read)(const char *path, json_object *spare, const void *context,
                         struct tw_error *error);
    const void *context;
    bool may_use_threads;
    bool stops_at_failure; /* else a failure only makes the job incomplete */
};

/* Returns the errno of the last file that could not be added, and sets `error`; else 0. */
int tw_node_files_add(const struct tw_node_files *files, struct tw_merge *merge,
                      struct tw_error *error);

#endif
