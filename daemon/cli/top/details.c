#include "cli/top/details.h"

#include "views/text_parts.h"

enum {
    PREVIEWED_SITES = 40
};

/* The short form starts at the user's own frame, since only a few lines of it may show. */
static void write_frames(FILE *out, const json_object *stack, bool in_full)
{
    if (in_full) {
        tw_text_write_frames(out, 0, stack);
        return;
    }
    bool reached = false;
    struct tw_phrase via = tw_text_via(stack);
    for (size_t i = 0; i < tw_json_length(stack); i++) {
        const json_object *frame = tw_json_at(stack, i);
        bool leads = frame == tw_text_lead(stack);
        reached |= leads;
        if (reached)
            tw_text_line(out, "  %s", tw_text_frame_via(frame, leads ? via.text : "").text);
    }
}

static void write_blamed(FILE *out, const json_object *row, bool in_full)
{
    struct tw_phrase words = tw_text_blamed(row);
    if (in_full)
        tw_text_write_blamed(out, 0, row);
    else if (*words.text)
        tw_text_line(out, "%s", words.text);
}

static void write_site_stack(FILE *out, const json_object *site, bool in_full)
{
    if (in_full)
        fputc('\n', out);
    write_frames(out, tw_json_get(site, "stack"), in_full);
    if (tw_call_has_no_line(tw_json_text(site, "call")))
        fputs("  " TW_UNKNOWN_LINE "\n", out);
    if (tw_json_bool(site, "truncated"))
        fputs("  (and outer frames that were not recorded)\n", out);
}

void tw_describe_site(FILE *out, const struct tw_table_source *source, const json_object *row,
                      bool in_full)
{
    (void)source;
    tw_text_line(out, "%s", tw_text_site_calls(row).text);
    struct tw_phrase facts = in_full ? (struct tw_phrase){""} : tw_text_size(row);
    struct tw_phrase division = tw_text_division(row);
    tw_text_append(&facts, tw_text_site_facts(row).text);
    if (in_full)
        tw_text_line(out, "%s", tw_text_totals(row).text);
    tw_text_line(out, "%s", facts.text);
    write_blamed(out, row, in_full);
    if (*division.text)
        tw_text_line(out, "%s", division.text);
    write_site_stack(out, row, in_full);
}

static void write_related(FILE *out, const char *title, const json_object *stack, bool in_full)
{
    if (tw_json_length(stack) > 0)
        tw_text_line(out, "%s", title);
    write_frames(out, stack, in_full);
}

void tw_describe_finding(FILE *out, const struct tw_table_source *source, const json_object *row,
                         bool in_full)
{
    (void)source;
    struct tw_phrase title = tw_text_phrase(
        "%s%s", tw_json_bool(row, "ignored") ? "(ignored) " : "", tw_text_finding(row).text);
    tw_text_append(&title, tw_text_ranks(tw_json_string(row, "rank_ranges")).text);
    tw_text_line(out, "%s", title.text);
    write_blamed(out, row, in_full);
    write_frames(out, tw_json_get(row, "stack"), in_full);
    write_related(out, tw_text_made_in(row).text, tw_json_get(row, "created_stack"), in_full);
    write_related(out, "and first freed in", tw_json_get(row, "freed_stack"), in_full);
}

struct tw_phrase tw_own_live(const json_object *site)
{
    return tw_text_phrase("%s%s",
                          tw_json_get(tw_json_get(site, "counts"), "live") ? "" : "at most ",
                          tw_format_count(tw_json_int(site, "live_at_most")).text);
}

struct tw_phrase tw_own_growth(const json_object *site)
{
    if (tw_json_bool(site, "ignored"))
        return tw_text_phrase("ignored");
    if (!tw_json_bool(site, "growing"))
        return (struct tw_phrase){""};
    if (tw_judged_of(site) == TW_JUDGED_HOARD)
        return tw_text_phrase("hoarded");
    return tw_json_get(site, "growth_per_minute") ? tw_text_growth_of(site)
                                                  : tw_text_phrase("leak");
}

static struct tw_phrase own_amount(const json_object *site)
{
    struct tw_phrase words =
        tw_text_phrase("%s %s", tw_own_live(site).text,
                       tw_text_noun(site, tw_json_int(site, "live_at_most")).text);
    tw_text_append(&words, tw_own_growth(site).text);
    return words;
}

void tw_describe_rank(FILE *out, const struct tw_table_source *source, const json_object *row,
                      bool in_full)
{
    (void)in_full;
    json_object *sites = tw_text_rank_sites(source->job, source->only, row, NULL), *site;
    for (size_t i = 0; i < PREVIEWED_SITES && (site = tw_json_at(sites, i)); i++)
        tw_text_line(out, "%s: %s", own_amount(site).text, tw_text_site_place(site, SIZE_MAX).text);
    json_object_put(sites);
}

void tw_describe_rank_site(FILE *out, const struct tw_table_source *source, const json_object *row,
                           bool in_full)
{
    struct tw_phrase ranks = tw_text_ranks(tw_json_string(row, "growing_ranks"));
    tw_text_line(out, "%s", tw_text_site_calls(row).text);
    tw_text_line(out, "on rank %s: %s; in the job: %s%s%s", tw_text_rank_label(source->rank).text,
                 own_amount(row).text, tw_format_count(tw_json_int(row, "job_live")).text,
                 *ranks.text ? ", with a leak on " : "", ranks.text);
    write_site_stack(out, row, in_full);
}
