#include "node/memory.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

#include "node/rank_connection.h"

enum {
    /* The kernel may take long to add up a cgroup's figures, so reading rests this many times as
     * long as it kept a core busy. */
    REST = 200,
    LONGEST_REST_SECONDS = 5,
};

static double own_cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* NULL unless it runs and has a pid in our namespace. */
static struct tw_rank *rank_of(const struct tw_node *node, size_t index)
{
    const struct tw_rank_connection *connection = node->connections.items[index];
    struct tw_rank *rank = connection->feed.rank;
    return rank && rank->state == TW_RUNNING && connection->pid > 0 ? rank : NULL;
}

/* Only the loop's thread changes the connections and their ranks' states, so they are the same
 * once the lock is back. */
static void read_round(struct tw_node_memory *memory, struct tw_node *node, size_t count,
                       double now)
{
    struct tw_memory_query *queries = calloc(count, sizeof *queries), *next = queries;
    if (!queries)
        return;
    for (size_t i = 0; i < node->connections.count; i++) {
        const struct tw_rank *rank = rank_of(node, i);
        if (rank)
            *next++ = (struct tw_memory_query){(pid_t)rank->pid, .start_ticks = rank->start_ticks};
    }
    pthread_mutex_unlock(&node->lock);
    double began = own_cpu_seconds();
    tw_memory_read(memory->reader, queries, count);
    memory->next_round = now + fmin(REST * (own_cpu_seconds() - began), LONGEST_REST_SECONDS);
    pthread_mutex_lock(&node->lock);
    next = queries;
    for (size_t i = 0; i < node->connections.count; i++) {
        struct tw_rank *rank = rank_of(node, i);
        if (rank)
            rank->memory = next++->memory;
    }
    free(queries);
}

void tw_node_memory_update(struct tw_node_memory *memory, struct tw_node *node, double now)
{
    size_t count = 0;
    for (size_t i = 0; i < node->connections.count; i++)
        count += rank_of(node, i) != NULL;
    if (count == 0)
        tw_node_memory_clear(memory);
    else if (now >= memory->next_round &&
             (memory->reader || (memory->reader = tw_memory_reader_create("/proc"))))
        read_round(memory, node, count, now);
}

void tw_node_memory_clear(struct tw_node_memory *memory)
{
    tw_memory_reader_destroy(memory->reader);
    *memory = (struct tw_node_memory){0};
}
