/* proc.h: small files under /proc, read without allocating. */
#ifndef TW_COMMON_PROC_H
#define TW_COMMON_PROC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum tw_proc_field {
    TW_PROC_START_TICKS = 22,
    TW_PROC_RESIDENT_PAGES = 24,
};

/* Reads at most size - 1 bytes and ends them with NUL. Returns how many: 0 if it cannot. */
size_t tw_proc_read(const char *path, char *text, size_t size);

/* A field of a file such as /proc/self/stat, or 0. */
uint64_t tw_proc_stat_field(const char *path, enum tw_proc_field field);

/* The state's letter in such a file, such as 'R' or 'S'; 0 if it cannot be read. */
char tw_proc_state(const char *path);

/* The same for a process. */
char tw_proc_process_state(int pid);

/* Whether a signal or a debugger has stopped the process. */
bool tw_proc_is_stopped(int pid);

#endif
