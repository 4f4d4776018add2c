/* ledger.h: who holds each handle of one kind. A handle may have several references, the program's
 * (each with the site that obtained it) and the MPI library's own. The caller does the locking. */
#ifndef TW_CORE_LEDGER_H
#define TW_CORE_LEDGER_H

#include <stdbool.h>
#include <stdint.h>

struct tw_site;

/* Zeroed, it is empty. */
struct tw_ledger {
    struct tw_ledger_entry *entries; /* 0 stands for none */
    struct tw_ledger_entry *recent;  /* or NULL */
    uint32_t *buckets;
    uint32_t capacity; /* of both arrays: a power of two */
    uint32_t used, spare, dead, sweep;
    uint32_t repeats; /* the program's references to handles that it holds already */
};

enum tw_release_outcome {
    TW_RELEASED,
    TW_RELEASED_LIBRARY_REFERENCE,
    TW_RELEASE_UNKNOWN,
    TW_RELEASE_REPEATED,  /* freed handles are remembered for a while */
    TW_RELEASE_PERMANENT, /* not the program's to free */
};

struct tw_release {
    enum tw_release_outcome outcome;
    bool committed;
    struct tw_site *site; /* that obtained it, if RELEASED or REPEATED */
    union {
        struct tw_site *freed_at; /* if REPEATED; may be NULL */
        uint32_t size;            /* if RELEASED */
    };
};

/* A NULL site means the library. The three return false without memory, and keep errno.
 * `create` is for a new object: references to an earlier one with that handle are forgotten. */
bool tw_ledger_create(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *site);
bool tw_ledger_retain(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *site);
bool tw_ledger_make_permanent(struct tw_ledger *ledger, uintptr_t handle);

/* References to one handle differ only in the variables that they were put in. The first notes that
 * address for the newest. The second makes a recent one with this address the newest, so that a
 * free takes it. They are for kinds that have no commit. */
void tw_ledger_note_variable(struct tw_ledger *ledger, uintptr_t handle, uintptr_t address);
void tw_ledger_prefer_variable(struct tw_ledger *ledger, uintptr_t handle, uintptr_t address);

/* Kinds that note no variables keep a word for core/sizes.h in its place, which is 0 at first. This
 * gives that of the program's newest reference, until the ledger next changes, or NULL. */
uint32_t *tw_ledger_size(struct tw_ledger *ledger, uintptr_t handle, struct tw_site **site);

/* Drops one of the library's references, if it has any. */
void tw_ledger_disown(struct tw_ledger *ledger, uintptr_t handle);

/* The site of the program's newest reference, or NULL. */
struct tw_site *tw_ledger_site(struct tw_ledger *ledger, uintptr_t handle);

/* The same, but only the first time for each reference. */
struct tw_site *tw_ledger_commit(struct tw_ledger *ledger, uintptr_t handle);

/* What releasing a handle that nobody holds would give: REPEATED, PERMANENT or UNKNOWN. For one
 * that is held, UNKNOWN. */
struct tw_release tw_ledger_recall(struct tw_ledger *ledger, uintptr_t handle);

/* Takes the newest reference of the caller's side (`at` is NULL for the library), or else one of
 * the other side: the program's callbacks run inside the library. */
struct tw_release tw_ledger_release(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *at);

/* The same where the outcome is TW_RELEASED. Otherwise it changes nothing and returns false. */
bool tw_ledger_release_held(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *at,
                            struct tw_release *release);

/* For requests, which are counted as freed only after their wait, when their value may have been
 * given out again. The first is tw_ledger_retain, but the program takes over a reference that the
 * library has made for it. The second gives the site, or NULL for a reference of the library's, and
 * returns false if there is none at all. */
bool tw_ledger_take_over(struct tw_ledger *ledger, uintptr_t handle, struct tw_site *site);
bool tw_ledger_release_oldest(struct tw_ledger *ledger, uintptr_t handle, struct tw_site **site);

/* Undoes a release. */
bool tw_ledger_restore(struct tw_ledger *ledger, uintptr_t handle, struct tw_release release);

#endif
