/* What `run` and `stop` ask of their daemon, by POST on the Unix socket. Not a public API.
 *
 * - hold {id, pid, info, command, scheduler_id, scheduler_alias, time_limit, new, follow}: keeps
 *   the job open while the caller lives. It may be repeated, and answers {url, daemon_pid, alerts,
 *   signals}, with the headline of a job on several nodes.
 * - end {the same, exit_status}: lets go, waits until the job is read and stored, and answers
 *   {daemon_pid, store_error}.
 * - stop {}: ends the daemon. */
#include <microhttpd.h>
#include <unistd.h>

#include "api/job_lookup.h"
#include "api/routes.h"
#include "base/clock.h"
#include "document/signal_rows.h"

enum {
    READY_SECONDS = 8,
    /* A launcher that is killed leaves its ranks to follow by themselves. */
    STRAGGLER_SECONDS = 2,
    STORE_SECONDS = 10,
};

static void introduce(struct tw_tracked_job *tracked, const json_object *body, bool is_first)
{
    const json_object *command = tw_json_get(body, "command");
    const char *words[TW_COMMAND_MAX_WORDS];
    size_t count = 0;
    while (count < TW_COMMAND_MAX_WORDS && (words[count] = tw_json_string_at(command, count)))
        count++;
    tw_tracked_take_info(tracked, tw_json_text(body, "info"));
    tw_identity_take_command(tracked->job, &tracked->naming, TW_NAMED_BY_LAUNCH, words, count);
    tw_identity_take_batch_job(tracked->job, tw_json_text(body, "scheduler_id"),
                               tw_json_text(body, "scheduler_alias"));
    if (is_first || *tw_json_text(body, "scheduler_id"))
        tw_time_limit_note_scheduler(tracked, tw_json_text(body, "scheduler_id"));
    tw_time_limit_take_from_run(tracked, (double)tw_json_int(body, "time_limit"));
}

/* Under the lock. Returns the job, ready and held, or answers the error itself. */
static struct tw_tracked_job *hold(const struct tw_api_call *call, const json_object *body)
{
    struct tw_node *node = call->node;
    const struct tw_http_caller *caller = &call->request->caller;
    struct tw_error error = {"this is another user's private daemon"};
    const char *id = tw_json_text(body, "id");
    struct tw_account *account = tw_account_obtain(node, caller->uid);
    struct tw_tracked_job *tracked = NULL;
    if (!tw_job_id_is_valid(id))
        tw_fail(&error, "'%.80s' is not a job id", id);
    else if (account && !node->stopping)
        tracked = tw_tracked_obtain(node, account, id, tw_json_bool(body, "new"), &error);
    bool is_first = tracked && tracked->holders.count == 0;
    if (tracked &&
        tw_tracked_hold(tracked, caller->pid, tw_json_int(body, "pid"), tw_clock_now()) == 0) {
        tracked->pins++;
        for (double deadline = tw_clock_now() + READY_SECONDS; tracked->stage != TW_TRACKED_READY;)
            if (!tw_condition_wait(&node->progress, &node->lock, deadline))
                break;
        tracked->pins--;
        if (tracked->stage == TW_TRACKED_READY) {
            introduce(tracked, body, is_first);
            return tracked;
        }
    }
    if (tracked || node->stopping)
        tw_http_reply_error(call->response, MHD_HTTP_SERVICE_UNAVAILABLE, "the daemon is %s",
                            node->stopping ? "stopping" : "overloaded");
    else
        tw_http_reply_error(call->response, MHD_HTTP_FORBIDDEN, "%s", error.text);
    return NULL;
}

static json_object *new_reply(const struct tw_node *node)
{
    json_object *reply = tw_json_object();
    tw_json_set_string(reply, "url", tw_http_server_url(node->http));
    tw_json_set_int(reply, "daemon_pid", getpid());
    return reply;
}

static void answer_hold(const struct tw_api_call *call, const json_object *body)
{
    struct tw_node *node = call->node;
    pthread_mutex_lock(&node->lock);
    struct tw_tracked_job *tracked = hold(call, body);
    struct tw_job_ref ref = {node, tracked ? tracked->account : NULL, ""};
    json_object *alerts = tracked ? tw_judge_alerts(tracked->judge) : NULL;
    json_object *signals = tracked ? tw_signals_to_json(tracked->job) : NULL;
    pthread_mutex_unlock(&node->lock);
    if (!tracked)
        return;
    snprintf(ref.id, sizeof ref.id, "%s", tw_json_text(body, "id"));
    json_object *reply = new_reply(node);
    tw_json_set(reply, "alerts", alerts);
    tw_json_set(reply, "signals", signals);
    if (tw_json_bool(body, "follow") && tw_lookup_other_parts(&ref) > 0) {
        json_object *job = tw_lookup_load(&ref, TW_DETAIL_LIVE, TW_EXTENT_CUT, NULL);
        for (const char *const *key = (const char *[]){"alerts", "signals", "headline", NULL}; *key;
             key++)
            tw_json_set(reply, *key, json_object_get(tw_json_get(job, *key)));
        json_object_put(job);
    }
    tw_http_reply_json(call->response, MHD_HTTP_OK, reply);
}

static void wait_for_end(struct tw_node *node, struct tw_tracked_job *tracked)
{
    double began = tw_clock_now();
    tracked->wants_drain = true;
    tw_node_wake(node);
    while (!node->stopping && (tracked->wants_drain || tw_places_busy(tracked->places)) &&
           tw_condition_wait(&node->progress, &node->lock, began + 3 * TW_SYMBOLS_TIMEOUT + 1)) {
    }
    if (tracked->holders.count > 0)
        return;
    while (tracked->job->state == TW_RUNNING &&
           tw_condition_wait(&node->progress, &node->lock, began + STRAGGLER_SECONDS)) {
    }
    if (tracked->job->state == TW_RUNNING)
        tw_tracked_save_within(tracked, 0);
    for (double deadline = tw_clock_now() + STORE_SECONDS; tracked->has_news || tracked->saving;) {
        if (!tw_condition_wait(&node->progress, &node->lock, deadline)) {
            tw_fail(&tracked->store_error, "%s does not answer", node->state_dir);
            break;
        }
    }
}

static void answer_end(const struct tw_api_call *call, const json_object *body)
{
    struct tw_node *node = call->node;
    pthread_mutex_lock(&node->lock);
    struct tw_tracked_job *tracked = hold(call, body);
    if (tracked) {
        /* Where each rank has a `run`, the first failure stands for the job. */
        if (tracked->job->exit_status <= 0)
            tracked->job->exit_status = (int)(tw_json_int(body, "exit_status") & UINT8_MAX);
        tw_tracked_release(tracked, call->request->caller.pid, tw_json_int(body, "pid"));
        tracked->pins++;
        wait_for_end(node, tracked);
        tracked->pins--;
        json_object *reply = new_reply(node);
        tw_json_set_string(reply, "store_error", tracked->store_error.text);
        tw_http_reply_json(call->response, MHD_HTTP_OK, reply);
    }
    pthread_mutex_unlock(&node->lock);
}

static void answer_stop(const struct tw_api_call *call)
{
    struct tw_node *node = call->node;
    uid_t uid = call->request->caller.uid;
    if (uid != geteuid() && uid != 0) {
        tw_http_reply_error(call->response, MHD_HTTP_FORBIDDEN,
                            "only its owner can stop a shared daemon; ask the operator");
        return;
    }
    pthread_mutex_lock(&node->lock);
    node->stopping = true;
    tw_node_wake(node);
    pthread_mutex_unlock(&node->lock);
    tw_http_reply_json(call->response, MHD_HTTP_OK, new_reply(node));
}

void tw_api_control(const struct tw_api_call *call, const char *action)
{
    json_object *body = tw_json_parse(call->request->body, call->request->body_size, NULL);
    if (strcmp(action, "hold") == 0)
        answer_hold(call, body);
    else if (strcmp(action, "end") == 0)
        answer_end(call, body);
    else if (strcmp(action, "stop") == 0)
        answer_stop(call);
    else
        tw_http_reply_error(call->response, MHD_HTTP_NOT_FOUND, "no action '%.100s'", action);
    json_object_put(body);
}
