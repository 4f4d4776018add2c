/* hash.h: 64-bit FNV-1a. Job and site ids are made from it, so it never changes. */
#ifndef TW_COMMON_HASH_H
#define TW_COMMON_HASH_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

#define TW_HASH_START UINT64_C(0xcbf29ce484222325)
#define TW_SCRAMBLE UINT64_C(0x9e3779b97f4a7c15) /* mixes a factor into the high bits */

enum {
    TW_ID_SIZE = 13 /* 12 hex digits and the terminator */
};

static inline uint64_t tw_hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* Takes the terminator too, so that "ab", "c" differs from "a", "bc". NULL counts as "". */
static inline uint64_t tw_hash_string(uint64_t hash, const char *text)
{
    return text ? tw_hash_bytes(hash, text, strlen(text) + 1) : tw_hash_bytes(hash, "", 1);
}

static inline uint64_t tw_hash_number(uint64_t hash, uint64_t number)
{
    return tw_hash_bytes(hash, &number, sizeof number);
}

static inline void tw_hash_to_id(uint64_t hash, char id[TW_ID_SIZE])
{
    /* FNV leaves its last bytes poorly mixed, and users tell ids apart by their first digits. */
    hash = (hash ^ (hash >> 32)) * TW_SCRAMBLE;
    snprintf(id, TW_ID_SIZE, "%012llx", (unsigned long long)(hash >> 16));
}

#endif
