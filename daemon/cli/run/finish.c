#include "cli/run/finish.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "shim/common/environment.h"
#include "views/text.h"

/* A pipe, a device or a link is written into, not replaced. */
static bool is_replaceable(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 || S_ISREG(status.st_mode);
}

void tw_finish_check_report(const struct tw_plan *plan)
{
    if (!plan->report || !plan->leads)
        return;
    struct stat status;
    struct tw_path directory =
        tw_path("%.*s.", (int)(tw_text_basename(plan->report) - plan->report), plan->report);
    bool exists = stat(plan->report, &status) == 0;
    int cause = exists && S_ISDIR(status.st_mode) ? EISDIR
                : access(exists ? plan->report : directory.text, W_OK) != 0 ? errno
                                                                            : 0;
    if (cause)
        tw_log("warning: cannot write the report %s: %s; 'typewatch report --format json' will "
               "give it",
               plan->report, strerror(cause));
}

static int write_job(FILE *out, void *job)
{
    tw_text_write_json(out, job);
    return tw_allocation_failed() ? -1 : 0;
}

static int write_into(const char *path, json_object *job, struct tw_error *error)
{
    /* Truncating /dev/stdout would erase what the job wrote there. */
    int how = strncmp(path, "/dev/", strlen("/dev/")) == 0 ? O_APPEND : O_TRUNC;
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | how, 0666);
    int cause = fd < 0 || tw_file_write_from(fd, write_job, job) != 0 ? errno : 0;
    if (fd >= 0 && close(fd) != 0 && !cause)
        cause = errno;
    errno = cause;
    return cause ? tw_file_fail_to_write(path, error) : 0;
}

static int write_report(const char *path, json_object *job, struct tw_error *error)
{
    if (!is_replaceable(path))
        return write_into(path, job, error);
    int result = tw_file_put_from(path, write_job, job, 0666, TW_FILE_REPLACE, error);
    return result != 0 && errno == EACCES ? write_into(path, job, error) : result;
}

/* In one piece, so that the ranks' last lines cannot land inside it. */
static void print_summary(json_object *job, bool is_stored)
{
    struct tw_buffer summary;
    if (tw_buffer_open(&summary))
        tw_text_write_closing(summary.out, job, is_stored);
    if (tw_buffer_close(&summary))
        tw_file_write_all(STDERR_FILENO, summary.text, summary.size);
    free(summary.text);
}

/* The disk may have been full, or be another node's. */
static void point_to_traces(const struct tw_plan *plan)
{
    char prefix[TW_JOB_ID_MAX + sizeof ".rank0."];
    int length = snprintf(prefix, sizeof prefix, "%s.rank0.", plan->id);
    DIR *listing = opendir(plan->trace);
    struct dirent *entry = NULL;
    while (listing && (entry = readdir(listing)) && strncmp(entry->d_name, prefix, length) != 0)
        continue;
    if (entry)
        tw_log("each rank has a trace: typewatch trace %s/%s*", plan->trace, prefix);
    if (listing)
        closedir(listing);
}

int tw_finish(struct tw_session *session, int exit_status)
{
    const struct tw_plan *plan = session->plan;
    struct tw_error error;
    json_object *ending = tw_session_end(session, exit_status, &error);
    if (!plan->leads) {
        json_object_put(ending);
        return exit_status;
    }
    json_object *job = tw_outcome_fetch(session, ending, exit_status, &error);
    const char *store_error = tw_json_text(ending, "store_error");
    /* Without an answer, whatever ranks the job has were read from the store. */
    bool is_stored = ending ? !*store_error : tw_json_int(job, "rank_count") > 0;
    if (*store_error)
        tw_log("warning: the job is not stored yet: %s; the daemon keeps trying, so make room "
               "there, or set TYPEWATCH_STATE_DIR to a writable place for the next job",
               store_error);
    json_object_put(ending);
    if (job && plan->report && write_report(plan->report, job, &error) != 0)
        tw_log(is_stored ? "warning: %s; 'typewatch report %s --format json' gives it"
                         : "warning: %s",
               error.text, plan->id);
    /* After the report, which is then fit to make the next baseline from. */
    struct tw_verdict verdict = tw_gate_judge(tw_plan_gate(plan), job);
    tw_session_conclude(session, job);
    if (job && !plan->quiet)
        print_summary(job, is_stored);
    if (plan->trace && !plan->quiet && getenv(TW_ENV_TRACE))
        point_to_traces(plan);
    tw_gate_warn_unmatched(plan->typed_ignores, job);
    if (exit_status == 0)
        exit_status = tw_gate_conclude(tw_plan_gate(plan), &verdict, plan->quiet);
    tw_verdict_clear(&verdict);
    json_object_put(job);
    return exit_status;
}

static _Noreturn void deputise(struct tw_session *session, int watched)
{
    const int killed = 128 + SIGKILL;
    int nothing = open("/dev/null", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(nothing, fd);
    tw_process_close_descriptors(watched);
    char dismissal;
    if (read(watched, &dismissal, 1) == 0) {
        /* No alerts are passed on: the user may have heard of them already. */
        session->dedup.notify = NULL;
        tw_finish(session, killed);
    }
    _exit(0);
}

int tw_finish_appoint_deputy(struct tw_session *session)
{
    const struct tw_plan *plan = session->plan;
    int ends[2];
    if (!plan->inside || !plan->leads || !plan->report || !is_replaceable(plan->report) ||
        pipe2(ends, O_CLOEXEC) != 0)
        return -1;
    pid_t middle = fork();
    if (middle == 0) {
        if (setsid() >= 0 && fork() == 0)
            deputise(session, ends[0]);
        _exit(0);
    }
    if (middle > 0)
        waitpid(middle, NULL, 0);
    close(ends[0]);
    return ends[1];
}

void tw_finish_dismiss(int deputy)
{
    if (deputy < 0)
        return;
    tw_file_write_all(deputy, "", 1);
    close(deputy);
}
