/* paths.h: where a user's daemon and state are. The shim and the commands must agree on both. */
#ifndef TW_COMMON_PATHS_H
#define TW_COMMON_PATHS_H

#include <stdbool.h>
#include <stddef.h>

/* The preloaded libraries, which are installed side by side. */
#define TW_SHIM_NAME "libtypewatch.so"
#define TW_REQUESTS_NAME "libtypewatch-requests.so"

/* Beside a daemon's socket: its HTTP API for commands, and the lock that it holds for life. */
#define TW_API_SOCKET_SUFFIX ".api"
#define TW_LOCK_SUFFIX ".lock"

enum {
    TW_SOCKET_PATH_MAX = 102, /* sun_path less the longest suffix and the terminator */
    TW_JOB_ID_MAX = 64,
};

/* TYPEWATCH_STATE_DIR, else $XDG_STATE_HOME/typewatch, else ~/.local/state/typewatch.
 * Returns -1 with errno set if there is no home (ENOENT) or the path does not fit. */
int tw_default_state_dir(char *path, size_t size);

/* The socket of this user's daemon for `state_dir` on this host, in a private directory that is
 * made if need be. Returns -1 with errno set if no such directory can be had. */
int tw_default_socket(const char *state_dir, char path[TW_SOCKET_PATH_MAX + 1]);

/* Whether to tell our secrets to the daemon that answered on `path`: it runs as this user or as
 * root, or only root could have set up its directory. */
bool tw_socket_is_trusted(int connected_fd, const char *path);

/* Ids become file names: [A-Za-z0-9][A-Za-z0-9._-]{0,63}, and not "latest". */
bool tw_job_id_is_valid(const char *id);

#endif
