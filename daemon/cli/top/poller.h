/* poller.h: fetches what `top` shows on a thread of its own, so that a stopped daemon or a slow
 * file system never holds up the keys. */
#ifndef TW_CLI_TOP_POLLER_H
#define TW_CLI_TOP_POLLER_H

#include "cli/top/state.h"
#include "client/source.h"

struct tw_poller;

/* `job` is a JOB or a FILE. With "" it follows the latest job, and moves on to a newer one once
 * that has ended. Takes over `source`, on failure too, which is NULL and errno. */
struct tw_poller *tw_poller_start(struct tw_source *source, const char *job);

/* Returns at once; the thread cleans up after itself. */
void tw_poller_stop(struct tw_poller *poller);

/* Polls now. `job` is the one to watch from now on, or "" for no change. `kind` is the one
 * that the user has chosen to see, or "". */
void tw_poller_ask(struct tw_poller *poller, const char *job, const char *kind, bool with_listing);

/* Readable while there is a result to take. */
int tw_poller_fd(const struct tw_poller *poller);
bool tw_poller_take(struct tw_poller *poller, struct tw_poll_result *result);

#endif
