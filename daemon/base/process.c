#include "base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "shim/common/proc.h"

bool tw_process_is_gone(pid_t pid, uint64_t start_ticks)
{
    if (kill(pid, 0) != 0 && errno == ESRCH)
        return true;
    struct tw_proc_stat stat = tw_proc_stat_of(pid);
    /* A main thread that left by pthread_exit shows as a zombie while the others run. */
    return stat.state && ((strchr("ZX", stat.state) && stat.threads <= 1) ||
                          (start_ticks && stat.start_ticks != start_ticks));
}

bool tw_process_is_busy(pid_t pid)
{
    DIR *threads = opendir(tw_path("/proc/%d/task", (int)pid).text);
    char state = 0;
    for (struct dirent *entry;
         threads && state != 'R' && state != 'D' && (entry = readdir(threads));)
        state =
            entry->d_name[0] == '.'
                ? '\0'
                : tw_proc_stat_at(tw_path("/proc/%d/task/%s/stat", (int)pid, entry->d_name).text)
                      .state;
    if (threads)
        closedir(threads);
    return state == 'R' || state == 'D';
}

void tw_user_name(uid_t uid, char name[TW_USER_NAME_SIZE])
{
    char room[4096];
    struct passwd entry, *found = NULL;
    getpwuid_r(uid, &entry, room, sizeof room, &found);
    char *clean = found ? tw_text_clean(found->pw_name, TW_USER_NAME_SIZE - 1) : NULL;
    if (clean)
        snprintf(name, TW_USER_NAME_SIZE, "%s", clean);
    else
        snprintf(name, TW_USER_NAME_SIZE, "%u", uid);
    free(clean);
}

static char program[PATH_MAX];

static void find_program(void)
{
    static const char deleted[] = " (deleted)";
    ssize_t length = readlink("/proc/self/exe", program, sizeof program - 1);
    ssize_t stem = length - (ssize_t)strlen(deleted);
    if (stem > 0 && strcmp(program + stem, deleted) == 0)
        program[stem] = '\0';
}

const char *tw_process_program(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_program);
    return program;
}

int tw_process_spawn(pid_t *pid, const char *path, char *const argv[], char *const environment[],
                     int input, int output, bool is_users)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (output < 0)
        posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    else
        posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, is_users ? &all : &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                              POSIX_SPAWN_SETSIGDEF);
    int failure = posix_spawn(pid, path, &actions, &attributes, argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return failure;
}

void tw_process_close_descriptors(int kept)
{
    DIR *listing = opendir("/proc/self/fd");
    if (!listing)
        return;
    for (struct dirent *entry; (entry = readdir(listing));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != kept && fd != dirfd(listing))
            close(fd);
    }
    closedir(listing);
}
