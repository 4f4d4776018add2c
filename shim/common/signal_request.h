/* signal_request.h: how `run --signal` tells the ranks which signal they may be sent. */
#ifndef TW_COMMON_SIGNAL_REQUEST_H
#define TW_COMMON_SIGNAL_REQUEST_H

#include "shim/common/environment.h"

/* Set by `run`: "NUMBER@SECONDS", both in digits. Anything else asks for no signal. */
#define TW_ENV_JOB_SIGNAL "TYPEWATCH_JOB_SIGNAL"

#endif
