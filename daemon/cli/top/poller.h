/* poller.h: fetches what `top` shows on a thread of its own, so that a stopped daemon or a slow
 * file system never holds up the keys. */
#ifndef TW_CLI_TOP_POLLER_H
#define TW_CLI_TOP_POLLER_H

#include "cli/top/state.h"
#include "client/source.h"

struct tw_poller;

/* `job` is a JOB or a FILE. With "" it follows the worst running job or else the latest, and moves
 * on once that has ended. Takes over `source`, on failure too, which is NULL and errno. */
struct tw_poller *tw_poller_start(struct tw_source *source, const char *job);

/* Returns at once; the thread cleans up after itself. */
void tw_poller_stop(struct tw_poller *poller);

/* Polls at once if the order is not the same as before. */
void tw_poller_ask(struct tw_poller *poller, const struct tw_poll_order *order);

/* Readable while there is a result to take. */
int tw_poller_fd(const struct tw_poller *poller);
bool tw_poller_take(struct tw_poller *poller, struct tw_poll_result *result);

#endif
