/* pool.h: the children, and when there should be another. One thread.
 *
 * A user has one child while it answers promptly, and gets more while those are stuck. */
#ifndef TW_SYMBOLS_POOL_H
#define TW_SYMBOLS_POOL_H

#include "base/list.h"
#include "symbols/reader.h"

enum {
    TW_POOL_SIZE = 64,
    TW_POOL_PER_OWNER = 8,
};

struct tw_pool {
    const char *program;
    double next_start; /* after a child that could not start */
    struct tw_list unreaped;
    struct tw_reader readers[TW_POOL_SIZE];
};

/* Returns an idle child of `owner`. If there is none, one may be started for a later call. */
struct tw_reader *tw_pool_idle_reader(struct tw_pool *pool, uid_t owner, double now);

/* Whether a child is busy with the file of `object`. */
bool tw_pool_is_reading(const struct tw_pool *pool, const struct tw_object *object);

/* Kills a child and frees its seat. */
void tw_pool_dismiss(struct tw_pool *pool, struct tw_reader *reader);

/* Reaps the dead and dismisses the long idle. Returns the seconds until that is due again. */
double tw_pool_tidy(struct tw_pool *pool, double now);

void tw_pool_clear(struct tw_pool *pool);

#endif
