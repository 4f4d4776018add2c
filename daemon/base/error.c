#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "base/thread.h"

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

_Thread_local bool tw_lacks_memory;

bool tw_allocation_failed(void)
{
    return tw_lacks_memory;
}

void tw_allocation_forget(void)
{
    tw_lacks_memory = false;
}

bool tw_allocation_begin(void)
{
    bool failed_earlier = tw_lacks_memory;
    tw_lacks_memory = false;
    return failed_earlier;
}

bool tw_allocation_end(bool failed_earlier)
{
    bool has_failed = tw_lacks_memory;
    tw_lacks_memory |= failed_earlier;
    return has_failed;
}

static int log_pipe[2];
static pthread_t log_writer;
static atomic_bool is_deferred;
static atomic_uint dropped_lines;
static atomic_long unwritten_bytes;

/* Where stderr keeps up, a line is there on return. Only the first that it holds up waits. */
static void defer_line(const char *line, long length)
{
    bool is_first = atomic_fetch_add(&unwritten_bytes, length) == 0;
    if (write(log_pipe[1], line, (size_t)length) < 0) {
        unwritten_bytes -= length;
        dropped_lines++;
    }
    for (double until = tw_clock_now() + 0.5;
         is_first && unwritten_bytes && tw_clock_now() < until;)
        tw_clock_sleep(0.0001);
}

/* Not through stdio: exit() would wait for a stream that is blocked. */
void tw_log(const char *format, ...)
{
    int saved = errno;
    char line[2048] = "typewatch: ";
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line + strlen(line), sizeof line - strlen(line), format, arguments);
    va_end(arguments);
    tw_text_disarm(line);
    size_t length = strlen(line);
    line[length++] = '\n';
    if (is_deferred)
        defer_line(line, (long)length);
    else
        tw_file_write_all(STDERR_FILENO, line, length);
    errno = saved;
}

/* A NUL ends it. */
static void *write_log(void *unused)
{
    char text[PIPE_BUF];
    for (ssize_t size; (size = read(log_pipe[0], text, sizeof text)) > 0;) {
        size_t length = strnlen(text, (size_t)size);
        tw_file_write_all(STDERR_FILENO, text, length);
        if (length < (size_t)size)
            break;
        if (atomic_fetch_sub(&unwritten_bytes, size) == size && dropped_lines > 0)
            tw_log("stderr was blocked, so %u lines are lost", atomic_exchange(&dropped_lines, 0));
    }
    return unused;
}

void tw_log_defer(void)
{
    is_deferred = pipe2(log_pipe, O_CLOEXEC) == 0 && fcntl(log_pipe[1], F_SETFL, O_NONBLOCK) == 0 &&
                  tw_thread_create(&log_writer, write_log, NULL) == 0;
}

void tw_log_finish(void)
{
    if (is_deferred && write(log_pipe[1], "", 1) == 1)
        pthread_timedjoin_np(log_writer, NULL, &(struct timespec){time(NULL) + 2, 0});
}
