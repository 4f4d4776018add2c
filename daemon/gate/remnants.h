/* remnants.h: all that a gate could object to in a job: for each launch and site, the handles that
 * were left, a hoard, or misuse. Ignored sites have none. */
#ifndef TW_GATE_REMNANTS_H
#define TW_GATE_REMNANTS_H

#include "base/list.h"
#include "base/phrase.h"
#include "gate/entry.h"

/* It borrows the document's rows. */
struct tw_remnant {
    struct tw_entry name;
    const json_object *row;    /* the site or the finding */
    const json_object *launch; /* NULL where the launches' rows do not account for it */
    size_t launch_index;       /* their number, for NULL */
    const char *ranks;
    int64_t total;    /* the handles or misuses of all ranks */
    int64_t most;     /* the handles of one rank */
    bool is_estimate; /* `most` is only an upper bound */
    bool is_growing, was_too_short;
    const struct tw_entry *entry; /* the baseline's for it, once that has been looked for */
    bool is_accepted;
};

/* Of an uncut document, in the order of their names, and then of their launches. */
struct tw_list tw_remnants_of(const json_object *job);
void tw_remnants_clear(struct tw_list *remnants);
int tw_remnants_by_launch(const void *left, const void *right); /* for tw_list_sort */

/* The most handles that one rank may have left at these remnants, which are of one launch. */
int64_t tw_remnants_most(const struct tw_list *remnants);
int64_t tw_remnants_total(const struct tw_list *remnants);

/* Gives the next run of neighbours that belong together, from *at on; false after the last. The run
 * points into `all`, and is not to be changed or cleared. */
typedef bool tw_together_f(const struct tw_remnant *a, const struct tw_remnant *b);
bool tw_remnants_next(const struct tw_list *all, size_t *at, tw_together_f *together,
                      struct tw_list *run);
tw_together_f tw_remnants_share_name, tw_remnants_share_launch;

/* "MPI_Type_vector in make_column (halo.c:9) <- main (main.c:4)" */
struct tw_phrase tw_remnant_place(const struct tw_remnant *remnant);

/* The same after "40 datatypes leaked on ranks 0-3 by " or "2 misuses on rank 1, ". */
struct tw_phrase tw_remnant_words(const struct tw_remnant *remnant);

#endif
