/* openapi.h: the API's description, as /api/v1/openapi.json serves it. */
#ifndef TW_API_OPENAPI_H
#define TW_API_OPENAPI_H

#include <stddef.h>

/* Static bytes. */
const char *tw_openapi_text(size_t *size);

#endif
