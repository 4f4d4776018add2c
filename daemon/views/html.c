#include "views/text.h"

#include <string.h>

#include "base/json.h"
#include "document/profile.h"
#include "document/vocabulary.h"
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

/* A document has only the datatypes' profile, and a file has no daemon to ask for the others. */
static void add_profiles(json_object *document)
{
    struct tw_block block;
    for (size_t i = 1; (block = tw_block_at(document, i)).json; i++)
        tw_json_set(block.json, "profile",
                    tw_profile_of_block(block.json, tw_json_double(document, "rank_seconds")));
}

void tw_html_write(FILE *out, json_object *document)
{
    add_profiles(document);
    const char *json = tw_json_dump(document);
    if (!json)
        return;
    fwrite(tw_asset_report_head.bytes, 1, tw_asset_report_head.size, out);
    write_script_data(out, json);
    fwrite(tw_asset_report_tail.bytes, 1, tw_asset_report_tail.size, out);
}
