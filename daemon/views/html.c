#include "views/text.h"

#include <string.h>

#include "base/json_write.h"
#include "document/profile.h"
#include "document/vocabulary.h"
#include "views/assets.h"

/* Only "<" can end a script element, and in JSON it occurs only where an escape may stand. */
static void write_script_data(void *out, const char *text, size_t length)
{
    const char *end = text + length;
    for (const char *next; (next = memchr(text, '<', end - text)); text = next + 1) {
        fwrite(text, 1, next - text, out);
        fputs("\\u003c", out);
    }
    fwrite(text, 1, end - text, out);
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
    fwrite(tw_asset_report_head.bytes, 1, tw_asset_report_head.size, out);
    tw_json_write(&(struct tw_json_writer){JSON_C_TO_STRING_PLAIN, write_script_data, out},
                  document);
    fwrite(tw_asset_report_tail.bytes, 1, tw_asset_report_tail.size, out);
}
