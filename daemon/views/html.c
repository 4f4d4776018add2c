#include "views/text.h"

#include <string.h>

#include "base/json.h"
#include "views/assets.h"

/* Only "<" can end a script element, and in JSON it occurs only where an escape may stand. */
static void write_script_data(FILE *out, const char *json)
{
    for (;;) {
        size_t plain = strcspn(json, "<");
        fwrite(json, 1, plain, out);
        if (!json[plain])
            return;
        fputs("\\u003c", out);
        json += plain + 1;
    }
}

void tw_html_write(FILE *out, json_object *document)
{
    const char *json = tw_json_dump(document);
    if (!json)
        return;
    fwrite(tw_asset_report_head.bytes, 1, tw_asset_report_head.size, out);
    write_script_data(out, json);
    fwrite(tw_asset_report_tail.bytes, 1, tw_asset_report_tail.size, out);
}
