#include "shim/send/spawn.h"

#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shim/common/environment.h"
#include "shim/host/memory.h"

enum {
    GO_BETWEEN_STACK = 64 * 1024
};

static char *program, **environment;

void tw_spawn_prepare(void)
{
    const char *wanted = tw_getenv(TW_ENV_SPAWN);
    if (!wanted || wanted[0] != '/')
        return;
    size_t count = 0, bytes = strlen(wanted) + 1;
    for (; environ[count]; count++)
        bytes += strlen(environ[count]) + 1;
    if (!(environment = tw_map((count + 1) * sizeof *environment + bytes)))
        return;
    char **next = environment, *text = (char *)(environment + count + 1);
    for (size_t i = 0; i < count; i++) {
        if (strncmp(environ[i], "LD_PRELOAD=", strlen("LD_PRELOAD=")) == 0)
            continue;
        *next++ = text;
        text = stpcpy(text, environ[i]) + 1;
    }
    program = memcpy(text, wanted, strlen(wanted) + 1);
}

bool tw_spawn_is_allowed(void)
{
    return program != NULL;
}

/* A process that execs always signals its parent at its end. This one does not exec. It has
 * descriptors of its own, so it needs none of posix_spawn's file actions, which use malloc. */
static int go_between(void *attributes)
{
    char *words[] = {program, "serve", "--detach", NULL};
    pid_t pid;
    close(STDIN_FILENO);
    return open("/dev/null", O_RDWR) != STDIN_FILENO || dup2(STDIN_FILENO, STDOUT_FILENO) < 0 ||
           dup2(STDIN_FILENO, STDERR_FILENO) < 0 ||
           posix_spawn(&pid, program, NULL, attributes, words, environment) != 0;
}

bool tw_spawn_daemon(void)
{
    static _Alignas(16) char stack[GO_BETWEEN_STACK];
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes,
                             POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
    int status, pid = clone(go_between, stack + sizeof stack, CLONE_VM | CLONE_VFORK, &attributes);
    bool started = pid > 0 && waitpid(pid, &status, __WCLONE) == pid && status == 0;
    posix_spawnattr_destroy(&attributes);
    return started;
}
