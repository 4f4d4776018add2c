#include "cli/run/squeue.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/list.h"
#include "base/process.h"

enum {
    PATIENCE_SECONDS = 20,
    MAX_OUTPUT = 64 * 1024,
};

/* NULL outside an allocation. */
static const char *own_job(void)
{
    const char *id = getenv("SLURM_JOB_ID");
    return id && *id && !id[strspn(id, "0123456789")] && getenv("SLURM_JOB_NODELIST") ? id : NULL;
}

static void start(struct tw_squeue *query, const char *job, char *const environment[])
{
    char *words[] = {"env",
                     "SLURM_TIME_FORMAT=%s",
                     "squeue",
                     "--noheader",
                     "--format=%A %e",
                     "--jobs",
                     (char *)job,
                     NULL};
    struct tw_list variables = {0};
    /* The user's defaults for squeue could hide the job, or change the columns. */
    for (; *environment; environment++)
        if (strncmp(*environment, "SQUEUE_", strlen("SQUEUE_")) != 0)
            tw_list_append(&variables, *environment);
    int ends[2] = {-1, -1}, nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (tw_list_append(&variables, NULL) == 0 && pipe2(ends, O_CLOEXEC | O_NONBLOCK) == 0 &&
        tw_process_spawn(&query->pid, "/usr/bin/env", words, (char **)variables.items, nothing,
                         ends[1], true) == 0) {
        query->output = ends[0];
        query->deadline = tw_clock_now() + PATIENCE_SECONDS;
    } else {
        query->pid = 0;
        tw_file_close(ends[0]);
    }
    tw_file_close(ends[1]);
    tw_file_close(nothing);
    tw_list_clear(&variables, NULL);
}

/* The id of an array's last task lists all of its tasks. A job without a limit has a word. */
static double read_answer(int output, const char *job)
{
    char text[MAX_OUTPUT], *lines, *rest;
    ssize_t size = read(output, text, sizeof text - 1);
    size_t length = strlen(job);
    text[size > 0 ? size : 0] = '\0';
    for (char *line = strtok_r(text, "\n", &lines); line; line = strtok_r(NULL, "\n", &lines))
        if (strncmp(line, job, length) == 0 && line[length] == ' ') {
            long long end = strtoll(line + length, &rest, 10);
            return *rest || end < 0 ? 0 : (double)end;
        }
    return 0;
}

void tw_squeue_poll(struct tw_squeue *query, char *const environment[])
{
    const char *job = own_job();
    if (job && environment && !query->has_asked)
        start(query, job, environment);
    query->has_asked = true;
    if (!job || !query->pid)
        return;
    if (waitpid(query->pid, NULL, WNOHANG) != 0) {
        query->time_limit = read_answer(query->output, job);
        query->pid = 0;
        close(query->output);
    } else if (tw_clock_now() > query->deadline) {
        tw_squeue_abandon(query);
    }
}

/* It is not waited for: it may hang on a file system, where no signal ends it. */
void tw_squeue_abandon(struct tw_squeue *query)
{
    if (!query->pid)
        return;
    kill(-query->pid, SIGKILL);
    close(query->output);
    query->pid = 0;
}
