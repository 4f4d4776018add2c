/* What a reader must know beside the counts: reasons for doubt, and notes. */
#include <sys/param.h>

#include "model/kind_words.h"
#include "views/text_parts.h"

json_object *tw_text_reasons(const json_object *job)
{
    json_object *reasons = tw_json_array();
    const json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++)
        tw_sentences_add_all(reasons, tw_json_get(block, "incomplete_reasons"));
    return reasons;
}

bool tw_text_lacks_requests(const json_object *job)
{
    uint32_t watched = tw_watched_of(job);
    return watched && !(watched & TW_KIND_BIT(TW_KIND_REQUEST)) &&
           !tw_json_is(job, "verdict", "unseen");
}

json_object *tw_text_notes(const json_object *job)
{
    json_object *notes = tw_json_array();
    uint32_t watched = tw_watched_of(job), others = TW_DEFAULT_KINDS & ~watched;
    bool are_few = __builtin_popcount(watched) < __builtin_popcount(others);
    if (watched && others && !tw_json_is(job, "verdict", "unseen"))
        tw_sentences_add(notes, tw_text_phrase(are_few ? "Only %s were watched."
                                                       : "The job's %s were not watched.",
                                               tw_kinds_plurals(are_few ? watched : others).text)
                                    .text);
    tw_sentences_add_all(notes, tw_json_get(job, "notes"));
    return notes;
}

size_t tw_text_write_sentences(FILE *out, const char *label, const json_object *list, size_t limit)
{
    size_t length = tw_json_length(list), shown = MIN(length, limit);
    for (size_t i = 0; out && i < shown; i++) {
        const char *sentence = tw_json_string_at(list, i);
        bool last_of_more = i + 1 == shown && shown < length;
        tw_text_line(out, "  %s: %s%s", label, sentence ? sentence : "",
                     last_of_more ? tw_text_phrase(" (and %zu more)", length - shown).text : "");
    }
    return shown;
}

size_t tw_text_write_caveats(FILE *out, const json_object *job, size_t reasons, size_t notes)
{
    json_object *all_reasons = tw_text_reasons(job), *all_notes = tw_text_notes(job);
    size_t lines = tw_text_write_sentences(out, "incomplete", all_reasons, reasons);
    lines += tw_text_write_sentences(out, "note", all_notes, notes);
    json_object_put(all_reasons);
    json_object_put(all_notes);
    return lines;
}

void tw_text_write_why_unseen(FILE *out, const json_object *job)
{
    bool has_ranks = tw_json_int(job, "rank_count") > 0;
    /* A job's reasons say what went wrong, and guesses would only mislead. */
    if (!has_ranks && tw_json_length(tw_json_get(job, "incomplete_reasons")) > 0)
        return;
    if (!has_ranks)
        fputs(
            "  The program may not have reached MPI_Init, may have MPI linked in statically, or\n"
            "  may call it through ctypes.CDLL or dlsym; a container or script may have dropped\n"
            "  LD_PRELOAD, as -ilp64, -genvnone and --export=NONE do for a launcher in a script;\n"
            "  or the ranks ran on nodes that lack typewatch or this state directory.\n",
            out);
    fputs("  find out: typewatch doctor PROGRAM\n", out);
}
