#include "document/vocabulary.h"

#include <math.h>
#include <stdlib.h>

#include "base/phrase.h"
#include "base/words.h"
#include "document/fields.h"
#include "shim/common/paths.h"

enum {
    MAX_SENTENCES = 32
};

const char *const tw_state_names[] = {"running", "finished", "died", "lost", NULL};
const char *const tw_finding_names[] = {[TW_FINDING_INVALID_FREE] = "invalid_free",
                                        [TW_FINDING_CALL_AFTER_FINALIZE] = "call_after_finalize",
                                        [TW_FINDING_FAILED_CALL] = "failed_call",
                                        [TW_FINDING_TYPES] = NULL};

/* After a colon, the libraries' names may follow. */
#define BYPASSED                                                                                   \
    "Calls that bypass typewatch (by RTLD_DEEPBIND, or to a second MPI) were not counted"

static const struct {
    uint32_t bit;
    bool spoils_counts;
    const char *text;
} gap_words[] = {
    {TW_GAP_UNKNOWN_MPI, true,
     "A rank uses an MPI library that typewatch does not know, so its calls were only forwarded."},
    {TW_GAP_NO_MEMORY, true, "Memory ran out, so some handles were not counted."},
    {TW_GAP_RANK_LIMIT, true, "Some ranks were not watched: the daemon's limit was reached."},
    {TW_GAP_BAD_RECORD, true, "A rank was dropped for a malformed record: see the daemon's log."},
    {TW_GAP_LAST_WORDS, true, "A rank ended before its last counts had reached a daemon."},
    {TW_GAP_EARLIER, true, "What was stored of this job earlier could not be read."},
    {TW_GAP_BYPASSED, true, BYPASSED "."},
    {TW_GAP_NO_REQUESTS, true,
     "Requests were asked for, but not watched: a rank had not preloaded the " TW_REQUESTS_NAME
     " that came with its " TW_SHIM_NAME "."},
    {TW_GAP_SITE_LIMIT, false,
     "The limit on sites was reached. Totals are exact; later sites are shown as overflow."},
    {TW_GAP_FINDING_LIMIT, false, "The limit on findings was reached; later ones are not listed."},
    {TW_GAP_REGION_LIMIT, false, "The limit on regions was reached; later ones are not listed."},
    {TW_GAP_LEFTOVER_LIMIT, false,
     "The limit on launches' sites was reached; later ones list only what leaks or is new."},
    {TW_GAP_TRACE_CUT, false,
     "A trace was cut short: its size limit was reached, or it could not be written."},
    {TW_GAP_BAD_WATCH, false,
     "TYPEWATCH_WATCH is not a list of kinds, so the default kinds were watched."},
    {TW_GAP_BAD_LIMITS, false,
     "TYPEWATCH_LIMITS is not a list like communicators=32766,files=none, so it was ignored."},
};
static const size_t gap_count = sizeof gap_words / sizeof *gap_words;

/* A kind's plural stands between the two parts. */
static const struct {
    uint32_t bit;
    const char *before, *after;
} kind_gap_words[] = {
    {TW_KIND_GAP_BINDING, "Open MPI's Fortran and C++ bindings make ",
     " without its C calls, so those were not counted."},
    {TW_KIND_GAP_UNSEEN, "The program freed ",
     " that typewatch did not see being made, so it may hold more than were counted."},
    {TW_KIND_GAP_OPTIONAL, "Some calls that make ",
     ", which only newer MPIs have, could not be watched from the start."},
    {TW_KIND_GAP_BYPASSED, "A plugin that bypasses typewatch (by RTLD_DEEPBIND) makes or frees ",
     ", which were not counted."},
    {TW_KIND_GAP_SOME_RANKS, "Only some of the ranks watched ", "."},
};

void tw_sentences_add(json_object *list, const char *sentence)
{
    if (!sentence || tw_json_length(list) >= MAX_SENTENCES)
        return;
    for (size_t i = 0; i < tw_json_length(list); i++)
        if (tw_json_string_at(list, i) && strcmp(tw_json_string_at(list, i), sentence) == 0)
            return;
    tw_json_append(list, tw_json_new_string(sentence));
}

void tw_sentences_add_all(json_object *list, const json_object *sentences)
{
    for (size_t i = 0; i < tw_json_length(sentences); i++)
        tw_sentences_add(list, tw_json_string_at(sentences, i));
}

static void add_sentence(json_object *job, const char *key, const char *sentence)
{
    if (!json_object_is_type(tw_json_get(job, key), json_type_array))
        tw_json_set(job, key, tw_json_array());
    tw_sentences_add(tw_json_get(job, key), sentence);
}

void tw_document_add_reason(json_object *document, const char *reason)
{
    tw_json_set_bool(document, "complete", false);
    add_sentence(document, "incomplete_reasons", reason);
}

const char *tw_job_batch_id(const json_object *job)
{
    const char *alias = tw_json_text(job, "scheduler_alias");
    return *alias ? alias : tw_json_text(job, "scheduler_id");
}

void tw_document_add_note(json_object *document, const char *note)
{
    add_sentence(document, "notes", note);
}

bool tw_gaps_spare_counts(uint32_t gaps)
{
    for (size_t i = 0; i < gap_count; i++)
        if (gaps & gap_words[i].bit && gap_words[i].spoils_counts)
            return false;
    return true;
}

void tw_gaps_to_document(const struct tw_job *job, json_object *document)
{
    uint32_t gaps = job->bypassers[0] ? job->gaps & ~TW_GAP_BYPASSED : job->gaps;
    tw_json_set_bool(document, "complete", true);
    tw_json_set(document, "incomplete_reasons", tw_json_array());
    tw_json_set(document, "notes", tw_json_array());
    if (job->bypassers[0]) {
        char reason[sizeof BYPASSED + sizeof job->bypassers + 2];
        snprintf(reason, sizeof reason, BYPASSED ": %s.", job->bypassers);
        tw_document_add_reason(document, reason);
    }
    for (size_t i = 0; i < gap_count; i++)
        if (gaps & gap_words[i].bit)
            (gap_words[i].spoils_counts ? tw_document_add_reason
                                        : tw_document_add_note)(document, gap_words[i].text);
}

static void take_gaps(struct tw_job *job, const json_object *sentences, uint32_t otherwise)
{
    static const char named[] = BYPASSED ": ";
    for (size_t at = 0; at < tw_json_length(sentences); at++) {
        const char *sentence = tw_json_string_at(sentences, at);
        uint32_t bit = otherwise;
        for (size_t i = 0; sentence && i < gap_count; i++)
            if (strcmp(sentence, gap_words[i].text) == 0)
                bit = gap_words[i].bit;
        if (sentence && strncmp(sentence, named, strlen(named)) == 0) {
            const char *names = sentence + strlen(named);
            char *copy = tw_text_clean(names, strlen(names) - (*names != '\0'));
            tw_job_add_bypasser(job, copy ? copy : "");
            free(copy);
            bit = TW_GAP_BYPASSED;
        }
        job->gaps |= bit;
    }
}

void tw_gaps_from_document(struct tw_job *job, const json_object *document)
{
    /* Another release may word a reason differently; the job must stay incomplete. */
    take_gaps(job, tw_json_get(document, "incomplete_reasons"), TW_GAP_EARLIER);
    take_gaps(job, tw_json_get(document, "notes"), 0);
}

static struct tw_phrase kind_gap_sentence(size_t row, enum tw_kind kind)
{
    return tw_text_phrase("%s%s%s", kind_gap_words[row].before, tw_kinds[kind].plural,
                          kind_gap_words[row].after);
}

/* The datatypes' block is the job itself, which these must not make incomplete. */
static const char *kind_gaps_key(enum tw_kind kind)
{
    return kind == TW_KIND_DATATYPE ? "notes" : "incomplete_reasons";
}

void tw_kind_gaps_to_block(enum tw_kind kind, uint32_t gaps, json_object *block)
{
    if (kind != TW_KIND_DATATYPE) {
        tw_json_set_bool(block, "complete", !gaps);
        tw_json_set(block, kind_gaps_key(kind), tw_json_array());
    }
    for (size_t i = 0; i < sizeof kind_gap_words / sizeof *kind_gap_words; i++)
        if (gaps & kind_gap_words[i].bit)
            add_sentence(block, kind_gaps_key(kind), kind_gap_sentence(i, kind).text);
}

uint32_t tw_kind_gaps_from_block(enum tw_kind kind, const json_object *block)
{
    const json_object *sentences = tw_json_get(block, kind_gaps_key(kind));
    uint32_t gaps = 0;
    for (size_t at = 0; tw_json_string_at(sentences, at); at++)
        for (size_t i = 0; i < sizeof kind_gap_words / sizeof *kind_gap_words; i++)
            if (strcmp(tw_json_string_at(sentences, at), kind_gap_sentence(i, kind).text) == 0)
                gaps |= kind_gap_words[i].bit;
    return gaps;
}

int tw_kind_named(const char *name)
{
    return name ? tw_kind_find(name, strlen(name)) : -1;
}

json_object *tw_kinds_to_json(uint32_t kinds)
{
    json_object *names = tw_json_array();
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (kinds & TW_KIND_BIT(kind))
            tw_json_append(names, tw_json_new_string(tw_kinds[kind].name));
    return names;
}

uint32_t tw_kinds_of(const json_object *names)
{
    uint32_t kinds = 0;
    for (size_t i = 0; i < tw_json_length(names); i++) {
        int kind = tw_kind_named(tw_json_string_at(names, i));
        kinds |= kind < 0 ? 0 : TW_KIND_BIT(kind);
    }
    return kinds;
}

uint32_t tw_watched_of(const json_object *document)
{
    const json_object *names = tw_json_get(document, "watched");
    return names ? tw_kinds_of(names) : TW_KIND_BIT(TW_KIND_DATATYPE);
}

json_object *tw_words_to_json(const struct tw_list *words)
{
    json_object *array = tw_json_array();
    for (size_t i = 0; i < words->count; i++)
        tw_json_append(array, tw_json_new_string(words->items[i]));
    return array;
}

struct tw_list tw_words_of(const json_object *array)
{
    struct tw_list words = {0};
    for (size_t i = 0; tw_json_string_at(array, i); i++)
        tw_list_add_text(&words, tw_json_string_at(array, i));
    return words;
}

static const char *const judged_names[] = {"", "too_short", "hoard", "leak", NULL};

void tw_json_set_judged(json_object *row, enum tw_judged judged)
{
    tw_json_set_string(row, "judged", judged ? judged_names[judged] : NULL);
}

enum tw_judged tw_judged_of(const json_object *row)
{
    int judged = tw_word_index(tw_json_text(row, "judged"), judged_names);
    return judged < 0 ? TW_JUDGED_NO_LEAK : (enum tw_judged)judged;
}

json_object *tw_counts_to_json(struct tw_counts counts)
{
    json_object *json = tw_json_object_for(4);
    tw_json_set_int(json, "created", counts.created);
    tw_json_set_int(json, "committed", counts.committed);
    tw_json_set_int(json, "freed", counts.freed);
    tw_json_set_int(json, "live", tw_counts_live(counts));
    return json;
}

struct tw_counts tw_counts_of(const json_object *owner)
{
    return (struct tw_counts){tw_json_count(owner, "created"), tw_json_count(owner, "committed"),
                              tw_json_count(owner, "freed")};
}

void tw_json_set_seconds_left(json_object *owner, double seconds)
{
    tw_json_set(owner, "seconds_left",
                isfinite(seconds) ? tw_json_new_int(llround(fmin(seconds, 0x1p52))) : NULL);
}

json_object *tw_sample_to_json(const struct tw_sample *sample)
{
    json_object *entry = tw_json_object();
    tw_json_set_time(entry, "time", sample->time);
    tw_json_set(entry, "counts", tw_counts_to_json(sample->counts));
    tw_json_set_int(entry, "low", sample->low);
    tw_json_set_int(entry, "high", sample->high);
    tw_json_set_int(entry, "rss_bytes", sample->rss_bytes);
    return entry;
}

struct tw_sample tw_sample_of(const json_object *entry)
{
    return (struct tw_sample){tw_json_time(entry, "time"), tw_counts_of(entry),
                              tw_json_int(entry, "low"), tw_json_int(entry, "high"),
                              tw_json_int(entry, "rss_bytes")};
}

struct tw_trend tw_trend_of(const json_object *row)
{
    return (struct tw_trend){tw_json_double(row, "growth_per_minute"),
                             tw_json_bool(row, "growing") || tw_json_is(row, "verdict", "growing")};
}

struct tw_figures tw_figures_of(const json_object *row)
{
    struct tw_figures figures = {tw_counts_of(row), tw_json_int(row, "peak"), tw_trend_of(row),
                                 .ignored_live = tw_json_int(row, "ignored_live")};
    /* The top level is the datatypes' block, but its `bytes` are those of all kinds. */
    figures.bytes = tw_json_int(row, tw_json_get(row, "handles") ? "datatype_bytes" : "bytes");
    figures.ignored_bytes = tw_json_int(row, "ignored_bytes");
    if (tw_json_bool(row, "ignored")) {
        figures.ignored_bytes = figures.bytes;
        figures.ignored_live = tw_counts_live(figures.counts);
        return figures;
    }
    figures.peak_not_ignored =
        tw_json_get(row, "peak_not_ignored") ? tw_json_int(row, "peak_not_ignored") : figures.peak;
    figures.misuses = tw_json_int(row, tw_json_get(row, "count")          ? "count"
                                       : tw_json_get(row, "misuse_count") ? "misuse_count"
                                                                          : "finding_count");
    return figures;
}

double tw_row_harm(const json_object *row)
{
    struct tw_figures figures = tw_figures_of(row);
    if (tw_json_is(row, "state", "firing"))
        return TW_HARM_URGENT;
    if (figures.misuses <= 0 || !tw_json_get(row, "count"))
        return tw_figures_harm(&figures);
    /* Findings come in another order on each node, so their keys break the ties. */
    return (double)figures.misuses + (double)tw_row_key(tw_finding_fields, row) / 0x1p65;
}

double tw_site_harm(const json_object *site)
{
    struct tw_figures figures = tw_figures_of(site);
    int kind = tw_kind_named(tw_json_string(site, "handle"));
    return tw_figures_harm_among_kinds(&figures, kind < 0 ? TW_KIND_DATATYPE : kind);
}

bool tw_site_is_in_use(const json_object *site)
{
    struct tw_figures figures = tw_figures_of(site);
    return tw_figures_are_in_use(&figures, tw_kind_named(tw_json_string(site, "handle"))) &&
           !tw_judged_of(site);
}

struct tw_block tw_block_at(const json_object *document, size_t index)
{
    struct tw_json_member at = {.object = tw_json_get(document, "handles")};
    if (index == 0)
        return (struct tw_block){tw_kinds[TW_KIND_DATATYPE].name, (json_object *)document};
    while (tw_json_next(&at))
        if (--index == 0)
            return (struct tw_block){at.key, at.value};
    return (struct tw_block){0};
}

json_object *tw_block_of(const json_object *document, enum tw_kind kind)
{
    json_object *block = tw_json_get(tw_json_get(document, "handles"), tw_kinds[kind].name);
    return kind == TW_KIND_DATATYPE ? (json_object *)document : block;
}

const json_object *tw_block_site(const json_object *block, const char *id)
{
    const json_object *sites = tw_json_get(block, "sites");
    for (size_t i = 0; i < tw_json_length(sites); i++)
        if (tw_json_is(tw_json_at(sites, i), "id", id))
            return tw_json_at(sites, i);
    return NULL;
}

const char *tw_row_site_id(const json_object *row)
{
    return tw_json_string(row, tw_json_get(row, "counts") ? "id" : "site_id");
}

int32_t tw_rank_number_of(const json_object *row)
{
    return tw_json_get(row, "rank") ? (int32_t)tw_json_int(row, "rank") : -1;
}

bool tw_row_has_rank(const json_object *row, int32_t rank)
{
    return tw_ranges_text_has(tw_json_string(row, "rank_ranges"), rank);
}

const char *tw_row_blamed_ranks(const json_object *row)
{
    const char *growing = tw_json_text(row, "growing_ranks");
    return *growing ? growing : tw_json_string(row, "rank_ranges");
}

json_object *tw_ranges_json(const struct tw_ranges *ranges)
{
    char *text = tw_ranges_format(ranges);
    json_object *json = tw_json_new_string(text ? text : "");
    free(text);
    return json;
}
