/* paging.h: a list's `limit` and `offset`, from the query to the reply. */
#ifndef TW_API_PAGING_H
#define TW_API_PAGING_H

#include "api/routes.h"

enum {
    TW_PAGE_USUAL_LIMIT = 100,
    TW_PAGE_MOST_LIMIT = 10000,
};

/* These leave a number as it is unless the query has it, and answer the error if they fail. */
bool tw_page_read_number(const struct tw_api_call *call, const char *name, size_t most,
                         size_t *number);
bool tw_page_read_limits(const struct tw_api_call *call, size_t *limit, size_t *offset);

json_object *tw_page_slice(const json_object *rows, size_t limit, size_t offset);

/* Takes over `rows`. */
json_object *tw_page_to_json(const char *name, json_object *rows, size_t total, size_t limit,
                             size_t offset);

#endif
