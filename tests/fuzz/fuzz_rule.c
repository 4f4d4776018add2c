/* A rule is refused with an example, or its tidied text means the same again. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "alerts/judge_document.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct tw_rule rule, again;
    struct tw_error error;
    char *text = strndup((const char *)data, size);
    if (tw_rule_parse(text, &rule, &error) != 0) {
        if (!strstr(error.text, "for example"))
            abort();
    } else if (!isfinite(rule.threshold) || !(rule.for_seconds >= 0) ||
               tw_rule_parse(rule.text, &again, NULL) != 0 || !tw_rule_equal(&rule, &again)) {
        abort();
    }
    free(text);
    return 0;
}
