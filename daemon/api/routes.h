/* routes.h: the HTTP routes. Handlers run on their connections' threads, and take the node's lock.
 */
#ifndef TW_API_ROUTES_H
#define TW_API_ROUTES_H

#include "node/node.h"

/* The context is the node. */
tw_http_handler_f tw_api_handle;

/* For this folder. */
struct tw_api_call {
    struct tw_node *node;
    const struct tw_http_request *request;
    struct tw_http_response *response;
};

void tw_api_list_jobs(const struct tw_api_call *call);

/* `route` is "JOB" or "JOB/PART". */
void tw_api_show_job(const struct tw_api_call *call, const char *route);

/* `action` is what follows "/control/". */
void tw_api_control(const struct tw_api_call *call, const char *action);

#endif
