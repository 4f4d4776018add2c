/* Which of a job's limits are worth a line, and what that line says. */
#include "document/limit_rows.h"
#include "model/kind_words.h"
#include "views/text_parts.h"

enum {
    MUCH_GROWTH = 100 << 20, /* bytes over a job's whole life */
};

static bool is_near(const json_object *limit)
{
    return tw_json_get(limit, "seconds_left") &&
           tw_json_int(limit, "seconds_left") < TW_NEAR_SECONDS;
}

/* A healthy job's memory also grows a little, and while the job sets itself up. */
static bool has_grown_much(const json_object *job, const json_object *limit)
{
    double rate = tw_json_double(limit, "growth_per_minute") / 60;
    double room = tw_json_double(limit, "limit") - tw_json_double(limit, "used");
    return rate * tw_job_seconds(job) >= MUCH_GROWTH && room < rate * TW_NEAR_SECONDS;
}

/* Communicators are so few that any leak of them will get to their limit. A hoard has given
 * them back by the end. */
static bool leaks_communicators(const json_object *job, const json_object *limit)
{
    int culprit = tw_kind_named(tw_json_string(tw_json_get(job, "headline"), "handle"));
    return tw_json_get(limit, "growth_per_minute") ||
           (culprit >= 0 && tw_kind_counts_toward(culprit, TW_KIND_COMMUNICATOR) &&
            tw_json_is(job, "condition", "leaking") && tw_json_int(limit, "used") > 0);
}

static enum tw_concern concern_of(const json_object *job, const json_object *limit)
{
    int resource = tw_resource_named(tw_json_string(limit, "resource"));
    if (resource < 0)
        return TW_CONCERN_NONE;
    if (is_near(limit) || tw_json_is(limit, "level", "critical") ||
        (resource == TW_RESOURCE_MEMORY && has_grown_much(job, limit)) ||
        (resource == TW_KIND_COMMUNICATOR && leaks_communicators(job, limit)))
        return TW_CONCERN_URGENT;
    /* A job is meant to use its memory, so there only growth is news. */
    double share = resource == TW_RESOURCE_MEMORY ? 0 : tw_limit_share(limit);
    return share >= 0.1                                               ? TW_CONCERN_PRESSING
           : share >= 0.01 || tw_json_get(limit, "growth_per_minute") ? TW_CONCERN_TELLING
                                                                      : TW_CONCERN_NONE;
}

static struct tw_phrase place_of(const json_object *limit)
{
    if (tw_json_get(limit, "rank"))
        return tw_text_phrase(" on rank %d", tw_rank_number_of(limit));
    const char *host = tw_json_text(limit, "host");
    return tw_text_phrase("%s%s", *host ? " on " : "", host);
}

/* The other kinds that the job holds and that draw on the limit of `limited`. */
static uint32_t sharers_of(const json_object *job, enum tw_kind limited)
{
    uint32_t users = 0;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (tw_kind_counts_toward(kind, limited) && tw_json_count(tw_block_of(job, kind), "live"))
            users |= TW_KIND_BIT(kind);
    return users & ~TW_KIND_BIT(limited);
}

static struct tw_phrase handle_use(const json_object *job, const json_object *limit,
                                   enum tw_kind limited)
{
    struct tw_phrase words =
        tw_text_phrase("%s %s%s%s", tw_limit_use_words(limit).text, tw_kinds[limited].plural,
                       limited == TW_KIND_FILE ? " (ulimit -n)" : "", place_of(limit).text);
    uint32_t sharers = sharers_of(job, limited);
    if (sharers)
        words = tw_text_phrase("%s, counting %s", words.text, tw_kinds_plurals(sharers).text);
    if (tw_json_get(limit, "growth_per_minute"))
        tw_text_append(&words, tw_text_growth(tw_json_double(limit, "growth_per_minute")).text);
    return words;
}

static struct tw_phrase memory_use(const json_object *limit)
{
    const char *source = tw_json_text(limit, "source");
    struct tw_phrase words = tw_text_phrase("%s of %s%smemory%s", tw_limit_use_words(limit).text,
                                            source, *source ? " " : "", place_of(limit).text);
    if (!tw_json_get(limit, "growth_per_minute"))
        return words;
    return tw_text_phrase("%s, growing by %s a minute", words.text,
                          tw_text_about_bytes(tw_json_double(limit, "growth_per_minute")).text);
}

static struct tw_phrase limit_words(const json_object *job, const json_object *limit)
{
    int resource = tw_resource_named(tw_json_string(limit, "resource"));
    bool is_memory = resource == TW_RESOURCE_MEMORY;
    struct tw_phrase words = is_memory ? memory_use(limit) : handle_use(job, limit, resource);
    tw_text_append(&words, tw_text_time_left(limit).text);
    tw_text_append(&words, tw_json_bool(limit, "reached") ? "reached" : "");
    double allowed = tw_json_time(job, "time_limit") - tw_json_time(job, "updated");
    if (tw_json_bool(limit, "after_time_limit"))
        words = tw_text_phrase("%s, but the scheduler ends the job first, in %s", words.text,
                               tw_text_about_span(allowed).text);
    if (tw_json_get(limit, "explained") && !tw_json_bool(limit, "explained"))
        words = tw_text_phrase("%s; leaking handles do not explain the growth", words.text);
    if (!tw_json_get(limit, "limit"))
        words = tw_text_phrase("%s; %s", words.text,
                               is_memory ? "the limit is not known"
                                         : "this MPI's limit is not known (set TYPEWATCH_LIMITS)");
    return words;
}

json_object *tw_text_limits(const json_object *job, enum tw_concern least)
{
    json_object *sentences = tw_json_array();
    struct tw_list limits = tw_text_sort_rows(tw_json_get(job, "limits"), tw_limit_nearness);
    for (size_t i = 0; i < limits.count; i++)
        if (concern_of(job, limits.items[i]) >= least)
            tw_sentences_add(sentences, limit_words(job, limits.items[i]).text);
    tw_list_clear(&limits, NULL);
    return sentences;
}

struct tw_phrase tw_text_time_left(const json_object *limit)
{
    if (!tw_json_get(limit, "seconds_left"))
        return (struct tw_phrase){""};
    return tw_text_phrase("%s left",
                          tw_text_about_span(tw_json_double(limit, "seconds_left")).text);
}

struct tw_phrase tw_text_resource_left(const json_object *row)
{
    return tw_text_phrase("%s of %s left",
                          tw_text_about_span(tw_json_double(row, "seconds_left")).text,
                          tw_json_text(row, "resource"));
}

const json_object *tw_text_deadline(const json_object *job)
{
    const json_object *limits = tw_json_get(job, "limits"), *limit, *soonest = NULL;
    const char *named = tw_json_text(tw_json_get(job, "headline"), "resource");
    for (size_t i = 0; (limit = tw_json_at(limits, i)); i++) {
        /* Beside the word CRITICAL, any other time than the headline's would mislead. */
        bool counts =
            tw_json_is(limit, "resource", named) || (is_near(limit) && !tw_text_is_critical(job));
        if (counts && tw_json_get(limit, "seconds_left") && !tw_json_bool(limit, "reached") &&
            !tw_json_bool(limit, "after_time_limit") &&
            (!soonest || tw_json_int(limit, "seconds_left") < tw_json_int(soonest, "seconds_left")))
            soonest = limit;
    }
    return soonest;
}
