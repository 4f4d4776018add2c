/* Phrases for jobs, sites and findings. */
#include "views/text_words.h"

#include <string.h>
#include <time.h>

#include "base/clock.h"

const char *tw_text_headline(const json_object *job)
{
    return tw_json_text(tw_json_get(job, "headline"), "text");
}

struct tw_formatted tw_text_count(const json_object *object, const char *field)
{
    return tw_format_count(tw_json_count(object, field));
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

struct tw_phrase tw_text_totals(const json_object *job)
{
    struct tw_phrase live = tw_text_phrase("%s live", tw_text_count(job, "live").text);
    tw_text_append(&live, tw_text_growth_of(job).text);
    return tw_text_phrase("%s (%s created, %s freed)", live.text,
                          tw_text_count(job, "created").text, tw_text_count(job, "freed").text);
}

const char *tw_text_site_call(const json_object *site)
{
    if (tw_json_bool(site, "overflow"))
        return "all sites past the limit";
    return *tw_json_text(site, "example") ? tw_json_text(site, "example")
                                          : tw_json_text(site, "call");
}

/* The library routine that the user's frame called, if MPI was not called directly. */
static const char *library_entry(const json_object *stack)
{
    json_object *lead = tw_text_lead(stack);
    for (size_t i = 1; i < tw_json_length(stack); i++) {
        json_object *callee = tw_json_at(stack, i - 1);
        if (tw_json_at(stack, i) == lead)
            return *tw_json_text(callee, "function")
                       ? tw_json_text(callee, "function")
                       : tw_text_basename(tw_json_text(callee, "object"));
    }
    return "";
}

struct tw_phrase tw_text_site_facts(const json_object *site)
{
    struct tw_phrase facts = tw_text_ranks(tw_row_blamed_ranks(site));
    const char *entry = library_entry(tw_json_get(site, "stack"));
    tw_text_append(&facts, tw_text_growth_of(site).text);
    if (tw_json_count(site, "freed") == 0)
        tw_text_append(&facts, "none freed");
    else if (tw_json_count(site, "live") > 0)
        tw_text_append(&facts, tw_text_phrase("%s of %s freed", tw_text_count(site, "freed").text,
                                              tw_text_count(site, "created").text)
                                   .text);
    if (*tw_json_text(site, "type_name"))
        tw_text_append(&facts,
                       tw_text_phrase("named \"%s\"", tw_json_text(site, "type_name")).text);
    if (*entry)
        tw_text_append(&facts, tw_text_phrase("via %s", tw_text_clip(entry, 40).text).text);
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
    return tw_text_stack(tw_json_get(site, "stack"), 0, width);
}

struct tw_phrase tw_text_finding(const json_object *finding)
{
    const char *kind = tw_json_text(finding, "kind"), *call = tw_json_text(finding, "call");
    const char *detail = tw_json_text(finding, "detail");
    struct tw_phrase what = tw_text_phrase("%s in %s", kind, call);
    if (strcmp(kind, "call_after_finalize") == 0)
        return tw_text_phrase("%s after MPI_Finalize", call);
    if (strcmp(kind, "invalid_free") == 0)
        what = tw_text_phrase("invalid free");
    else if (strcmp(kind, "failed_call") == 0)
        what = tw_text_phrase("%s failed", call);
    return *detail ? tw_text_phrase("%s: %s", what.text, detail) : what;
}
