/* memory.h: the shim's memory, straight from the kernel. malloc would show in the program's leak
 * checks, and give a thread a 64 MiB arena that mlockall counts. The C library's mmap may be hooked
 * by the network's library, with locks of its own. Any thread; all of it keeps errno. */
#ifndef TW_HOST_MEMORY_H
#define TW_HOST_MEMORY_H

#include <stddef.h>

/* mmap and mremap, but NULL on failure. */
void *tw_mmap(void *address, size_t size, int protection, int flags, int fd);
void *tw_mremap(void *bytes, size_t old_size, size_t size, int flags, void *address);

/* Zeroed and private, or NULL. */
void *tw_map(size_t size);

/* Moves the pages if it must. `bytes` may be NULL. On failure the old mapping stays. */
void *tw_remap(void *bytes, size_t old_size, size_t size);

void tw_unmap(void *bytes, size_t size);

#endif
