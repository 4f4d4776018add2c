/* The short account of sites, findings and caveats, and `run`'s closing summary made of it. */
#include <stdlib.h>
#include <string.h>

#include "merge/sum.h"
#include "views/text_parts.h"

enum {
    LINE_WIDTH = 100,
    CLOSING_LINES = 15,
    LEAST_SITE_LINES = 5,
    GENERATED_ID_LENGTH = 12,
    SHORT_ID_LENGTH = 6,
};

int tw_text_count_width(const json_object *job)
{
    int64_t live = tw_json_count(job, "live"), findings = tw_json_int(job, "finding_count");
    return (int)strlen(tw_format_count(live > findings ? live : findings).text);
}

void tw_text_write_entry(FILE *out, int width, int64_t count, const char *what, const char *facts)
{
    tw_text_line(out, "  %*s  %s   %s", width, tw_format_count(count).text, what, facts);
}

static bool is_kept_once(const json_object *site)
{
    struct tw_figures figures = tw_figures_of(site);
    return tw_figures_are_kept_once(&figures);
}

static struct tw_phrase call_of(const json_object *site)
{
    return tw_text_clip(tw_text_site_call(site), LINE_WIDTH);
}

/* Sites that differ only in frames past the end of the line look the same. One that leaks stays
 * apart from one that does not, which its facts show. */
static uint64_t look_of_site(const json_object *site)
{
    uint64_t hash = tw_hash_string(tw_hash_string(TW_HASH_START, call_of(site).text),
                                   tw_text_site_place(site, TW_TEXT_PLACE_WIDTH).text);
    hash = tw_hash_number(hash, tw_json_bool(site, "growing"));
    return tw_hash_number(tw_hash_number(hash, tw_json_count(site, "live") > 0),
                          tw_json_bool(site, "ignored"));
}

json_object *tw_text_distinct_sites(const json_object *job)
{
    return tw_sum_rows(tw_json_get(job, "sites"), tw_site_fields, look_of_site);
}

struct tally {
    int64_t sites, live;
};

static void count_in(struct tally *tally, const json_object *site)
{
    tally->sites += tw_json_get(site, "rows") ? tw_json_int(site, "rows") : 1;
    if (tally->live < INT64_MAX / 4)
        tally->live += tw_json_count(site, "live");
}

static bool holds_types(const json_object *site)
{
    return tw_json_count(site, "live") > 0 && !tw_json_bool(site, "ignored");
}

static void write_site(FILE *out, const json_object *site, int width)
{
    tw_text_write_entry(out, width, tw_json_count(site, "live"), call_of(site).text,
                        tw_text_site_facts(site).text);
    tw_text_line(out, "  %*s  %s", width, "", tw_text_site_place(site, TW_TEXT_PLACE_WIDTH).text);
}

static void write_remainder(FILE *out, const json_object *job, int64_t live, struct tally listed)
{
    int width = tw_text_count_width(job);
    if (live > 0 && live == listed.live)
        tw_text_write_entry(
            out, width, live,
            tw_text_phrase("from %s", tw_text_plural(listed.sites, "other site").text).text, "");
    else if (live > 0)
        tw_text_write_entry(out, width, live, "from sites that are not listed here", "");
}

void tw_text_write_top_sites(FILE *out, const json_object *job, size_t lines)
{
    json_object *distinct = tw_text_distinct_sites(job);
    struct tw_list sites = tw_text_sort_rows(distinct, tw_row_harm);
    struct tally kept = {0}, suspects = {0}, shown = {0}, others = {0};
    for (size_t i = 0; i < sites.count; i++)
        if (holds_types(sites.items[i]))
            count_in(is_kept_once(sites.items[i]) ? &kept : &suspects, sites.items[i]);
    /* With nothing worse to show, even harmless sites are named. */
    if (suspects.sites == 0 || kept.sites < 2)
        kept = (struct tally){0};
    int64_t ignored = tw_json_int(job, "ignored_live");
    int64_t room = ((int64_t)lines - 1 - (kept.sites > 0) - (ignored > 0)) / 2;
    int width = tw_text_count_width(job);
    for (size_t i = 0; i < sites.count; i++) {
        json_object *site = sites.items[i];
        if (!holds_types(site) || (kept.sites > 0 && is_kept_once(site)))
            continue;
        if (room > 0)
            write_site(out, site, width);
        count_in(room-- > 0 ? &shown : &others, site);
    }
    tw_list_clear(&sites, NULL);
    json_object_put(distinct);
    write_remainder(out, job, tw_json_count(job, "live") - ignored - kept.live - shown.live,
                    others);
    if (kept.sites > 0)
        tw_text_line(out, "  %*s  from %s that each made one type a rank and kept it", width,
                     tw_format_count(kept.live).text, tw_text_plural(kept.sites, "site").text);
    if (ignored > 0)
        tw_text_write_entry(out, width, ignored, "from ignored sites", "");
}

/* Where its handle came from, which is all that may tell two findings apart. */
static struct tw_phrase history_of(const json_object *finding)
{
    json_object *made = tw_text_lead(tw_json_get(finding, "created_stack"));
    json_object *freed = tw_text_lead(tw_json_get(finding, "freed_stack"));
    struct tw_phrase words =
        tw_text_phrase("%s%s", made ? "made in " : "", made ? tw_text_frame(made).text : "");
    tw_text_append(
        &words, freed ? tw_text_phrase("first freed in %s", tw_text_frame(freed).text).text : "");
    return words;
}

static uint64_t look_of_finding(const json_object *finding)
{
    uint64_t hash = tw_hash_string(tw_hash_string(TW_HASH_START, tw_text_finding(finding).text),
                                   history_of(finding).text);
    return tw_hash_number(
        tw_hash_string(hash, tw_text_site_place(finding, TW_TEXT_PLACE_WIDTH).text),
        tw_json_bool(finding, "ignored"));
}

size_t tw_text_write_top_findings(FILE *out, const json_object *job, size_t limit)
{
    json_object *distinct =
        tw_sum_rows(tw_json_get(job, "findings"), tw_finding_fields, look_of_finding);
    struct tw_list findings = tw_text_sort_rows(distinct, tw_row_harm);
    int64_t rest = tw_json_int(job, "misuse_count");
    int width = tw_text_count_width(job);
    size_t shown = 0;
    while (shown < findings.count && shown < limit && tw_row_harm(findings.items[shown]) > 0) {
        json_object *finding = findings.items[shown++];
        rest -= tw_json_int(finding, "count");
        if (!out)
            continue;
        struct tw_phrase facts = tw_text_ranks(tw_json_string(finding, "rank_ranges"));
        tw_text_append(&facts, history_of(finding).text);
        tw_text_write_entry(out, width, tw_json_int(finding, "count"),
                            tw_text_phrase("MISUSE %s", tw_text_finding(finding).text).text,
                            facts.text);
        tw_text_line(out, "  %*s  %s", width, "",
                     tw_text_site_place(finding, TW_TEXT_PLACE_WIDTH).text);
    }
    tw_list_clear(&findings, NULL);
    json_object_put(distinct);
    if (out && rest > 0)
        tw_text_write_entry(out, width, rest, "MISUSE elsewhere", "");
    return 2 * shown + (rest > 0);
}

static size_t write_sentences(FILE *out, const char *label, const json_object *list, size_t limit)
{
    size_t length = tw_json_length(list), shown = length < limit ? length : limit;
    for (size_t i = 0; out && i < shown; i++) {
        const char *sentence = tw_json_string_at(list, i);
        bool last_of_more = i + 1 == shown && shown < length;
        tw_text_line(out, "  %s: %s%s", label, sentence ? sentence : "",
                     last_of_more ? tw_text_phrase(" (and %zu more)", length - shown).text : "");
    }
    return shown;
}

size_t tw_text_write_reasons(FILE *out, const json_object *job, size_t limit)
{
    return write_sentences(out, "incomplete", tw_json_get(job, "incomplete_reasons"), limit);
}

size_t tw_text_write_notes(FILE *out, const json_object *job, size_t limit)
{
    return write_sentences(out, "note", tw_json_get(job, "notes"), limit);
}

void tw_text_write_why_unseen(FILE *out, const json_object *job)
{
    bool has_ranks = tw_json_int(job, "rank_count") > 0;
    /* A job's reasons say what went wrong, and guesses would only mislead. */
    if (!has_ranks && tw_json_length(tw_json_get(job, "incomplete_reasons")) > 0)
        return;
    if (!has_ranks)
        fputs("  The program may not have reached MPI_Init, may have MPI linked in statically, or\n"
              "  may call it through ctypes.CDLL or dlsym; a launcher, container or script may\n"
              "  have dropped LD_PRELOAD; or the ranks ran on nodes that lack typewatch or this\n"
              "  state directory.\n",
              out);
    fputs("  find out: typewatch doctor PROGRAM\n", out);
}

static void write_clean(FILE *out, const json_object *job)
{
    struct tw_phrase facts = tw_text_phrase("%s created", tw_text_count(job, "created").text);
    if (tw_json_count(job, "created") == 0)
        facts = tw_text_phrase("none created");
    else if (tw_json_count(job, "live") == 0)
        facts = tw_text_phrase("%s and freed", facts.text);
    facts = tw_text_phrase("%s on %s", facts.text,
                           tw_text_plural(tw_json_int(job, "rank_count"), "rank").text);
    if (tw_json_int(job, "alert_count") > 0)
        facts = tw_text_phrase("%s; %s on the way", facts.text,
                               tw_text_plural(tw_json_int(job, "alert_count"), "alert").text);
    tw_text_line(out, "typewatch: %s (%s)", tw_text_headline(job), facts.text);
}

static void write_pointer(FILE *out, const char *id)
{
    size_t length = strlen(id);
    bool generated = length == GENERATED_ID_LENGTH && strspn(id, "0123456789abcdef") == length;
    tw_text_line(out, "  full report: typewatch report %.*s",
                 generated ? SHORT_ID_LENGTH : (int)length, id);
}

static void write_trouble(FILE *out, const json_object *job)
{
    size_t left = CLOSING_LINES - 2 - tw_text_write_reasons(NULL, job, 2) -
                  tw_text_write_top_findings(NULL, job, 2);
    size_t notes = tw_text_write_notes(NULL, job, left >= LEAST_SITE_LINES + 2 ? 2 : 1);
    tw_text_line(out, "typewatch: %s", tw_text_headline(job));
    tw_text_write_top_sites(out, job, left - notes);
    tw_text_write_top_findings(out, job, 2);
    tw_text_write_reasons(out, job, 2);
    tw_text_write_notes(out, job, notes);
}

void tw_text_write_closing(FILE *out, json_object *job, bool is_stored)
{
    if (tw_json_is(job, "verdict", "unseen")) {
        tw_text_line(out, "typewatch: %s", tw_text_headline(job));
        tw_text_write_reasons(out, job, 3);
        tw_text_write_notes(out, job, 3);
        tw_text_write_why_unseen(out, job);
    } else if (tw_json_is(job, "condition", "clean")) {
        write_clean(out, job);
        tw_text_write_notes(out, job, 2);
    } else {
        write_trouble(out, job);
        if (is_stored)
            write_pointer(out, tw_json_text(job, "id"));
    }
}
