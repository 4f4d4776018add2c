/* resource.h: what a job can run out of, and how its use rises. A resource's number is that of the
 * kind whose limit it is, or TW_RESOURCE_MEMORY. */
#ifndef TW_MODEL_RESOURCE_H
#define TW_MODEL_RESOURCE_H

#include "base/text.h"
#include "shim/common/kinds.h"

enum {
    TW_RESOURCE_MEMORY = TW_KIND_COUNT,
    TW_RESOURCE_COUNT
};

enum tw_level {
    TW_LEVEL_OK,
    TW_LEVEL_WARNING,  /* a leak */
    TW_LEVEL_CRITICAL, /* the job will die of it, or has */
};

/* The memory limit that a rank is nearest to: of a cgroup that it is in, or else of the node. */
struct tw_memory {
    int64_t limit; /* 0 if unknown */
    int64_t used;  /* by all that share the limit, without what the kernel can take back */
    uint64_t pool; /* the same for ranks that share the limit */
    bool is_cgroup;
};

/* All zero unless use is rising. */
struct tw_rise {
    double per_minute;
    double amount, seconds;         /* since it began */
    double step_seconds, last_step; /* for a rise in regular steps: their period, and a time */
    double unsettled;               /* what is in use beyond the level of that last step */
};

/* One resource, and the rank or node that is nearest to its limit. */
struct tw_limit {
    int resource;
    bool is_used;  /* by the job; if not, the rest is zero */
    int64_t limit; /* 0 if unknown */
    int64_t used;
    int32_t rank; /* -1 for the node, or if unknown */
    bool is_reached;
    struct tw_rise rise;
    double seconds_left;      /* INFINITY without a forecast */
    bool is_after_time_limit; /* the scheduler will end the job first */
    bool is_explained;        /* leaking handles are a good part of the rise */
    enum tw_level level;
};

extern const char *const tw_level_names[];

const char *tw_resource_name(int resource);
int tw_resource_named(const char *name); /* -1 for any other name, and for NULL */

/* "2,046", or for memory "4.0 GiB" */
struct tw_formatted tw_resource_amount(int resource, int64_t amount);

/* Whether a handle of this kind uses the resource. */
bool tw_kind_uses(enum tw_kind kind, int resource);

#endif
