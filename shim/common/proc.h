/* proc.h: small files under /proc, read without allocating. */
#ifndef TW_COMMON_PROC_H
#define TW_COMMON_PROC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* All zero if the file cannot be read. */
struct tw_proc_stat {
    char state; /* such as 'R' or 'S' */
    bool has_terminal;
    int parent;
    uint64_t threads, start_ticks, resident_pages;
};

/* Reads at most size - 1 bytes and ends them with NUL. Returns how many: 0 if it cannot. */
size_t tw_proc_read(const char *path, char *text, size_t size);

/* One reading of a file such as /proc/self/stat, or of a process's. */
struct tw_proc_stat tw_proc_stat_at(const char *path);
struct tw_proc_stat tw_proc_stat_of(int pid);

/* Whether a signal or a debugger has stopped the process. */
bool tw_proc_is_stopped(int pid);

#endif
