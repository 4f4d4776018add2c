#include "node/document_turn.h"

#include <malloc.h>
#include <stdatomic.h>

#include "base/clock.h"

enum {
    LARGE_JOB_SITES = 5000,
    PATIENCE_SECONDS = 5,
};

static atomic_flag is_taken = ATOMIC_FLAG_INIT;
static atomic_uint waiting;

static bool take_turn(void)
{
    const double pause = 0.02;
    double end = tw_clock_now() + PATIENCE_SECONDS;
    /* A client that asks again at once must not keep a checkpoint waiting. */
    if (waiting++ > 0)
        tw_clock_sleep(2 * pause);
    bool has_turn;
    while (!(has_turn = !atomic_flag_test_and_set(&is_taken)) && tw_clock_now() < end)
        tw_clock_sleep(pause);
    waiting--;
    return has_turn;
}

/* json-c calls this before it frees the members, whose memory the next document needs. */
static void end_turn(json_object *document, void *flag)
{
    for (struct tw_json_member at = {.object = document}; tw_json_next(&at);)
        tw_json_set(document, at.key, NULL);
    atomic_flag_clear((atomic_flag *)flag);
}

json_object *tw_document_build_in_turn(const struct tw_job *job, enum tw_extent extent,
                                       json_object *alerts, double now)
{
    bool is_large = job->sites.count + job->call_paths.count >= LARGE_JOB_SITES;
    if (extent != TW_EXTENT_WHOLE || !is_large || !take_turn())
        return tw_document_build(job, extent, alerts, now);
    malloc_trim(0); /* the last document may have been in another thread's arena */
    json_object *document = tw_document_build(job, extent, alerts, now);
    if (document)
        json_object_set_userdata(document, &is_taken, end_turn);
    else
        end_turn(NULL, &is_taken);
    return document;
}
