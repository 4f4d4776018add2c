/* entry.h: one line of a baseline. It names a site by what survives an edit and a rebuild: the MPI
 * call and the user's functions, with no lines, offsets or paths. */
#ifndef TW_GATE_ENTRY_H
#define TW_GATE_ENTRY_H

#include <stdio.h>

#include "base/json.h"
#include "shim/common/kinds.h"

#define TW_ENTRY_ARROW " <- "
#define TW_ENTRY_WILDCARD "..."
#define TW_ENTRY_ANY_COUNT INT64_MAX

enum {
    TW_ENTRY_FRAMES_MAX = 64,
    TW_ENTRY_ANY_CALL = -1,
};

enum tw_entry_type {
    TW_ENTRY_LEFT, /* handles that were never freed */
    TW_ENTRY_HOARD,
    TW_ENTRY_MISUSE,
};

struct tw_entry {
    enum tw_kind kind;
    enum tw_entry_type type;
    int call;
    char *stack; /* malloc'd; names without blanks, innermost first, with arrows between them */
    /* One rank may leave `count`, or `per_peer` times its launch's ranks if that is more. */
    int64_t count, per_peer;
    int line; /* in its file, or 0 */
};

/* The entry for a document's site or finding, with no type or count yet. Its stack is NULL without
 * memory. */
struct tw_entry tw_entry_of_row(enum tw_kind kind, const json_object *row);

/* The call that entries give for this routine of this kind, in any letter case; else -1. */
int tw_entry_call(enum tw_kind kind, const char *name);

/* The order of a file. Entries that differ only in their counts and lines are equal. */
int tw_entry_compare(const struct tw_entry *a, const struct tw_entry *b);

bool tw_entry_has_wildcard(const struct tw_entry *entry);
bool tw_entry_matches(const struct tw_entry *pattern, const struct tw_entry *site);
size_t tw_entry_named_parts(const struct tw_entry *entry); /* those that are no wildcard */

/* Whether one is the other with some frames left out, as a compiler may do. */
bool tw_entry_resembles(const struct tw_entry *a, const struct tw_entry *b);

int64_t tw_entry_allowance(const struct tw_entry *entry, int64_t ranks);

/* As a line of a file, without its newline. */
void tw_entry_write(FILE *out, const struct tw_entry *entry);

#endif
