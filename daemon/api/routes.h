/* routes.h: the HTTP routes. Handlers run on their connections' threads, and take the node's lock.
 */
#ifndef TW_API_ROUTES_H
#define TW_API_ROUTES_H

#include "node/node.h"

enum {
    TW_API_DEFAULT_LIMIT = 100,
    TW_API_MAX_LIMIT = 10000,
};

/* The context is the node. */
tw_http_handler_f tw_api_handle;

/* For this folder. */
struct tw_api_call {
    struct tw_node *node;
    const struct tw_http_request *request;
    struct tw_http_response *response;
};

/* Each of these two answers 400 itself and returns false, if the query is wrong. */
bool tw_api_number(const struct tw_api_call *call, const char *name, size_t most, size_t *number);
bool tw_api_page(const struct tw_api_call *call, size_t *limit, size_t *offset);

void tw_api_list_jobs(const struct tw_api_call *call);

/* `route` is "JOB" or "JOB/PART". */
void tw_api_show_job(const struct tw_api_call *call, const char *route);

/* `action` is what follows "/control/". */
void tw_api_control(const struct tw_api_call *call, const char *action);

#endif
