#include "api/exposition.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

enum {
    LABEL_BYTES = 160
};

void tw_exposition_family(FILE *out, const char *name, const char *help)
{
    const char *suffix = strrchr(name, '_');
    fprintf(out, "# HELP %s %s\n# TYPE %s %s\n", name, help, name,
            strcmp(suffix, "_total") == 0 ? "counter" : "gauge");
}

void tw_exposition_sample(FILE *out, const char *name, const char *const labels[], double value)
{
    fputs(name, out);
    for (size_t i = 0; labels && labels[i]; i += 2) {
        char *clean = tw_text_clean(labels[i + 1], LABEL_BYTES);
        fprintf(out, "%s%s=\"", i ? "," : "{", labels[i]);
        for (const char *at = clean; at && *at; at++) {
            if (strchr("\\\"\n", *at))
                fputc('\\', out);
            fputc(*at == '\n' ? 'n' : *at, out);
        }
        fputc('"', out);
        free(clean);
    }
    fprintf(out, "%s %.15g\n", labels ? "}" : "", value);
}
