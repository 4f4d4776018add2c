/* baseline.h: reads the file that says what a job may leave. docs/baselines.md has the format. */
#ifndef TW_GATE_BASELINE_H
#define TW_GATE_BASELINE_H

#include "base/list.h"
#include "gate/entry.h"

#define TW_BASELINE_MARK "typewatch-baseline"

enum {
    TW_BASELINE_FORMAT = 1,
    TW_BASELINE_MAX_BYTES = 16 << 20,
};

struct tw_baseline {
    char *path;
    struct tw_list entries;   /* struct tw_entry, in tw_entry_compare's order; no two are equal */
    struct tw_list wildcards; /* those of them that have one */
};

/* `text` has a terminator after its `size` bytes. Errors start "PATH:LINE: ". */
struct tw_baseline *tw_baseline_parse(const char *path, const char *text, size_t size,
                                      struct tw_error *error);
struct tw_baseline *tw_baseline_read(const char *path, struct tw_error *error);
void tw_baseline_destroy(struct tw_baseline *baseline); /* takes NULL */

/* The entry that covers a site: its own, else the matching one with the most names; or NULL. */
const struct tw_entry *tw_baseline_find(const struct tw_baseline *baseline,
                                        const struct tw_entry *site);

#endif
