#include "cli/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_BY_SIGNAL = 128,
};

static sigset_t awaited, inherited_mask;
static struct sigaction inherited_sigchld;

static int refuse(const char *program, int cause)
{
    bool is_here = !strchr(program, '/') && access(program, X_OK) == 0;
    tw_log("cannot run %s: %s; %s", program, strerror(cause),
           cause != ENOENT ? "check that it is an executable file"
           : is_here       ? "for the file in this directory, put ./ before its name"
                           : "check its name and PATH");
    return cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int tw_child_check(const char *program)
{
    const char *folders = getenv("PATH");
    if (strchr(program, '/'))
        return access(program, X_OK) == 0 ? 0 : refuse(program, errno);
    for (const char *folder = folders; folder && program[0];) {
        int length = (int)strcspn(folder, ":");
        struct tw_path path = tw_path("%.*s%s%s", length, folder, length ? "/" : "", program);
        if (access(path.text, F_OK) == 0)
            return 0;
        folder = folder[length] ? folder + length + 1 : NULL;
    }
    return folders ? refuse(program, ENOENT) : 0;
}

void tw_child_shield(void)
{
    sigset_t from_writing;
    sigemptyset(&from_writing);
    sigaddset(&from_writing, SIGPIPE);
    sigaddset(&from_writing, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &from_writing, &inherited_mask);
    /* Or one of our sockets could take stderr's number, and be written to. */
    int fd;
    while ((fd = open("/dev/null", O_RDWR | O_CLOEXEC)) >= 0 && fd <= STDERR_FILENO) {
    }
    tw_file_close(fd);
}

void tw_child_prepare(void)
{
    const int passed_on[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGCHLD);
    for (size_t i = 0; i < sizeof passed_on / sizeof *passed_on; i++)
        sigaddset(&awaited, passed_on[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(&awaited, number);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_sigchld);
}

static _Noreturn void become(char *const command[], int failure_fd)
{
    sigaction(SIGCHLD, &inherited_sigchld, NULL);
    /* What our own writes raised is not inherited, so nothing is pending here. */
    pthread_sigmask(SIG_SETMASK, &inherited_mask, NULL);
    execvp(command[0], command);
    int cause = errno;
    _exit(write(failure_fd, &cause, sizeof cause) < 0 ? EXIT_CANNOT_RUN : 0);
}

/* A launcher learns of a rank's death from this socket's end, so we must not keep it open. */
static void close_launcher_channel(void)
{
    const char *number = getenv("PMI_FD");
    int fd = number ? (int)strtol(number, NULL, 10) : -1;
    if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0)
        close(fd);
}

pid_t tw_child_start(char *const command[], int *exit_status)
{
    int failure[2] = {-1, -1};
    pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    int cause = child < 0 ? errno : 0;
    if (child == 0)
        become(command, failure[1]);
    close(failure[1]);
    if (child > 0 && read(failure[0], &cause, sizeof cause) == sizeof cause)
        waitpid(child, NULL, 0);
    close(failure[0]);
    if (cause == 0) {
        close_launcher_channel();
        return child;
    }
    *exit_status = refuse(command[0], cause);
    return -1;
}

/* What the terminal sends, it sends to COMMAND too; but a hang-up goes to a session's leader alone.
 */
static bool reached_child_too(const siginfo_t *info, pid_t child)
{
    bool from_terminal =
        info->si_code == SI_KERNEL && (info->si_signo == SIGINT || info->si_signo == SIGQUIT ||
                                       (info->si_signo == SIGHUP && getsid(0) != getpid()));
    return from_terminal && getpgid(child) == getpgrp();
}

int tw_child_wait(pid_t child)
{
    int status = 0;
    siginfo_t info;
    while (waitpid(child, &status, WNOHANG) == 0)
        if (sigwaitinfo(&awaited, &info) > 0 && info.si_signo != SIGCHLD &&
            !reached_child_too(&info, child))
            kill(child, info.si_signo);
    return status;
}

int tw_child_exit_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? EXIT_BY_SIGNAL + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

bool tw_child_pause(double seconds)
{
    struct timespec span = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
    int number = sigtimedwait(&awaited, NULL, &span);
    return number == SIGINT || number == SIGTERM || number == SIGQUIT;
}

void tw_child_imitate(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return;
    int number = WTERMSIG(wait_status);
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    prctl(PR_SET_DUMPABLE, 0); /* our core would replace COMMAND's */
    signal(number, SIG_DFL);
    pthread_sigmask(SIG_UNBLOCK, &one, NULL);
    raise(number);
}
