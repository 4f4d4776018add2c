/* random.h: the same numbers from the same seed, on every machine. */
#ifndef TW_TESTS_SHIM_RANDOM_H
#define TW_TESTS_SHIM_RANDOM_H

#include <stdint.h>

static inline uint32_t random_below(uint64_t *state, uint32_t bound)
{
    *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)(*state >> 33) % bound;
}

#endif
