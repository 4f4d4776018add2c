/* service.h: the child's side of protocol.h. */
#ifndef TW_SYMBOLS_SERVICE_H
#define TW_SYMBOLS_SERVICE_H

#include "base/error.h"

/* Answers queries until the daemon hangs up. */
int tw_service_run(int socket, struct tw_error *error);

#endif
