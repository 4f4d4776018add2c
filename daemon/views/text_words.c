/* Phrases for jobs, sites and findings. */
#include "views/text_words.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"

enum {
    NAMED_KINDS = 4,
    NAMED_CALLS = 2,
    FRESH_SECONDS = 5,
};

const char *tw_text_headline(const json_object *job)
{
    return tw_json_text(tw_json_get(job, "headline"), "text");
}

bool tw_text_is_critical(const json_object *job)
{
    return tw_json_is(tw_json_get(job, "headline"), "level", "critical");
}

struct tw_phrase tw_text_condition(const json_object *job)
{
    struct tw_phrase word = tw_text_phrase("%s", tw_json_text(job, "condition"));
    for (char *at = word.text; *at && tw_text_is_critical(job); at++)
        *at = (char)toupper((unsigned char)*at);
    return word;
}

struct tw_phrase tw_text_size(const json_object *row)
{
    if (!tw_json_get(row, "bytes") || tw_json_count(row, "live") <= 0)
        return (struct tw_phrase){""};
    return tw_text_about_bytes((double)tw_figures_of(row).bytes);
}

struct tw_phrase tw_text_bare(struct tw_phrase estimate)
{
    const char *space = strchr(estimate.text, ' ');
    return tw_text_phrase("%s", space ? space + 1 : "");
}

struct tw_phrase tw_text_bare_size(const json_object *row)
{
    return tw_text_bare(tw_text_size(row));
}

struct tw_formatted tw_text_count(const json_object *object, const char *field)
{
    return tw_format_count(tw_json_count(object, field));
}

struct tw_phrase tw_text_figure(const json_object *row, int64_t number)
{
    return tw_text_phrase("%s%s", tw_json_bool(row, "partial") ? "at least " : "",
                          tw_format_count(number).text);
}

struct tw_formatted tw_text_local_time(const json_object *object, const char *key)
{
    struct tw_formatted result = {"-"};
    struct tm fields;
    time_t time = (time_t)tw_json_time(object, key);
    if (time > 0 && localtime_r(&time, &fields))
        strftime(result.text, sizeof result.text, "%Y-%m-%d %H:%M:%S", &fields);
    return result;
}

struct tw_formatted tw_text_age(const json_object *object)
{
    struct tw_formatted age;
    snprintf(age.text, sizeof age.text, "%.30s ago",
             tw_text_span(tw_clock_now() - tw_json_time(object, "updated")).text);
    return age;
}

bool tw_text_is_stale(const json_object *object)
{
    return tw_clock_now() - tw_json_time(object, "updated") > FRESH_SECONDS;
}

struct tw_phrase tw_text_placement(const json_object *job)
{
    json_object *hosts = tw_json_get(job, "hosts"), *last = tw_json_at(hosts, 0);
    int64_t nodes = 0;
    for (size_t i = 0; i < tw_json_length(hosts); i++) {
        json_object *host = tw_json_at(hosts, i);
        if (*tw_json_text(host, "rank_ranges") || tw_json_count(host, "created") > 0) {
            last = host;
            nodes++;
        }
    }
    struct tw_phrase ranks = tw_text_plural(tw_json_int(job, "rank_count"), "rank");
    if (!last)
        return ranks;
    return tw_text_phrase("%s on %s", ranks.text,
                          nodes > 1 ? tw_text_plural(nodes, "node").text
                                    : tw_json_text(last, "host"));
}

struct tw_phrase tw_text_rank_label(const json_object *rank)
{
    return tw_json_get(rank, "rank") ? tw_text_phrase("%lld", (long long)tw_json_int(rank, "rank"))
                                     : tw_text_phrase("?");
}

struct tw_phrase tw_text_growth_of(const json_object *object)
{
    struct tw_trend trend = tw_trend_of(object);
    return trend.growing ? tw_text_growth(trend.growth_per_minute) : (struct tw_phrase){""};
}

struct tw_phrase tw_text_node_verdict(const json_object *node)
{
    bool runs = tw_json_is(node, "state", "running");
    if (tw_json_is(node, "verdict", "growing"))
        return tw_text_phrase(runs ? "leaking" : "leaked");
    return tw_text_phrase("%s", runs && tw_json_is(node, "verdict", "unfreed")
                                    ? "steady"
                                    : tw_json_text(node, "verdict"));
}

struct tw_phrase tw_text_noun(const json_object *row, int64_t count)
{
    const char *handle = tw_json_text(row, "handle");
    return tw_text_phrase("%s%s", handle, *handle && count != 1 ? "s" : "");
}

struct tw_phrase tw_text_live_noun(const json_object *row)
{
    return tw_text_noun(row, tw_json_count(row, "live"));
}

struct tw_phrase tw_text_totals(const json_object *row)
{
    /* A kind's counts are whole even where its number of sites is partial. */
    const json_object *site = tw_json_get(row, "stack") ? row : NULL;
    struct tw_phrase live =
        tw_text_phrase("%s live %s", tw_text_figure(site, tw_json_count(row, "live")).text,
                       tw_text_live_noun(row).text);
    tw_text_append(&live, tw_text_size(row).text);
    tw_text_append(&live, tw_text_growth_of(row).text);
    return tw_text_phrase("%s (%s created, %s freed)", live.text,
                          tw_text_count(row, "created").text, tw_text_count(row, "freed").text);
}

struct tw_phrase tw_text_series(json_object *items)
{
    struct tw_phrase words = {""};
    const char *item;
    for (size_t i = 0; (item = tw_json_string_at(items, i)); i++) {
        const char *between = i + 1 < tw_json_length(items) ? ", " : " and ";
        words = tw_text_phrase("%s%s%s", words.text, i > 0 ? between : "", item);
    }
    json_object_put(items);
    return words;
}

struct tw_phrase tw_text_amounts(const json_object *amounts)
{
    size_t kinds = 0;
    for (struct tw_json_member at = {.object = amounts}; tw_json_next(&at);)
        kinds += tw_json_int(amounts, at.key) > 0;
    json_object *items = tw_json_array();
    int64_t others = 0;
    for (struct tw_json_member at = {.object = amounts}; tw_json_next(&at);) {
        int64_t count = tw_json_int(amounts, at.key);
        if (count > 0 && kinds > NAMED_KINDS && tw_json_length(items) + 1 == NAMED_KINDS)
            others += count;
        else if (count > 0)
            tw_json_append(items, tw_json_new_string(tw_text_plural(count, at.key).text));
    }
    if (others > 0)
        tw_json_append(items, tw_json_new_string(tw_text_plural(others, "other handle").text));
    return tw_text_series(items);
}

bool tw_text_holds_or_grew(const json_object *row)
{
    return tw_json_count(row, "live") > 0 || tw_trend_of(row).growing;
}

bool tw_text_is_in_doubt(const json_object *site)
{
    return tw_judged_of(site) == TW_JUDGED_TOO_SHORT && !tw_json_bool(site, "growing");
}

const char *tw_text_site_call(const json_object *site)
{
    if (tw_json_bool(site, "overflow"))
        return "all sites past the limit";
    if (tw_call_has_no_line(tw_json_text(site, "call")))
        return "any call";
    return *tw_json_text(site, "example") ? tw_json_text(site, "example")
                                          : tw_json_text(site, "call");
}

struct tw_phrase tw_text_site_calls(const json_object *site)
{
    const json_object *names = tw_json_get(site, "call_names");
    size_t count = tw_json_length(names);
    if (count < 2 || tw_json_bool(site, "overflow"))
        return tw_text_phrase("%s", tw_text_site_call(site));
    return tw_text_phrase("%s and %s", tw_json_text(site, "call"),
                          count > NAMED_CALLS
                              ? tw_text_plural((int64_t)count - 1, "other call").text
                              : tw_json_string_at(names, 1));
}

struct tw_phrase tw_text_site_facts(const json_object *site)
{
    bool is_hoard = tw_judged_of(site) == TW_JUDGED_HOARD;
    struct tw_phrase facts = tw_text_ranks(tw_row_blamed_ranks(site));
    tw_text_append(&facts, tw_text_growth_of(site).text);
    if (tw_json_count(site, "freed") == 0)
        tw_text_append(&facts, "none freed");
    else if (tw_json_count(site, "live") > 0)
        tw_text_append(&facts, tw_text_phrase("%s of %s freed", tw_text_count(site, "freed").text,
                                              tw_text_count(site, "created").text)
                                   .text);
    else if (tw_json_bool(site, "leads") && !is_hoard)
        tw_text_append(&facts, "all freed since");
    if (*tw_json_text(site, "type_name"))
        tw_text_append(&facts,
                       tw_text_phrase("named \"%s\"", tw_json_text(site, "type_name")).text);
    /* The site that used up a limit may hold little or nothing by now. */
    int64_t peak = tw_json_int(site, tw_json_get(site, "peaks") ? "peaks" : "peak");
    bool has_shrunk = peak > tw_json_count(site, "live") && tw_json_count(site, "freed") > 0;
    if (is_hoard || (tw_json_bool(site, "leads") && has_shrunk))
        tw_text_append(
            &facts, tw_text_phrase("held up to %s on one rank", tw_format_count(peak).text).text);
    if (is_hoard)
        tw_text_append(&facts, "freed only at exit");
    else if (tw_text_is_in_doubt(site))
        tw_text_append(&facts, "too short to tell if it leaks");
    if (tw_json_get(site, "rows"))
        tw_text_append(&facts, tw_text_plural(tw_json_int(site, "rows"), "call path").text);
    if (tw_json_bool(site, "ignored"))
        tw_text_append(&facts, "ignored");
    return facts;
}

struct tw_phrase tw_text_site_place(const json_object *site, size_t width)
{
    if (tw_json_bool(site, "overflow"))
        return tw_text_phrase("counted exactly, but with no stack");
    return tw_text_origin(tw_json_text(site, "call"), tw_json_get(site, "stack"), 0, width);
}

struct tw_phrase tw_text_finding(const json_object *finding)
{
    const char *kind = tw_json_text(finding, "kind"), *call = tw_json_text(finding, "call");
    const char *detail = tw_json_text(finding, "detail"), *handle = tw_json_text(finding, "handle");
    bool is_free = strcmp(kind, "invalid_free") == 0;
    struct tw_phrase what = tw_text_phrase("%s in %s", kind, call);
    if (strcmp(kind, "call_after_finalize") == 0)
        return tw_text_phrase("%s after MPI_Finalize", call);
    if (is_free)
        what = tw_text_phrase("invalid free");
    else if (strcmp(kind, "failed_call") == 0)
        what = tw_text_phrase("%s failed", call);
    if (*detail)
        what = tw_text_phrase("%s: %s", what.text, detail);
    return is_free && !strstr(detail, handle) ? tw_text_phrase("%s (%s)", what.text, handle) : what;
}

struct tw_phrase tw_text_made_in(const json_object *finding)
{
    return tw_text_phrase("the %s was made in", tw_json_text(finding, "handle"));
}
