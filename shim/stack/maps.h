/* maps.h: which file the kernel has mapped at an address. */
#ifndef TW_STACK_MAPS_H
#define TW_STACK_MAPS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* /proc/self shows nothing once the main thread has left. */
#define TW_OWN_EXECUTABLE "/proc/thread-self/exe"

/* Leaves `path` and `inode` alone if there is no telling. */
bool tw_maps_find(uintptr_t address, char *path, size_t size, uint64_t *inode);

#endif
