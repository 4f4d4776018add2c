/* A baseline is refused with its position, or has entries that find themselves and read back. */
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "gate/baseline.h"

static void check_entries(const struct tw_baseline *baseline)
{
    struct tw_buffer again;
    fputs(TW_BASELINE_MARK " 1\n", tw_buffer_open(&again));
    for (size_t i = 0; i < baseline->entries.count; i++) {
        const struct tw_entry *entry = baseline->entries.items[i];
        if (tw_baseline_find(baseline, entry) != entry || !tw_entry_matches(entry, entry) ||
            !tw_entry_resembles(entry, entry) || tw_entry_allowance(entry, 1 << 30) < 0)
            abort();
        tw_entry_matches(baseline->entries.items[0], entry);
        tw_entry_write(again.out, entry);
        fputc('\n', again.out);
    }
    tw_buffer_close(&again);
    struct tw_baseline *copy = tw_baseline_parse("/b", again.text, again.size, NULL);
    if (!copy || copy->entries.count != baseline->entries.count)
        abort();
    tw_baseline_destroy(copy);
    free(again.text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_error error;
    char *text = calloc(size + 1, 1);
    memcpy(text, data, size);
    struct tw_baseline *baseline = tw_baseline_parse("/b", text, size, &error);
    if (baseline)
        check_entries(baseline);
    else if (strncmp(error.text, "/b:", 3) != 0 || strtol(error.text + 3, NULL, 10) < 1)
        abort();
    tw_baseline_destroy(baseline);
    free(text);
    return 0;
}
