#include "shim/common/paths.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/common/environment.h"
#include "shim/common/hash.h"
#include "shim/common/wire.h"

static int fits(int length, size_t size)
{
    if (length >= 0 && (size_t)length < size)
        return 0;
    errno = ENAMETOOLONG;
    return -1;
}

int tw_default_state_dir(char *path, size_t size)
{
    const char *given = tw_getenv(TW_ENV_STATE_DIR), *xdg = getenv("XDG_STATE_HOME");
    const char *home = getenv("HOME");
    char here[PATH_MAX];
    if (given && given[0] == '/')
        return fits(snprintf(path, size, "%s", given), size);
    if (given && given[0])
        return getcwd(here, sizeof here) ? fits(snprintf(path, size, "%s/%s", here, given), size)
                                         : -1;
    if (xdg && xdg[0] == '/')
        return fits(snprintf(path, size, "%s/typewatch", xdg), size);
    if (home && home[0] == '/')
        return fits(snprintf(path, size, "%s/.local/state/typewatch", home), size);
    errno = ENOENT;
    return -1;
}

static bool make_private_directory(const char *path)
{
    struct stat status;
    if ((mkdir(path, 0700) != 0 && errno != EEXIST) || lstat(path, &status) != 0)
        return false;
    errno = EACCES;
    return S_ISDIR(status.st_mode) && status.st_uid == geteuid() && !(status.st_mode & 077);
}

int tw_default_socket(const char *state_dir, char path[TW_SOCKET_PATH_MAX + 1])
{
    /* XDG_RUNTIME_DIR comes last: a batch job and a later login often disagree about it, and it
     * vanishes at logout. It serves where another user has taken our name in the others. */
    const char *parents[] = {"/tmp", "/dev/shm", getenv("XDG_RUNTIME_DIR")};
    char host[HOST_NAME_MAX + 1] = "", name[TW_ID_SIZE];
    size_t length = strlen(state_dir);
    while (length > 1 && state_dir[length - 1] == '/')
        length--;
    /* The host counts because diskless nodes may share /tmp. */
    gethostname(host, sizeof host - 1);
    tw_hash_to_id(tw_hash_string(tw_hash_bytes(TW_HASH_START, state_dir, length), host), name);

    for (size_t i = 0; i < sizeof parents / sizeof *parents && parents[i]; i++) {
        char directory[TW_SOCKET_PATH_MAX - 24];
        int used = snprintf(directory, sizeof directory, "%s/typewatch-%u", parents[i], geteuid());
        if (fits(used, sizeof directory) == 0 && make_private_directory(directory)) {
            /* Ranks with an older shim must find a newer daemon. */
            snprintf(path, TW_SOCKET_PATH_MAX + 1, "%s/v%d-%s", directory, TW_WIRE_OLDEST_VERSION,
                     name);
            return 0;
        }
    }
    return -1;
}

static bool cut_last_component(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash || path[1] == '\0')
        return false;
    slash[slash == path] = '\0';
    return true;
}

/* Every directory above the socket's own must be root's alone. The socket's own may belong to the
 * daemon's user, as systemd's RuntimeDirectory does: root had to make it. */
static bool root_set_up(const char *socket_path, uid_t daemon_uid)
{
    char path[PATH_MAX];
    if (!realpath(socket_path, path))
        return false;
    for (uid_t also = daemon_uid; cut_last_component(path); also = 0) {
        struct stat status;
        if (stat(path, &status) != 0 || (status.st_uid != 0 && status.st_uid != also) ||
            (status.st_mode & (S_IWGRP | S_IWOTH)))
            return false;
    }
    return true;
}

bool tw_socket_is_trusted(int connected_fd, const char *path)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    if (getsockopt(connected_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0)
        return false;
    return peer.uid == geteuid() || peer.uid == 0 || root_set_up(path, peer.uid);
}

bool tw_job_id_is_valid(const char *id)
{
    static const char allowed[] =
        "._-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    size_t length = strspn(id, allowed);
    return length > 0 && length <= TW_JOB_ID_MAX && id[length] == '\0' && !strchr("._-", id[0]) &&
           strcmp(id, "latest") != 0;
}
