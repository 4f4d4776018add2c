/* signal_flag.h: reads --signal NAME@DURATION. */
#ifndef TW_CLI_RUN_SIGNAL_FLAG_H
#define TW_CLI_RUN_SIGNAL_FLAG_H

#include "base/error.h"
#include "base/list.h"

struct tw_signal_flag {
    int number; /* 0 without the flag */
    double seconds;
};

/* `given` holds each value that the flag was given. */
int tw_signal_flag_parse(const struct tw_list *given, struct tw_signal_flag *flag,
                         struct tw_error *error);

/* Tells the ranks, or takes back what an outer `run` has told them. */
void tw_signal_flag_export(const struct tw_signal_flag *flag);

#endif
