/* places.h: gives each of a job's tallies its site. Ranks report the same stacks, so each distinct
 * one goes to the symbol reader once. */
#ifndef TW_INGEST_PLACES_H
#define TW_INGEST_PLACES_H

#include "model/job.h"
#include "symbols/symbols.h"

struct tw_raw_site {
    const struct tw_raw_frame *frames;
    size_t depth;
    const char *example;
    bool truncated;
};

struct tw_places;
struct tw_places *tw_places_create(struct tw_job *job, struct tw_symbols *symbols);
void tw_places_destroy(struct tw_places *places);

/* The object behind a module record, kept as long as `places`. Takes over `fd`, which may be -1. */
struct tw_object *tw_places_object(struct tw_places *places, const struct tw_wire_module *module,
                                   const char *path, int fd);

/* Places the tally now, or once tw_places_collect has its symbols. */
void tw_places_seek(struct tw_places *places, struct tw_tally *tally,
                    const struct tw_raw_site *site);

/* Whether any tally still waits. */
bool tw_places_busy(const struct tw_places *places);

/* Takes the symbol reader's answers, for all jobs. */
void tw_places_collect(struct tw_symbols *symbols);

#endif
