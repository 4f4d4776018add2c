#include "gate/baseline_write.h"

#include <sys/param.h>

#include "gate/baseline.h"
#include "gate/remnants.h"
#include "model/kind_words.h"
#include "views/text_parts.h"

/* Nothing in it changes from run to run, so that a diff shows only what matters. */
static void write_head(FILE *out, const json_object *job)
{
    fprintf(out,
            "# The MPI handles that 'typewatch run --baseline FILE' accepts.\n"
            "# An entry is a kind, the most that one rank may leave, the call, and its callers.\n"
            "# A count may also be 'any' or like '2*ranks', and '...' stands for any frames.\n"
            "%s %d\n",
            TW_BASELINE_MARK, TW_BASELINE_FORMAT);
    uint32_t unwatched = TW_DEFAULT_KINDS & ~tw_watched_of(job);
    if (unwatched)
        tw_text_line(out, "# The job's %s were not watched.", tw_kinds_plurals(unwatched).text);
    json_object *reasons = tw_text_reasons(job);
    for (size_t i = 0; tw_json_string_at(reasons, i); i++)
        tw_text_line(out, "# %s", tw_json_string_at(reasons, i));
    json_object_put(reasons);
}

static void write_entry(FILE *out, const struct tw_list *remnants)
{
    struct tw_entry entry = ((const struct tw_remnant *)remnants->items[0])->name;
    struct tw_phrase via = {""}, comment = {""};
    bool is_growing = false, is_estimate = false;
    struct tw_list group;
    for (size_t at = 0; tw_remnants_next(remnants, &at, tw_remnants_share_launch, &group);)
        entry.count = MAX(entry.count, tw_remnants_most(&group));
    for (size_t i = 0; i < remnants->count; i++) {
        const struct tw_remnant *remnant = remnants->items[i];
        via = *via.text ? via : tw_text_via(tw_json_get(remnant->row, "stack"));
        is_growing |= remnant->is_growing;
        is_estimate |= remnant->is_estimate;
    }
    tw_text_append(&comment, *via.text ? tw_text_phrase("via %s", via.text).text : "");
    tw_text_append(&comment, entry.call == TW_CALL_UNPLACED ? "from " TW_UNKNOWN_LINE : "");
    if (entry.type == TW_ENTRY_LEFT) {
        tw_text_append(&comment, is_growing ? "grows as the job runs" : "");
        tw_text_append(&comment, is_estimate && entry.count > 1 ? "an upper bound" : "");
    }
    tw_entry_write(out, &entry);
    tw_text_line(out, "%s%s", *comment.text ? "  # " : "", comment.text);
}

void tw_baseline_write(FILE *out, const json_object *job)
{
    struct tw_list remnants = tw_remnants_of(job), same;
    write_head(out, job);
    fputs(remnants.count ? "\n" : "", out);
    for (size_t at = 0; tw_remnants_next(&remnants, &at, tw_remnants_share_name, &same);)
        write_entry(out, &same);
    tw_remnants_clear(&remnants);
}
