/* welcome.h: how `run` tells the user where to watch. */
#ifndef TW_CLI_RUN_WELCOME_H
#define TW_CLI_RUN_WELCOME_H

#include "cli/run/plan.h"
#include "http/bind.h"

struct tw_welcome {
    bool is_wanted;
    char url[TW_URL_SIZE]; /* the daemon's address that was printed last, or "" */
};

/* Prints the job's address on the daemon at `url`, unless the user has it already. In a batch job
 * it adds the ssh command that brings the page to the user's own machine. */
void tw_welcome(struct tw_welcome *welcome, const struct tw_plan *plan, const char *url);

#endif
