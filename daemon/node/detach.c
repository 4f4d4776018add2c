#include "node/detach.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "http/client.h"
#include "node/rank_socket.h"
#include "shim/common/environment.h"
#include "shim/common/proc.h"

enum {
    START_SECONDS = 30,
    MAX_LOG_BYTES = 1024 * 1024,
    ABOVE_OUR_FDS = 10,
};

static bool belongs_to_job(const char *variable)
{
    static const char *const prefixes[] = {
        "LD_PRELOAD=", TW_ENV_JOB, TW_ENV_SPAWN, TW_ENV_TRACE, "NOTIFY_SOCKET=", "OMPI_", "PRTE_",
        "PMI",         "HYDRA_",   "MPI_LOCAL",  "SLURM",      "PBS_",           "LSB_",  "PALS_"};
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++)
        if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

void tw_detach_shed_job(void)
{
    static const char *const copies[] = {
        TW_ENV_COPY_PREFIX TW_ENV_SOCKET, TW_ENV_COPY_PREFIX TW_ENV_STATE_DIR,
        TW_ENV_COPY_PREFIX TW_ENV_LISTEN, TW_ENV_COPY_PREFIX TW_ENV_CONFIG};
    for (size_t i = 0; i < sizeof copies / sizeof *copies; i++) {
        const char *value = getenv(copies[i]);
        if (value)
            setenv(copies[i] + strlen(TW_ENV_COPY_PREFIX), value, 0);
    }
    char **kept = environ;
    for (char **variable = environ; *variable; variable++)
        if (!belongs_to_job(*variable))
            *kept++ = *variable;
    *kept = NULL;
    tw_process_close_descriptors(-1);
}

static void shed_limits(void)
{
    cpu_set_t everywhere;
    memset(&everywhere, 0xff, sizeof everywhere);
    sched_setaffinity(0, sizeof everywhere, &everywhere);
    const int resources[] = {RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_AS};
    struct rlimit limit;
    for (size_t i = 0; i < sizeof resources / sizeof *resources; i++)
        if (getrlimit(resources[i], &limit) == 0)
            setrlimit(resources[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    /* Threads take this as their size, and HPC users set it to gigabytes. */
    const rlim_t usual_stack = (rlim_t)8 << 20;
    if (getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_max >= usual_stack)
        setrlimit(RLIMIT_STACK, &(struct rlimit){usual_stack, limit.rlim_max});
}

static int open_log(const char *socket)
{
    struct stat status;
    struct tw_path path = tw_path("%s" TW_LOG_SUFFIX, socket);
    bool is_long = stat(path.text, &status) == 0 && status.st_size > MAX_LOG_BYTES;
    int fd =
        open(path.text, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | (is_long ? O_TRUNC : 0), 0600);
    return fd >= 0 ? fd : open("/dev/null", O_WRONLY);
}

/* A launcher waits until every copy of the job's pipes is closed. */
static void arrange_descriptors(const char *socket, int lock_fd, int ready_fd)
{
    int log = open_log(socket);
    int sources[] = {open("/dev/null", O_RDONLY), log, log, lock_fd, ready_fd};
    const int count = sizeof sources / sizeof *sources;
    for (int fd = 0; fd < count; fd++) {
        fcntl(sources[fd], F_SETFD, FD_CLOEXEC);
        sources[fd] = fcntl(sources[fd], F_DUPFD_CLOEXEC, ABOVE_OUR_FDS);
    }
    for (int fd = 0; fd < count; fd++)
        dup2(sources[fd], fd);
}

static _Noreturn void become_daemon(const char *socket, char *const argv[], int lock_fd,
                                    int ready_fd)
{
    size_t count = 0;
    while (argv[count])
        count++;
    char **words = calloc(count + 3, sizeof *words);
    setsid();
    shed_limits();
    arrange_descriptors(socket, lock_fd, ready_fd);
    if (words) {
        words[0] = (char *)tw_process_program();
        memcpy(words + 1, argv, count * sizeof *words);
        words[count + 1] = "--" TW_DETACHED_FLAG;
        execv(words[0], words);
    }
    dprintf(TW_DETACHED_READY_FD, "cannot run %s: %s", tw_process_program(), strerror(errno));
    _exit(1);
}

static int launch(const char *socket, char *const argv[], int lock_fd, struct tw_error *error)
{
    int ready[2];
    pid_t pid = pipe2(ready, O_CLOEXEC) == 0 ? fork() : -1;
    if (pid < 0)
        return tw_fail(error, "cannot start a daemon: %s; see 'ulimit -a'", strerror(errno));
    if (pid == 0)
        become_daemon(socket, argv, lock_fd, ready[1]);
    close(ready[1]);
    char refusal[sizeof error->text] = "";
    if (poll(&(struct pollfd){.fd = ready[0], .events = POLLIN}, 1, START_SECONDS * 1000) > 0 &&
        read(ready[0], refusal, sizeof refusal - 1) < 0)
        refusal[0] = '\0';
    close(ready[0]);
    if (refusal[0])
        return tw_fail(error, "%s", refusal);
    if (tw_http_get(socket, "/healthz", START_SECONDS, NULL, NULL) > 0)
        return 0;
    return tw_fail(error, "the daemon did not start; see %s" TW_LOG_SUFFIX, socket);
}

int tw_detach_start(const char *socket, char *const argv[], struct tw_error *error)
{
    /* Whoever holds the lock is starting, serving or leaving. */
    const double first_pause = 0.005, last_pause = 0.2;
    double pause = first_pause;
    for (double deadline = tw_clock_now() + START_SECONDS; tw_clock_now() < deadline;) {
        int lock_fd = tw_rank_socket_lock(socket, error);
        if (lock_fd >= 0) {
            int result = launch(socket, argv, lock_fd, error);
            close(lock_fd);
            return result;
        }
        bool is_taken = errno == EWOULDBLOCK;
        int status = tw_http_get(socket, "/healthz", 1, NULL, NULL);
        if (status > 0 || !is_taken)
            return status > 0 ? 0 : -1;
        int pid = tw_rank_socket_last_pid(socket);
        if (status == TW_HTTP_FROZEN || tw_proc_is_stopped(pid))
            return tw_http_fail_as_frozen(socket, pid, error);
        tw_clock_sleep(pause);
        pause = pause < last_pause ? 2 * pause : pause;
    }
    return tw_fail(error,
                   "the daemon on %s does not answer; its pid is in %s" TW_LOCK_SUFFIX
                   ", to continue or kill it",
                   socket, socket);
}
