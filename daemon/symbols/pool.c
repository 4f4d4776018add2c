#include "symbols/pool.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/wait.h>

#include "base/clock.h"

#define STUCK_SECONDS 0.25 /* without an answer, before others stop queuing behind a child */
#define IDLE_SECONDS 120.0 /* before a child goes, and with it its memory and open files */
#define RESTART_SECONDS 1.0
#define REAP_SECONDS 1.0

static struct tw_reader *free_seat(struct tw_pool *pool)
{
    struct tw_reader *idlest = NULL;
    for (struct tw_reader *reader = pool->readers; reader < pool->readers + TW_POOL_SIZE;
         reader++) {
        if (reader->state == TW_READER_ABSENT)
            return reader;
        if (reader->state == TW_READER_IDLE && (!idlest || reader->since < idlest->since))
            idlest = reader;
    }
    if (idlest)
        tw_pool_dismiss(pool, idlest);
    return idlest;
}

struct tw_reader *tw_pool_idle_reader(struct tw_pool *pool, uid_t owner, double now)
{
    size_t count = 0;
    bool all_stuck = true;
    for (struct tw_reader *reader = pool->readers; reader < pool->readers + TW_POOL_SIZE;
         reader++) {
        if (reader->state == TW_READER_ABSENT || reader->owner != owner)
            continue;
        if (reader->state == TW_READER_IDLE)
            return reader;
        count++;
        all_stuck &= now - reader->since >= STUCK_SECONDS;
    }
    if (!all_stuck || count == TW_POOL_PER_OWNER || now < pool->next_start)
        return NULL;
    struct tw_reader *seat = free_seat(pool);
    if (seat && tw_reader_start(seat, pool->program, owner) != 0) {
        if (pool->next_start == 0)
            tw_log("cannot start a process to read symbols: %s; stacks may show only offsets",
                   strerror(errno));
        pool->next_start = now + RESTART_SECONDS;
    }
    return NULL;
}

bool tw_pool_is_reading(const struct tw_pool *pool, const struct tw_object *object)
{
    for (size_t i = 0; i < TW_POOL_SIZE; i++)
        if (pool->readers[i].state == TW_READER_BUSY &&
            tw_object_same_file(pool->readers[i].object, object))
            return true;
    return false;
}

void tw_pool_dismiss(struct tw_pool *pool, struct tw_reader *reader)
{
    if (reader->state == TW_READER_STARTING)
        pool->next_start = tw_clock_now() + RESTART_SECONDS;
    /* A hung mount can keep it from dying, so nobody waits for that. */
    tw_list_append(&pool->unreaped, (void *)(intptr_t)reader->pid);
    tw_reader_kill(reader);
}

static void reap(struct tw_pool *pool)
{
    struct tw_list *pids = &pool->unreaped;
    for (size_t i = pids->count; i-- > 0;)
        if (waitpid((pid_t)(intptr_t)pids->items[i], NULL, WNOHANG) != 0)
            pids->items[i] = pids->items[--pids->count];
}

double tw_pool_tidy(struct tw_pool *pool, double now)
{
    double due = INFINITY;
    for (struct tw_reader *reader = pool->readers; reader < pool->readers + TW_POOL_SIZE;
         reader++) {
        if (reader->state != TW_READER_IDLE)
            continue;
        if (now >= reader->since + IDLE_SECONDS)
            tw_pool_dismiss(pool, reader);
        else
            due = fmin(due, reader->since + IDLE_SECONDS - now);
    }
    reap(pool);
    return pool->unreaped.count ? fmin(due, REAP_SECONDS) : due;
}

void tw_pool_clear(struct tw_pool *pool)
{
    for (size_t i = 0; i < TW_POOL_SIZE; i++)
        if (pool->readers[i].state != TW_READER_ABSENT)
            tw_pool_dismiss(pool, &pool->readers[i]);
    reap(pool);
    tw_list_clear(&pool->unreaped, NULL);
}
