/* signals.h: what `run --signal` has asked for a rank, and what has come of it. */
#ifndef TW_MODEL_SIGNALS_H
#define TW_MODEL_SIGNALS_H

#include <stdbool.h>

#include "base/phrase.h"

/* A decision to signal the ranks, which all of a job's nodes share. */
struct tw_signal_decision {
    int64_t number;        /* counts up from 1 in a job; 0 if there is no decision */
    double time;           /* when to send it */
    double started_before; /* ranks that started later are left alone */
    int resource;
    double seconds_left; /* at `time` */
};

struct tw_rank_signal {
    int number;         /* 0 unless it has asked for one */
    double seconds;     /* before a limit */
    int32_t world_size; /* of its own launch; 0 if unknown */
    bool is_raised;     /* by the rank's own word */
    struct tw_signal_decision decision;
};

struct tw_phrase tw_signal_name(int number); /* "SIGUSR1", "SIGRTMIN+2" */

/* By its name in any case, with or without SIG, or by its number. 0 if there is none such. */
int tw_signal_named(const char *name);

/* Whether a program can catch it, and can tell it from a fault or from job control. */
bool tw_signal_is_usable(int number);

/* "HUP, INT, ..." */
struct tw_phrase tw_signal_usable_names(void);

#endif
