#include "store/node_files.h"

#include <errno.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

#include "base/thread.h"
#include "document/document.h"
#include "merge/summary.h"

enum {
    MOST_HELPERS = 2 /* threads; more would only wait for their turns */
};

struct work {
    const struct tw_node_files *files;
    atomic_size_t begun;
    atomic_bool has_stopped, lacks_memory;
    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t moved;
    size_t ended;
    struct tw_merge *merge;
    struct tw_error *error;
    int failure;
};

/* Takes over `document`, and returns it if nothing else refers to any part of it. */
static json_object *add(struct work *work, json_object *document, const char *path, int failure,
                        struct tw_error *problem)
{
    if (document)
        failure = tw_merge_add(work->merge, json_object_get(document), path, problem) ? errno : 0;
    if (failure) {
        work->failure = failure;
        work->has_stopped = work->files->stops_at_failure;
        tw_fail(work->error, "%s", problem->text);
        tw_merge_add_failure(work->merge, problem->text);
    }
    if (work->merge->copies && document != work->merge->first)
        return document;
    json_object_put(document);
    return NULL;
}

static void *take_files(void *context)
{
    struct work *work = context;
    const struct tw_node_files *files = work->files;
    json_object *document = NULL;
    for (size_t index; !work->has_stopped && (index = work->begun++) < files->count;) {
        struct tw_error problem;
        document = files->read(files->paths[index], document, files->context, &problem);
        int failure = errno;
        /* Here threads share this work. The merge, under the lock, then finds it done. */
        if (document)
            tw_document_upgrade(document);
        pthread_mutex_lock(&work->lock);
        while (work->ended < index)
            pthread_cond_wait(&work->moved, &work->lock);
        if (!work->has_stopped)
            document = add(work, document, files->paths[index], failure, &problem);
        work->ended++;
        pthread_cond_broadcast(&work->moved);
        pthread_mutex_unlock(&work->lock);
    }
    json_object_put(document);
    if (tw_allocation_failed())
        work->lacks_memory = true;
    return NULL;
}

static int count_spare_cores(void)
{
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) - 1 : 0;
}

int tw_node_files_add(const struct tw_node_files *files, struct tw_merge *merge,
                      struct tw_error *error)
{
    struct work work = {files, .lock = PTHREAD_MUTEX_INITIALIZER, .moved = PTHREAD_COND_INITIALIZER,
                        .merge = merge, .error = error};
    merge->copies = files->count > TW_FEW_NODES;
    int wanted = merge->copies && files->may_use_threads ? count_spare_cores() : 0, started = 0;
    pthread_t helpers[MOST_HELPERS];
    while (started < MIN(wanted, MOST_HELPERS) &&
           tw_thread_create(&helpers[started], take_files, &work) == 0)
        started++;
    take_files(&work);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
    tw_allocated(work.lacks_memory ? NULL : &work);
    return work.failure;
}
