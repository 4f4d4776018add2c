#include "gate/gate.h"

#include "alerts/ignore_document.h"
#include "document/culprit.h"
#include "document/vocabulary.h"
#include "gate/baseline_check.h"
#include "gate/rule_check.h"

static bool is_cut(const json_object *job)
{
    const json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++)
        if (tw_json_get(tw_json_get(block, "cut"), "sites") ||
            tw_json_get(tw_json_get(block, "cut"), "findings"))
            return true;
    return false;
}

static const char *find_doubt(const json_object *job)
{
    if (tw_job_is_running(job))
        return "the job is still running";
    if (!tw_json_bool(job, "complete"))
        return "the counts are incomplete";
    if (tw_json_is(job, "verdict", "unseen"))
        return "no MPI process was seen";
    if (tw_json_is(job, "state", "running"))
        return "some of the job's processes are still running";
    /* A command that succeeds may well have expected one of its launches to die. */
    if (!tw_json_is(job, "state", "finished") && !tw_json_get(job, "exit_status"))
        return "the job did not finish";
    return is_cut(job) ? "the document lists only some of the job's sites" : NULL;
}

struct tw_obstacle tw_gate_obstacle(const json_object *job)
{
    long long status = tw_json_int(job, "exit_status");
    if (status != 0)
        return (struct tw_obstacle){
            status > 0 && status <= UINT8_MAX ? (int)status : TW_EXIT_CANNOT_JUDGE, true,
            tw_text_phrase("the job's command failed with exit status %lld", status)};
    const char *doubt = find_doubt(job);
    return (struct tw_obstacle){doubt ? TW_EXIT_CANNOT_JUDGE : 0, false,
                                tw_text_phrase("%s", doubt ? doubt : "")};
}

struct tw_verdict tw_gate_judge(struct tw_gate gate, json_object *job)
{
    struct tw_verdict verdict = {.job = job};
    if (!job || !tw_gate_is_set(gate))
        return verdict;
    verdict.remnants = tw_remnants_of(job);
    if (gate.baseline)
        tw_baseline_check(gate.baseline, job, &verdict);
    tw_rules_check(gate.rules, &verdict);
    if (tw_allocation_failed())
        verdict.doubt = tw_text_phrase("memory ran out");
    return verdict;
}

void tw_gate_warn_unmatched(const struct tw_list *ignores, const json_object *job)
{
    if (!tw_gate_obstacle(job).status)
        tw_ignores_warn_unmatched(ignores, &job, 1);
}

static void log_lines(const struct tw_list *lines)
{
    for (size_t i = 0; i < lines->count; i++)
        tw_log("%s", (const char *)lines->items[i]);
}

static int give_up(struct tw_gate gate, const char *reason, int status)
{
    tw_log("%s cannot be judged: %s",
           !gate.baseline           ? "--fail-if"
           : gate.rules->count == 0 ? "--baseline"
                                    : "--baseline and --fail-if",
           reason);
    return status;
}

int tw_gate_conclude(struct tw_gate gate, const struct tw_verdict *verdict, bool is_quiet)
{
    if (!tw_gate_is_set(gate))
        return 0;
    struct tw_obstacle obstacle = tw_gate_obstacle(verdict->job);
    if (obstacle.status)
        return give_up(gate, obstacle.words.text, obstacle.status);
    if (!is_quiet)
        log_lines(&verdict->remarks);
    log_lines(&verdict->lines);
    if (verdict->failures.count > 0)
        return TW_EXIT_RULE_HOLDS;
    return *verdict->doubt.text ? give_up(gate, verdict->doubt.text, TW_EXIT_CANNOT_JUDGE) : 0;
}
