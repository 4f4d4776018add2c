#include "cli/run/finish.h"

#include <limits.h>
#include <math.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/phrase.h"
#include "base/process.h"
#include "cli/run/child.h"
#include "document/document.h"
#include "document/headline.h"
#include "document/launch_rows.h"
#include "document/vocabulary.h"
#include "http/client.h"
#include "model/identity.h"
#include "shim/common/environment.h"
#include "store/store.h"

enum {
    LIVE_SECONDS = 30,
    FULL_SECONDS = 120, /* to merge a thousand nodes' files */
    /* How long to wait for what other nodes have yet to store. */
    MISSING_SECONDS = 5,
    RUNNING_SECONDS = 10,
    OTHER_RANKS_SECONDS = 30,
};

/* Nodes store their first checkpoint early, and their ranks wait for the last. */
#define UNSEEN_SECONDS 0.5
/* A scheduler that ends a step kills its daemons too, and counts the time until `run` has left. */
#define KILLED_SECONDS 0.6

static json_object *get(const struct tw_session *session, bool full, struct tw_error *error)
{
    char route[TW_JOB_ID_MAX + 32];
    json_object *job = NULL;
    snprintf(route, sizeof route, "/api/v1/jobs/%s%s", session->plan->id, full ? "?full=1" : "");
    tw_http_get(session->plan->settings.socket, route, full ? FULL_SECONDS : LIVE_SECONDS, &job,
                error);
    return job;
}

static bool runs_elsewhere(const json_object *job, int64_t own_daemon)
{
    const json_object *hosts = tw_json_get(job, "hosts");
    for (size_t i = 0; i < tw_json_length(hosts); i++)
        if (tw_json_is(tw_json_at(hosts, i), "state", "running") &&
            tw_json_int(tw_json_at(hosts, i), "daemon_pid") != own_daemon)
            return true;
    return false;
}

/* How long after COMMAND's end the job, as it now stands, is worth waiting for. */
static double patience(const struct tw_session *session, const json_object *job, int exit_status,
                       double duration)
{
    bool inside = session->plan->inside, running = tw_json_is(job, "state", "running");
    bool was_killed = exit_status == 128 + SIGTERM || exit_status == 128 + SIGKILL;
    double most = was_killed && tw_json_string(job, "scheduler_id") ? KILLED_SECONDS : INFINITY;
    /* After a failure the others may be stuck until the launcher sees us exit. */
    if (inside && running)
        return exit_status == 0 ? OTHER_RANKS_SECONDS : MISSING_SECONDS;
    if (runs_elsewhere(job, session->daemon_pid))
        return fmin(most, RUNNING_SECONDS);
    if (tw_json_text(job, "missing_ranks")[0])
        return fmin(most, MISSING_SECONDS);
    /* A command that was over at once has not been to other nodes. */
    return tw_json_int(job, "rank_count") == 0 ? fmin(UNSEEN_SECONDS, duration) : 0;
}

/* A clean job's one line needs no list, and a long one takes a while to fetch. */
static bool needs_whole_lists(const struct tw_plan *plan, const json_object *job)
{
    const json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++)
        if (tw_json_count(block, "live") > 0 || tw_json_is(block, "verdict", "growing") ||
            tw_json_int(block, "finding_count") > 0 || tw_json_int(block, "alert_count") > 0)
            return true;
    return plan->report || tw_gate_is_set(tw_plan_gate(plan)) || plan->typed_ignores->count > 0 ||
           tw_job_has_launches(job);
}

static json_object *wait_for_nodes(const struct tw_session *session, int exit_status,
                                   struct tw_error *error)
{
    const double first_pause = 0.01, last_pause = 0.5;
    double began = tw_clock_now(), pause = first_pause;
    for (bool interrupted = false;;) {
        json_object *job = get(session, false, error);
        double left =
            began + patience(session, job, exit_status, began - session->started) - tw_clock_now();
        bool is_final = interrupted || left <= 0;
        if (!job || (is_final && !needs_whole_lists(session->plan, job)))
            return job;
        json_object_put(job);
        if (is_final)
            return get(session, true, error);
        interrupted = tw_child_pause(fmin(pause, left));
        pause = fmin(2 * pause, last_pause);
    }
}

static json_object *describe_unseen(const struct tw_session *session)
{
    const struct tw_plan *plan = session->plan;
    char user[TW_USER_NAME_SIZE], host[HOST_NAME_MAX + 1] = "";
    tw_user_name(geteuid(), user);
    gethostname(host, sizeof host - 1);
    struct tw_job *job = tw_job_create(plan->id, geteuid(), user, host, session->started);
    if (!job)
        return NULL;
    enum tw_naming naming = TW_UNNAMED;
    size_t count = 0;
    while (plan->command[count])
        count++;
    tw_identity_take_name(job, &naming, plan->name ? plan->name : "");
    tw_identity_take_command(job, &naming, TW_NAMED_BY_LAUNCH, (const char **)plan->command, count);
    tw_job_end(job, tw_clock_now());
    json_object *document = tw_document_build(job, TW_EXTENT_WHOLE, NULL, job->ended);
    tw_job_destroy(job);
    return document;
}

static json_object *salvage(const struct tw_session *session, const struct tw_error *error)
{
    const struct tw_settings *settings = &session->plan->settings;
    struct tw_store *store = tw_store_create(settings->state_dir, settings->checkpoint_seconds);
    json_object *job =
        store ? tw_store_load(store, session->plan->id, TW_DETAIL_FULL, NULL, NULL) : NULL;
    tw_store_destroy(store);
    if (!job && !(job = describe_unseen(session)))
        return NULL;
    tw_document_add_reason(
        job, tw_text_phrase("No daemon gave the final counts: %s.", error->text).text);
    if (tw_json_is(job, "state", "running"))
        tw_json_set_string(job, "state", "lost");
    return job;
}

json_object *tw_outcome_fetch(const struct tw_session *session, const json_object *ending,
                              int exit_status, struct tw_error *error)
{
    json_object *job = ending ? wait_for_nodes(session, exit_status, error) : NULL;
    if (!job && !(job = salvage(session, error)))
        return NULL;
    if (tw_is_disabled() && tw_json_int(job, "rank_count") == 0)
        tw_document_add_note(job, TW_ENV_DISABLE " is set, which turns watching off.");
    if (session->plan->obstacle &&
        (tw_json_int(job, "rank_count") == 0 || *tw_json_text(job, "missing_ranks")))
        tw_document_add_note(job, session->plan->obstacle);
    if (session->daemon_was_old) {
        tw_document_upgrade(job);
        tw_document_add_reason(job, "The daemon was of an older typewatch, and dropped the ranks.");
    }
    if (session->daemon_changed && tw_json_int(job, "rank_count") == 0)
        tw_document_add_reason(job, "The daemon was replaced, and had stored nothing of this job.");
    if (tw_json_is(job, "state", "running") && tw_json_bool(job, "complete"))
        tw_document_add_reason(job, "Some of the job's processes were still running at its end.");
    if (!session->plan->inside || tw_json_int(job, "exit_status") == 0)
        tw_json_set_int(job, "exit_status", exit_status);
    tw_headline_set(job);
    return job;
}
