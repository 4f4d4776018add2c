/* The streaming reader must give what json-c does, even into another text's objects. The byte 0xfe
 * separates the texts, and 0xfd stands for enough blanks that a list is deferred. */
#include "tests/unit/reading.h"

enum {
    MOST_BYTES = 32 << 10
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    json_object *spare = NULL;
    for (size_t at = 0; at < size; at++) {
        struct tw_buffer text;
        FILE *out = tw_buffer_open(&text);
        for (; at < size && data[at] != 0xfe && ftell(out) < MOST_BYTES; at++)
            if (data[at] == 0xfd)
                fprintf(out, "%512s", "");
            else
                fputc(data[at], out);
        tw_buffer_close(&text);
        if (!reads_as_json_c_does(text.text, text.size, &spare))
            abort();
        free(text.text);
    }
    json_object_put(spare);
    return 0;
}
