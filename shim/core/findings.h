/* findings.h: misuse of MPI, counted by kind and place. Any thread, without tw_lock. */
#ifndef TW_CORE_FINDINGS_H
#define TW_CORE_FINDINGS_H

#include "shim/core/sites.h"

struct tw_misuse {
    enum tw_finding_type type;
    const char *detail; /* a string literal */
    const struct tw_site *site;
    const struct tw_site *created_at, *freed_at; /* may be NULL */
};

/* Counts it once more, and sees that the daemon will learn of it even if MPI now ends the process.
 * Returns its record, or NULL past the limit. Keeps errno. */
struct tw_changing *tw_finding_add(const struct tw_misuse *misuse);

/* The call went well after all. Takes NULL. */
void tw_finding_withdraw(struct tw_changing *finding);

#endif
