#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"

int tw_fail(struct tw_error *error, const char *format, ...)
{
    if (!error)
        return -1;
    int saved = errno;
    /* Formatted apart, so that a caller can wrap error->text in more context. */
    char text[sizeof error->text];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(error->text, text, strlen(text) + 1);
    errno = saved;
    return -1;
}

static _Thread_local unsigned allocation_failures;

void *tw_allocated(void *memory)
{
    allocation_failures += !memory;
    return memory;
}

unsigned tw_allocation_failures(void)
{
    return allocation_failures;
}

void tw_log(const char *format, ...)
{
    int saved = errno;
    char line[2048];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    tw_text_disarm(line);
    fprintf(stderr, "typewatch: %s\n", line);
    errno = saved;
}
