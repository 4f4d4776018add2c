#include "shim/send/spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/common/environment.h"

enum {
    GO_BETWEEN_STACK = 64 * 1024
};

static char *program, **environment;

struct plan {
    posix_spawn_file_actions_t files;
    posix_spawnattr_t attributes;
};

void tw_spawn_prepare(void)
{
    const char *wanted = tw_getenv(TW_ENV_SPAWN);
    if (!wanted || wanted[0] != '/')
        return;
    size_t count = 0, bytes = 0;
    for (; environ[count]; count++)
        bytes += strlen(environ[count]) + 1;
    if (!(environment = calloc(1, (count + 1) * sizeof *environment + bytes)))
        return;
    char **next = environment, *text = (char *)(environment + count + 1);
    for (size_t i = 0; i < count; i++) {
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0)
            continue;
        *next++ = text;
        text = stpcpy(text, environ[i]) + 1;
    }
    program = strdup(wanted);
}

/* A process that execs always signals its parent at its end. This one does not exec. */
static int go_between(void *data)
{
    struct plan *plan = data;
    char *words[] = {program, "serve", "--detach", NULL};
    pid_t pid;
    return posix_spawn(&pid, program, &plan->files, &plan->attributes, words, environment) != 0;
}

static bool carry_out(struct plan *plan)
{
    static _Alignas(16) char stack[GO_BETWEEN_STACK];
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_setsigmask(&plan->attributes, &none);
    posix_spawnattr_setsigdefault(&plan->attributes, &all);
    posix_spawnattr_setflags(&plan->attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (posix_spawn_file_actions_addopen(&plan->files, fd, "/dev/null", O_RDWR, 0) != 0)
            return false;
    int status, pid = clone(go_between, stack + sizeof stack, CLONE_VM | CLONE_VFORK, plan);
    return pid > 0 && waitpid(pid, &status, __WCLONE) == pid && status == 0;
}

bool tw_spawn_daemon(void)
{
    struct plan plan;
    if (!program)
        return false;
    posix_spawn_file_actions_init(&plan.files);
    posix_spawnattr_init(&plan.attributes);
    bool started = carry_out(&plan);
    posix_spawnattr_destroy(&plan.attributes);
    posix_spawn_file_actions_destroy(&plan.files);
    return started;
}
