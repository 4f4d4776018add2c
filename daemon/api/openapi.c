#include "api/openapi.h"

static const unsigned char bytes[] = {
#include "openapi.inc"
};

const char *tw_openapi_text(size_t *size)
{
    *size = sizeof bytes;
    return (const char *)bytes;
}
