/* python_cache.h: the sites of the Python stacks that were seen lately. All threads share it, and
 * it takes no lock. Keeps errno. */
#ifndef TW_STACK_PYTHON_CACHE_H
#define TW_STACK_PYTHON_CACHE_H

#include <stdint.h>

/* A key is a well-mixed hash. NULL if it was never added, or has had to make room. */
void *tw_python_cache_find(uint64_t key);

void tw_python_cache_add(uint64_t key, void *value);

#endif
