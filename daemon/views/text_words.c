/* Phrases for jobs, sites and findings. */
#include "views/text_words.h"

#include <string.h>
#include <time.h>

#include "base/clock.h"

enum {
    NAME_WIDTH = 80
};

static struct tw_phrase name_of(const json_object *job)
{
    const char *name = tw_json_text(job, "name");
    return tw_text_clip(*name ? name : "the job", NAME_WIDTH);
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

double tw_text_job_seconds(const json_object *job)
{
    double end = tw_json_time(job, tw_json_string(job, "ended") ? "ended" : "updated");
    return end - tw_json_time(job, "started");
}

static struct tw_phrase live_datatypes(const json_object *job)
{
    int64_t ignored = tw_json_int(job, "ignored_live"), live = tw_json_count(job, "live");
    if (live == 0)
        return tw_text_phrase("no live datatypes");
    if (live == ignored)
        return tw_text_phrase("no live datatypes but the %s ignored", tw_format_count(live).text);
    return tw_text_plural(live, "live datatype");
}

static json_object *fastest_leak(const json_object *job)
{
    json_object *sites = tw_json_get(job, "sites"), *fastest = NULL;
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        json_object *site = tw_json_at(sites, i);
        if (tw_json_bool(site, "growing") && !tw_json_bool(site, "ignored") &&
            (!fastest || tw_json_double(site, "growth_per_minute") >
                             tw_json_double(fastest, "growth_per_minute")))
            fastest = site;
    }
    return fastest;
}

/* A slow leak may have been cut from the sites, but its alert has the same stack and growth. */
static json_object *firing_leak(const json_object *job)
{
    json_object *alerts = tw_json_get(job, "alerts");
    for (size_t i = 0; i < tw_json_length(alerts); i++) {
        json_object *alert = tw_json_at(alerts, i);
        if (tw_json_is(alert, "rule", "leak") && tw_json_is(alert, "state", "firing"))
            return alert;
    }
    return NULL;
}

static struct tw_phrase leak_verdict(const json_object *job)
{
    json_object *site = fastest_leak(job) ? fastest_leak(job) : firing_leak(job);
    json_object *lead = tw_text_lead(tw_json_get(site, "stack"));
    struct tw_formatted rate = tw_text_rate(tw_json_double(site ? site : job, "growth_per_minute"));
    return tw_text_phrase("%s %s leaking %s datatype%s a minute%s%s", name_of(job).text,
                          tw_json_is(job, "state", "running") ? "is" : "was", rate.text,
                          strcmp(rate.text, "1") == 0 ? "" : "s", lead ? " in " : "",
                          lead ? tw_text_frame(lead).text : "");
}

/* To end a sentence with. */
static struct tw_phrase and_misuses(const json_object *job)
{
    int64_t count = tw_text_misuses(job);
    return count > 0 ? tw_text_phrase(", and %s", tw_text_plural(count, "misuse").text)
                     : (struct tw_phrase){""};
}

struct tw_phrase tw_text_verdict(const json_object *job)
{
    if (tw_json_is(job, "verdict", "growing"))
        return leak_verdict(job);
    if (!tw_json_is(job, "state", "running"))
        return tw_text_outcome(job);
    if (tw_json_is(job, "verdict", "unseen"))
        return tw_text_phrase("%s is running, %s", name_of(job).text,
                              tw_json_int(job, "rank_count") > 0
                                  ? "but its MPI calls cannot be watched"
                                  : "and no MPI process has been seen yet");
    return tw_text_phrase("%s has %s%s%s", name_of(job).text, live_datatypes(job).text,
                          tw_json_is(job, "verdict", "unfreed") ? ", no leak so far" : "",
                          and_misuses(job).text);
}

static struct tw_phrase ending_of(const json_object *job)
{
    double seconds = tw_text_job_seconds(job);
    struct tw_formatted span = tw_text_span(seconds);
    const char *time = seconds < 1 ? "less than a second" : span.text;
    long long status = tw_json_int(job, "exit_status");
    if (tw_json_is(job, "state", "died"))
        return tw_text_phrase("died after %s", time);
    if (status != 0)
        return tw_text_phrase("failed (exit status %lld) after %s", status, time);
    if (tw_json_is(job, "state", "finished") || tw_json_get(job, "exit_status"))
        return tw_text_phrase("finished after %s", time);
    if (tw_json_is(job, "state", "lost"))
        return tw_text_phrase("was last heard from after %s", time);
    return tw_text_phrase("has run for %s", time);
}

struct tw_phrase tw_text_outcome(const json_object *job)
{
    if (tw_json_is(job, "verdict", "unseen"))
        return tw_text_phrase("%s %s, %s", name_of(job).text, ending_of(job).text,
                              tw_json_int(job, "rank_count") > 0 ||
                                      tw_json_length(tw_json_get(job, "incomplete_reasons")) > 0
                                  ? "but its MPI calls could not be watched"
                                  : "and no MPI process was seen");
    return tw_text_phrase(
        "%s %s with %s%s%s", name_of(job).text, ending_of(job).text, live_datatypes(job).text,
        tw_json_is(job, "verdict", "growing") ? ", growing" : "", and_misuses(job).text);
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
    bool growing = tw_json_bool(object, "growing") || tw_json_is(object, "verdict", "growing");
    return growing ? tw_text_growth(tw_json_double(object, "growth_per_minute"))
                   : (struct tw_phrase){""};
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
    struct tw_phrase facts = tw_text_ranks(tw_json_string(site, "rank_ranges"));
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
    if (tw_json_bool(site, "ignored"))
        tw_text_append(&facts, "ignored");
    return facts;
}

struct tw_phrase tw_text_site_place(const json_object *site, size_t width)
{
    if (tw_json_bool(site, "overflow"))
        return tw_text_phrase("counted exactly, but with no stack");
    return tw_text_stack(tw_json_get(site, "stack"), width);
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

int64_t tw_text_misuses(const json_object *job)
{
    json_object *findings = tw_json_get(job, "findings");
    int64_t count = tw_json_int(job, "finding_count");
    for (size_t i = 0; i < tw_json_length(findings); i++)
        if (tw_json_bool(tw_json_at(findings, i), "ignored"))
            count -= tw_json_int(tw_json_at(findings, i), "count");
    return count;
}
