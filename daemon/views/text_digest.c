/* The short account of sites and findings, and `run`'s closing summary made of it. */
#include <string.h>
#include <sys/param.h>

#include "views/text_parts.h"

enum {
    LINE_WIDTH = 100,
    CLOSING_LINES = 15,
    LEAST_SITE_LINES = 5,
    LIMIT_LINES = 2,
    GENERATED_ID_LENGTH = 12,
    SHORT_ID_LENGTH = 6,
};

int tw_text_count_width(const json_object *job)
{
    int64_t most = tw_text_total(job, "finding_count");
    const json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++)
        most = MAX(most, tw_json_count(block, "live"));
    return (int)strlen(tw_format_count(most).text);
}

void tw_text_write_entry(FILE *out, int width, struct tw_phrase count, const char *what,
                         const char *facts)
{
    tw_text_line(out, "  %*s %s   %s", width, count.text, what, facts);
}

void tw_text_write_site(FILE *out, int width, const json_object *site, const char *count)
{
    int64_t number = tw_json_count(site, count);
    struct tw_phrase what = tw_text_noun(site, number);
    tw_text_append(&what, tw_text_size(site).text);
    what = tw_text_phrase("%s   %s", what.text,
                          tw_text_clip(tw_text_site_calls(site).text, LINE_WIDTH).text);
    tw_text_write_entry(out, width, tw_text_figure(site, number), what.text,
                        tw_text_site_facts(site).text);
}

void tw_text_write_place(FILE *out, int width, const json_object *row)
{
    tw_text_line(out, "  %*s %s   %s", width, "", tw_text_site_place(row, TW_TEXT_PLACE_WIDTH).text,
                 tw_text_blamed(row).text);
}

static bool is_kept_or_in_use(const json_object *site)
{
    struct tw_figures figures = tw_figures_of(site);
    return (tw_figures_are_kept_once(&figures) && !tw_judged_of(site)) || tw_site_is_in_use(site);
}

bool tw_text_is_harmless(const json_object *site)
{
    return is_kept_or_in_use(site) && !tw_json_bool(site, "leads");
}

static bool is_to_blame(const json_object *site)
{
    return tw_json_bool(site, "leads") ||
           (tw_text_holds_or_grew(site) && !tw_json_bool(site, "ignored"));
}

static bool leaks_or_ran_out(const json_object *job)
{
    return tw_json_is(job, "condition", "leaking") || tw_json_is(job, "condition", "exhausted");
}

bool tw_text_has_sites(const json_object *job)
{
    return tw_text_total(job, "live") > 0 || leaks_or_ran_out(job);
}

bool tw_text_misuse_leads(const json_object *job)
{
    return tw_text_total(job, "misuse_count") > 0 && !leaks_or_ran_out(job);
}

bool tw_text_has_worse(const json_object *job, const json_object *sites)
{
    for (size_t i = 0; i < tw_json_length(sites); i++)
        if (is_to_blame(tw_json_at(sites, i)) && !is_kept_or_in_use(tw_json_at(sites, i)))
            return true;
    return tw_text_misuse_leads(job);
}

/* Live handles by their kind, as tw_text_amounts takes them. */
struct tally {
    json_object *amounts;
    int64_t live, sites, hoards; /* the last: sites that grew, and hold nothing now */
    double bytes;
};

static void add_live(struct tally *tally, const json_object *row, int64_t live, double bytes)
{
    const char *handle = tw_json_text(row, "handle");
    tw_json_set_int(tally->amounts, handle, tw_json_int(tally->amounts, handle) + live);
    tally->live += live;
    tally->bytes += bytes;
}

static void add_entry(struct tally *tally, const json_object *entry)
{
    add_live(tally, entry, tw_json_count(entry, "live"), tw_json_double(entry, "bytes"));
    *(tw_json_count(entry, "live") > 0 ? &tally->sites : &tally->hoards) +=
        tw_json_get(entry, "rows") ? tw_json_int(entry, "rows") : 1;
}

/* What a list of sites leaves unnamed. `rest` includes the sites that the document has cut. */
struct unnamed {
    struct tally rest, listed, kept, in_use, ignored;
};

/* At first that is everything. */
static struct unnamed unnamed_of(const json_object *job)
{
    struct unnamed unnamed = {.rest.amounts = tw_json_object(),
                              .kept.amounts = tw_json_object(),
                              .in_use.amounts = tw_json_object(),
                              .ignored.amounts = tw_json_object()};
    json_object *kinds = tw_text_kinds(job, NULL), *kind;
    for (size_t i = 0; (kind = tw_json_at(kinds, i)); i++) {
        struct tw_figures all = tw_figures_of(kind);
        add_live(&unnamed.rest, kind, tw_json_count(kind, "live") - all.ignored_live,
                 (double)all.bytes - (double)all.ignored_bytes);
        add_live(&unnamed.kept, kind, 0, 0);
        add_live(&unnamed.ignored, kind, all.ignored_live, (double)all.ignored_bytes);
    }
    json_object_put(kinds);
    return unnamed;
}

/* Takes over the tally's amounts. `follows` says whether a line stands above this one. */
static bool write_tally(FILE *out, bool follows, struct tally tally, const char *origin)
{
    struct tw_phrase words = tw_text_phrase("%s %s", tw_text_amounts(tally.amounts).text, origin);
    tw_text_append(&words,
                   tally.bytes >= TW_MANY_BYTES ? tw_text_about_bytes(tally.bytes).text : "");
    if (tally.live <= 0)
        words = (struct tw_phrase){""};
    if (tally.hoards > 0)
        words = tw_text_phrase("%s%s%s whose handles were freed only at exit", words.text,
                               *words.text ? ", and " : "",
                               tw_text_plural(tally.hoards, "other site").text);
    if (*words.text)
        tw_text_line(out, "  %s%s", follows ? "and " : "", words.text);
    json_object_put(tally.amounts);
    return follows || *words.text;
}

static void write_unnamed(FILE *out, bool follows, struct unnamed unnamed)
{
    struct tw_phrase others =
        tw_text_phrase("from %s", tw_text_plural(unnamed.listed.sites, "other site").text);
    unnamed.rest.hoards = unnamed.listed.hoards;
    follows = write_tally(out, follows, unnamed.rest,
                          unnamed.rest.live == unnamed.listed.live
                              ? others.text
                              : "from sites that are not listed here");
    follows = write_tally(out, follows, unnamed.kept,
                          unnamed.kept.live == 1 ? "that was made once and kept"
                                                 : "that were made once and kept");
    follows = write_tally(out, follows, unnamed.in_use,
                          unnamed.in_use.live == 1 ? "that shows no leak" : "that show no leak");
    write_tally(out, follows, unnamed.ignored, "from ignored sites");
}

static void take_from_rest(struct unnamed *unnamed, const json_object *entry)
{
    add_live(&unnamed->rest, entry, -tw_json_count(entry, "live"), -tw_json_double(entry, "bytes"));
}

static void leave_unnamed(struct unnamed *unnamed, const json_object *entry)
{
    struct tally *harmless = tw_site_is_in_use(entry) ? &unnamed->in_use : &unnamed->kept;
    add_entry(tw_text_is_harmless(entry) ? harmless : &unnamed->listed, entry);
    if (tw_text_is_harmless(entry))
        take_from_rest(unnamed, entry);
}

void tw_text_write_top_sites(FILE *out, const json_object *job, size_t lines)
{
    json_object *groups = tw_text_site_groups(job, NULL, TW_TEXT_PLACE_WIDTH), *entry;
    json_object *first = tw_json_array(); /* of thousands, only those that may get a line */
    struct unnamed unnamed = unnamed_of(job);
    size_t harmless = 0, others = 0, shown = 0;
    bool has_kept = false, has_in_use = false;
    for (size_t i = 0; (entry = tw_text_entry(tw_json_at(groups, i)));
         i++, json_object_put(entry)) {
        if (!is_to_blame(entry))
            continue;
        *(tw_site_is_in_use(entry) ? &has_in_use : &has_kept) |= tw_text_is_harmless(entry);
        if ((tw_text_is_harmless(entry) ? harmless++ : others++) < lines)
            tw_json_append(first, json_object_get(entry));
        else
            leave_unnamed(&unnamed, entry);
    }
    /* With nothing worse to show, even harmless sites are named. */
    bool folds = tw_text_has_worse(job, first);
    size_t room = (lines - 1 - has_kept - has_in_use - (unnamed.ignored.live > 0)) / 2;
    int width = tw_text_count_width(job);
    for (size_t i = 0; (entry = tw_json_at(first, i)); i++) {
        if (shown == room || (folds && tw_text_is_harmless(entry))) {
            leave_unnamed(&unnamed, entry);
            continue;
        }
        tw_text_write_site(out, width, entry, "live");
        tw_text_write_place(out, width, entry);
        take_from_rest(&unnamed, entry);
        shown++;
    }
    json_object_put(first);
    json_object_put(groups);
    write_unnamed(out, shown > 0, unnamed);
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
    hash = tw_hash_string(hash, tw_json_text(finding, "handle"));
    return tw_hash_number(
        tw_hash_string(hash, tw_text_site_place(finding, TW_TEXT_PLACE_WIDTH).text),
        tw_json_bool(finding, "ignored"));
}

size_t tw_text_write_top_findings(FILE *out, const json_object *job, size_t limit)
{
    json_object *all = tw_text_findings(job, NULL);
    json_object *distinct = tw_text_sum_rows(all, tw_finding_fields, look_of_finding, NULL);
    json_object_put(all);
    struct tw_list findings = tw_text_sort_rows(distinct, tw_row_harm);
    int64_t rest = tw_text_total(job, "misuse_count");
    int width = tw_text_count_width(job);
    size_t shown = 0;
    while (shown < findings.count && shown < limit && tw_row_harm(findings.items[shown]) > 0) {
        json_object *finding = findings.items[shown++];
        rest -= tw_json_int(finding, "count");
        if (!out)
            continue;
        struct tw_phrase facts = tw_text_ranks(tw_json_string(finding, "rank_ranges"));
        tw_text_append(&facts, history_of(finding).text);
        tw_text_write_entry(out, width, tw_text_figure(finding, tw_json_int(finding, "count")),
                            tw_text_phrase("MISUSE %s", tw_text_finding(finding).text).text,
                            facts.text);
        tw_text_write_place(out, width, finding);
    }
    tw_list_clear(&findings, NULL);
    json_object_put(distinct);
    if (out && rest > 0)
        tw_text_write_entry(out, width, tw_text_figure(NULL, rest), "MISUSE elsewhere", "");
    return 2 * shown + (rest > 0);
}

static void write_clean(FILE *out, const json_object *job)
{
    int64_t created = tw_text_total(job, "created"), alerts = tw_text_total(job, "alert_count");
    struct tw_phrase facts = tw_text_phrase("%s created", tw_format_count(created).text);
    if (created == 0)
        facts = tw_text_phrase("none created");
    else if (tw_text_total(job, "live") == 0)
        facts = tw_text_phrase("%s and freed", facts.text);
    facts = tw_text_phrase("%s on %s", facts.text,
                           tw_text_plural(tw_json_int(job, "rank_count"), "rank").text);
    if (alerts > 0)
        facts =
            tw_text_phrase("%s; %s on the way", facts.text, tw_text_plural(alerts, "alert").text);
    tw_text_line(out, "typewatch: %s (%s)", tw_text_headline(job), facts.text);
    json_object *limits = tw_text_limits(job, TW_CONCERN_URGENT);
    tw_text_write_sentences(out, "limit", limits, LIMIT_LINES);
    json_object_put(limits);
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
    /* The headline names a limit that was reached. */
    json_object *limits =
        tw_json_is(job, "condition", "exhausted") ? NULL : tw_text_limits(job, TW_CONCERN_PRESSING);
    size_t left = CLOSING_LINES - 2 - tw_text_write_top_findings(NULL, job, 2);
    size_t notes = left - tw_text_write_caveats(NULL, job, 2, 2) >= LEAST_SITE_LINES ? 2 : 1;
    left -= tw_text_write_caveats(NULL, job, 2, notes);
    size_t limit_lines =
        tw_text_write_sentences(NULL, "limit", limits, MIN(LIMIT_LINES, left - LEAST_SITE_LINES));
    bool misuse_leads = tw_text_misuse_leads(job);
    bool tallies = tw_job_has_launches(job) && left - limit_lines > LEAST_SITE_LINES;
    tw_text_line(out, "typewatch: %s", tw_text_headline(job));
    if (misuse_leads)
        tw_text_write_top_findings(out, job, 2);
    tw_text_write_top_sites(out, job, left - limit_lines - tallies);
    if (!misuse_leads)
        tw_text_write_top_findings(out, job, 2);
    if (tallies)
        tw_text_line(out, "  launches: %s", tw_text_launch_tally(job).text);
    tw_text_write_sentences(out, "limit", limits, limit_lines);
    tw_text_write_caveats(out, job, 2, notes);
    json_object_put(limits);
}

void tw_text_write_closing(FILE *out, json_object *job, bool is_stored)
{
    if (tw_json_is(job, "verdict", "unseen")) {
        tw_text_line(out, "typewatch: %s", tw_text_headline(job));
        tw_text_write_caveats(out, job, 3, 3);
        tw_text_write_why_unseen(out, job);
    } else if (tw_json_is(job, "condition", "clean")) {
        write_clean(out, job);
        tw_text_write_caveats(out, job, 2, 2);
    } else {
        write_trouble(out, job);
        if (is_stored)
            write_pointer(out, tw_json_text(job, "id"));
    }
}
