/* Any bytes as a trace, in every form that `typewatch trace` prints. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/trace/listing.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static struct tw_trace_input input;
    static void *patterns[] = {"*.c:1?"};
    static const struct tw_trace_request requests[] = {
        {.form = TW_TRACE_AS_TEXT, .details = true},
        {.form = TW_TRACE_AS_TEXT, .only_live = true},
        {.form = TW_TRACE_AS_TEXT, .filter.sites = {patterns, 1, 1}},
        {.form = TW_TRACE_AS_JSONL, .details = true},
        {.form = TW_TRACE_AS_C},
    };
    int fd = memfd_create("trace", 0);
    if (tw_file_write_all(fd, bytes, size) != 0)
        abort();
    for (size_t i = 0; i < sizeof requests / sizeof *requests; i++) {
        char *text;
        size_t length;
        lseek(fd, 0, SEEK_SET);
        if (tw_trace_input_open(&input, fd, "trace", NULL) != 0)
            break;
        FILE *out = open_memstream(&text, &length);
        tw_trace_list(out, &input, NULL, &requests[i]);
        fclose(out);
        if (memchr(text, '\033', length) || strlen(text) != length)
            abort();
        free(text);
    }
    close(fd);
    return 0;
}
