/* allowance.h: what all of one user's jobs together may make the daemon hold, so that on a shared
 * daemon nobody can use up what the others need. Memory is reckoned, not measured. */
#ifndef TW_MODEL_ALLOWANCE_H
#define TW_MODEL_ALLOWANCE_H

#include <stdint.h>

/* Bytes, with the share of a stored document while that is being built. */
enum {
    TW_COST_JOB = 128 * 1024,
    TW_COST_RANK = 4 * 1024,
    TW_COST_SITE = 8 * 1024,
    TW_COST_FRAME = 256,           /* and its text, TW_TEXT_COPIES times */
    TW_COST_NAMELESS_FRAME = 1536, /* each address is then a function of its own in the profile */
    TW_COST_SHARE = 256,           /* a rank's part in a site, a finding or a region */
    TW_COST_ENTRY = 2048,          /* a finding, a region or a module */
    TW_TEXT_COPIES = 3,
};

struct tw_allowance {
    /* Past `most_bytes`, new stacks go to overflow sites. Past twice that, nothing new is taken. */
    int64_t bytes, most_bytes;
    int64_t descriptors, most_descriptors;
};

#endif
