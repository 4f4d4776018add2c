#include "cli/run/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/process.h"
#include "cli/run/launcher_env.h"
#include "client/locate.h"
#include "model/identity.h"
#include "model/kind_words.h"
#include "rules/rule.h"
#include "shim/common/environment.h"
#include "shim/common/limit_list.h"
#include "shim/common/wire.h"
#include "shim/trace/limit.h"

static bool is_launcher(const char *program)
{
    static const char *const launchers[] = {"mpiexec", "mpirun", "srun", "orterun", "prterun"};
    for (size_t i = 0; i < sizeof launchers / sizeof *launchers; i++)
        if (strncmp(tw_text_basename(program), launchers[i], strlen(launchers[i])) == 0)
            return true;
    return false;
}

static void generate_id(char id[TW_ID_SIZE])
{
    uint64_t noise = 0;
    /* Where the kernel has none to give yet, the time and the pid must do. */
    if (getrandom(&noise, sizeof noise, GRND_NONBLOCK) < 0)
        noise = (uint64_t)getpid();
    tw_hash_to_id(tw_hash_number(noise, (uint64_t)(tw_clock_now() * 1e6)), id);
}

static int choose_id(struct tw_plan *plan, struct tw_error *error)
{
    /* An id that comes with a job's settings is an outer `run`'s, not the user's choice. */
    const char *given = getenv(TW_ENV_JOB_INFO) ? NULL : getenv(TW_ENV_JOB);
    if (given && given[0] && !tw_job_id_is_valid(given))
        return tw_fail(error,
                       TW_ENV_JOB "='%.80s' is not a job id: use up to 64 letters, digits and "
                                  "'._-', start with a letter or digit, and not 'latest'",
                       given);
    if (given && given[0])
        snprintf(plan->id, sizeof plan->id, "%s", given);
    else if (plan->inside && plan->launch.job_id[0])
        snprintf(plan->id, sizeof plan->id, "%s", plan->launch.job_id);
    else
        generate_id(plan->id);
    plan->id_is_new = !plan->inside && !(given && given[0]);
    return 0;
}

static void set_texts(json_object *object, const char *key, const struct tw_list *texts)
{
    json_object *array = tw_json_set(object, key, tw_json_array());
    for (size_t i = 0; i < texts->count; i++)
        tw_json_append(array, tw_json_new_clean(texts->items[i], TW_WIRE_MAX_JOB_INFO));
}

static int write_info(struct tw_plan *plan, struct tw_error *error)
{
    if (plan->name && (!plan->name[0] || strlen(plan->name) > TW_JOB_NAME_MAX))
        return tw_fail(error, "--name must have from 1 to %d bytes", TW_JOB_NAME_MAX);
    json_object *info = tw_json_object();
    tw_json_set(info, "name", tw_json_new_clean(plan->name, TW_JOB_NAME_MAX));
    set_texts(info, "rules", &plan->settings.rules);
    set_texts(info, "ignores", &plan->settings.ignores);
    const char *text = tw_json_dump(info);
    plan->info = text ? strdup(text) : NULL;
    json_object_put(info);
    if (plan->info && strlen(plan->info) >= TW_WIRE_MAX_JOB_INFO)
        return tw_fail(error, "the rules and ignores take more than %d bytes; give fewer",
                       TW_WIRE_MAX_JOB_INFO);
    return plan->info ? 0 : tw_fail(error, "no memory left");
}

static int choose_kinds(struct tw_plan *plan, struct tw_error *error)
{
    const char *list = plan->watch ? plan->watch : tw_getenv(TW_ENV_WATCH);
    plan->watched = TW_DEFAULT_KINDS;
    /* An empty variable counts as unset, as the others do. */
    const char *wrong =
        plan->watch || (list && *list) ? tw_kinds_parse(list, &plan->watched) : NULL;
    if (!wrong)
        return 0;
    struct tw_phrase word = tw_text_phrase("%.*s", (int)strcspn(wrong, TW_KINDS_SEPARATORS), wrong);
    struct tw_phrase cause =
        *wrong ? tw_text_phrase("'%s' is not a kind of handle", tw_text_clip(word.text, 80).text)
               : tw_text_phrase("the list is empty");
    return tw_fail(error, "%s: %s; choose from %s, default and all, with commas between them",
                   plan->watch ? "--watch" : TW_ENV_WATCH, cause.text,
                   tw_kinds_words(TW_ALL_KINDS, ", ").text);
}

static int refuse_unwatched(const struct tw_plan *plan, const struct tw_list *rules,
                            struct tw_error *error)
{
    struct tw_rule rule;
    for (size_t i = 0; i < rules->count; i++)
        if (tw_rule_parse(rules->items[i], &rule, NULL) == 0 && rule.type != TW_RULE_LEAK_OFF &&
            !(tw_rule_kinds(&rule) & plan->watched))
            return tw_fail(error,
                           "rule '%s' is about %s, which are not watched; add %s to %s, or name "
                           "a watched kind (%s) or any in the rule",
                           rule.text, tw_kinds[rule.kind].plural, tw_kinds[rule.kind].name,
                           plan->watch ? "--watch" : TW_ENV_WATCH,
                           tw_kinds_words(plan->watched, ", ").text);
    return 0;
}

int tw_plan_settle(struct tw_plan *plan, const struct tw_settings_flags *flags,
                   struct tw_error *error)
{
    const char *trace_limit = getenv(TW_ENV_TRACE_LIMIT);
    if (plan->trace && tw_trace_limit_parse(trace_limit) == 0)
        return tw_fail(error, TW_ENV_TRACE_LIMIT "='%.80s' is not a size; write it like 500M or 2G",
                       trace_limit);
    struct tw_limit_list limits = tw_limit_list_parse(tw_getenv(TW_ENV_LIMITS));
    if (limits.fault[0])
        return tw_fail(error, TW_ENV_LIMITS ": %s", limits.fault);
    if (plan->report && !plan->report[0])
        return tw_fail(error, "--report is empty; give it a file's name");
    /* In a script, it is a variable that was not set, and must not turn the gate off. */
    if (flags->baseline && !flags->baseline[0])
        return tw_fail(error, "--baseline is empty; give it a file's name");
    if (tw_signal_flag_parse(&plan->signal_flags, &plan->signal, error) != 0)
        return -1;
    /* The file's alerts are for all jobs, so those of other kinds just stay silent. */
    if (choose_kinds(plan, error) != 0 || refuse_unwatched(plan, &flags->rules, error) != 0 ||
        refuse_unwatched(plan, &plan->settings.fail_if, error) != 0)
        return -1;
    if (plan->trace && !(plan->watched & TW_KIND_BIT(TW_KIND_DATATYPE)))
        return tw_fail(error, "--trace records datatype calls, so add datatype to %s",
                       plan->watch ? "--watch" : TW_ENV_WATCH);
    /* Messages name the file as it was typed. */
    const char *baseline =
        flags->baseline && flags->baseline[0] != '~' ? flags->baseline : plan->settings.baseline;
    if (baseline && !(plan->baseline = tw_baseline_read(baseline, error)))
        return -1;
    plan->typed_ignores = &flags->ignores;
    tw_launch_detect(&plan->launch);
    /* The only task of a step may be a script with launches of its own. */
    plan->inside =
        plan->launch.rank >= 0 && plan->launch.world_size != 1 && !is_launcher(plan->command[0]);
    plan->leads = !plan->inside || plan->launch.rank == 0;
    return choose_id(plan, error) == 0 ? write_info(plan, error) : -1;
}

static void append_to_variable(const char *name, const char *item)
{
    const char *old = getenv(name);
    char *joined;
    if (asprintf(&joined, "%s%s%s", old ? old : "", old && old[0] ? ":" : "", item) < 0)
        return;
    setenv(name, joined, 1);
    free(joined);
}

static int preload(const char *path, struct tw_error *error)
{
    const char *name = tw_text_basename(path);
    if (strpbrk(path, ":;"))
        return tw_fail(error, "the loader cannot take the ':' or ';' in %s; move typewatch", path);
    /* The loader splits LD_PRELOAD at spaces, and the search path only at colons. */
    bool has_space = strchr(path, ' ');
    append_to_variable("LD_PRELOAD", has_space ? name : path);
    if (has_space)
        append_to_variable("LD_LIBRARY_PATH", tw_path("%.*s", (int)(name - path - 1), path).text);
    return 0;
}

/* A shim that is preloaded already stays, and the library for requests must be its own. A rank
 * that lacks that library says so in the report. */
static int export_libraries(const struct tw_plan *plan, struct tw_error *error)
{
    char shim[PATH_MAX];
    const char *asan = getenv("ASAN_OPTIONS");
    /* A program built with AddressSanitizer would refuse to start behind any preloaded library. */
    if (!asan || !strstr(asan, "verify_asan_link_order"))
        append_to_variable("ASAN_OPTIONS", "verify_asan_link_order=0");
    if (!tw_locate_preloaded(TW_SHIM_NAME, shim) &&
        (tw_locate_shim(shim, error) != 0 || preload(shim, error) != 0))
        return -1;
    struct tw_path requests = tw_locate_requests(shim);
    bool is_wanted = plan->watched & TW_KIND_BIT(TW_KIND_REQUEST);
    if (is_wanted && !tw_locate_preloaded(TW_REQUESTS_NAME, shim) &&
        (!strchr(requests.text, '/') || access(requests.text, R_OK) == 0))
        preload(requests.text, NULL);
    return 0;
}

static int export_trace(const char *directory, struct tw_error *error)
{
    char absolute[PATH_MAX];
    if (tw_file_make_directories(directory, 0777, error) != 0)
        return -1;
    if (!realpath(directory, absolute) || access(absolute, W_OK | X_OK) != 0)
        return tw_fail(error, "cannot write in %s: %s", directory, strerror(errno));
    return setenv(TW_ENV_TRACE, absolute, 1);
}

/* Each node finds the default socket for itself, since its name holds the host's. */
static void export_daemon(const struct tw_settings *settings)
{
    char usual[TW_SOCKET_PATH_MAX + 1] = "";
    tw_default_socket(settings->state_dir, usual);
    if (strcmp(settings->socket, usual) != 0)
        setenv(TW_ENV_SOCKET, settings->socket, 1);
    setenv(TW_ENV_STATE_DIR, settings->state_dir, 1);
    if (settings->config && getenv(TW_ENV_CONFIG))
        setenv(TW_ENV_CONFIG, settings->config, 1);
}

void tw_plan_export(struct tw_plan *plan, bool may_spawn)
{
    static const char *const carried[] = {
        "LD_PRELOAD",       "ASAN_OPTIONS", TW_ENV_JOB,     TW_ENV_JOB_INFO,
        TW_ENV_JOB_SIGNAL,  TW_ENV_SPAWN,   TW_ENV_TRACE,   TW_ENV_SOCKET,
        TW_ENV_LISTEN,      TW_ENV_CONFIG,  TW_ENV_DISABLE, TW_ENV_STATE_DIR,
        TW_ENV_TRACE_LIMIT, TW_ENV_WATCH,   TW_ENV_LIMITS,  NULL};
    struct tw_error error;
    if (export_libraries(plan, &error) != 0 && plan->leads)
        tw_log("warning: the job runs unwatched: %s", error.text);
    if (plan->trace && export_trace(plan->trace, &error) != 0 && plan->leads)
        tw_log("warning: the job runs without a trace: %s; choose another --trace", error.text);
    if (!plan->settings.unusable.text[0])
        export_daemon(&plan->settings);
    setenv(TW_ENV_JOB, plan->id, 1);
    setenv(TW_ENV_JOB_INFO, plan->info, 1);
    tw_signal_flag_export(&plan->signal);
    /* Without blanks, which not every launcher carries. */
    if (plan->watch || tw_getenv(TW_ENV_WATCH))
        setenv(TW_ENV_WATCH, tw_kinds_words(plan->watched, ",").text, 1);
    if (may_spawn)
        setenv(TW_ENV_SPAWN, tw_process_program(), 1);
    plan->amended_command = plan->command;
    if (!plan->inside)
        plan->obstacle = tw_launcher_env_export(carried, &plan->amended_command);
}

void tw_plan_clear(struct tw_plan *plan)
{
    tw_settings_clear(&plan->settings);
    tw_list_clear(&plan->signal_flags, NULL);
    tw_baseline_destroy(plan->baseline);
    free(plan->info);
}
