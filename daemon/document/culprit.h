/* culprit.h: the one thing in a job document that its headline is about. */
#ifndef TW_DOCUMENT_CULPRIT_H
#define TW_DOCUMENT_CULPRIT_H

#include "document/vocabulary.h"

/* From the least to the worst. */
enum tw_trouble {
    TW_TROUBLE_NONE,
    TW_TROUBLE_UNFREED,
    TW_TROUBLE_MISUSE,
    TW_TROUBLE_LEAK,
    TW_TROUBLE_LIMIT, /* was reached, or is near with no leak to blame */
};

struct tw_culprit {
    enum tw_trouble trouble;
    struct tw_block block;
    const json_object *row; /* a site, a finding, a leak's alert or a limit; or NULL */
    double harm;
    const json_object *limit; /* that it has reached or is heading for; or NULL */
};

struct tw_culprit tw_culprit_find(const json_object *job);

/* The worst site that is not ignored and was too short to judge, in a job that has ended; or NULL.
 */
const json_object *tw_too_short_site(const json_object *job);

/* Those are named in a headline only if they leak, or may. */
bool tw_block_is_of_requests(struct tw_block block);

/* False once the command is over, although nodes may still be storing their last counts. */
bool tw_job_is_running(const json_object *job);

#endif
