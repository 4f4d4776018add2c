/* memory_reader.h: the memory limit that each of some processes is nearest to, among its cgroup,
 * that cgroup's ancestors and the node. One thread at a time. */
#ifndef TW_NODE_MEMORY_READER_H
#define TW_NODE_MEMORY_READER_H

#include <sys/types.h>

#include "model/resource.h"

enum {
    /* A process seldom moves, and a cgroup seldom gains a limit: each is seen within so many
     * rounds. */
    TW_MEMORY_RECHECK_ROUNDS = 30
};

struct tw_memory_query {
    pid_t pid;
    uint64_t start_ticks;    /* tells it from a later process with that pid; 0 if unknown */
    struct tw_memory memory; /* the answer; all zero if a limit may be there that cannot be read */
};

struct tw_memory_reader;

/* `proc` is where procfs is mounted, and must outlive the reader. NULL without memory. */
struct tw_memory_reader *tw_memory_reader_create(const char *proc);
void tw_memory_reader_destroy(struct tw_memory_reader *reader); /* takes NULL */

/* One round, which reads each file at most once and forgets the processes that are left out. */
void tw_memory_read(struct tw_memory_reader *reader, struct tw_memory_query *queries, size_t count);

#endif
