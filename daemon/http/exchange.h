/* exchange.h: libmicrohttpd's callbacks, which take a request through access, a turn and the
 * handler to its reply. Each gets a struct tw_exchange as its closure. */
#ifndef TW_HTTP_EXCHANGE_H
#define TW_HTTP_EXCHANGE_H

#include <microhttpd.h>
#include <stdatomic.h>

#include "http/access.h"
#include "http/admission.h"
#include "http/server.h"

/* What every listener of one server serves. */
struct tw_service {
    struct tw_access access;
    tw_http_handler_f *handler;
    void *context;
    atomic_uint_fast64_t requests, refused;
};

struct tw_exchange {
    struct tw_service *service;
    struct tw_admission *admission;
};

void tw_exchange_on_connection(void *closure, struct MHD_Connection *connection, void **slot,
                               enum MHD_ConnectionNotificationCode event);

tw_http_result tw_exchange_on_request(void *closure, struct MHD_Connection *connection,
                                      const char *path, const char *method, const char *version,
                                      const char *upload, size_t *upload_size, void **slot);

void tw_exchange_on_completion(void *closure, struct MHD_Connection *connection, void **slot,
                               enum MHD_RequestTerminationCode how);

#endif
