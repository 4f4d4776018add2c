/* welcome.h: how `run` tells the user where to watch. */
#ifndef TW_CLI_RUN_WELCOME_H
#define TW_CLI_RUN_WELCOME_H

#include "cli/run/plan.h"

/* In a batch job it adds the ssh command that brings `url` to the user's own machine. */
void tw_welcome(const struct tw_plan *plan, const char *url);

#endif
