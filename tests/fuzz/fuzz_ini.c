/* An INI file is refused with its position, or gives only rules that parse. */
#include <stdlib.h>
#include <string.h>

#include "config/keys.h"
#include "rules/rule.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_settings settings = {0};
    struct tw_error error;
    char *text = calloc(size + 1, 1);
    memcpy(text, data, size);
    if (tw_keys_read_ini(&settings, TW_READER_SERVE, "/t.ini", text, size, &error) != 0 &&
        (strncmp(error.text, "/t.ini:", 7) != 0 || strtol(error.text + 7, NULL, 10) < 1))
        abort();
    for (size_t i = 0; i < settings.rules.count; i++)
        if (tw_rule_parse(settings.rules.items[i], &(struct tw_rule){0}, NULL) != 0)
            abort();
    tw_settings_clear(&settings);
    free(text);
    return 0;
}
