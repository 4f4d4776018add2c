#include "document/headline.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_deferred.h"
#include "document/culprit.h"
#include "document/frame_words.h"
#include "document/launch_rows.h"
#include "document/limit_rows.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"
#include "model/identity.h"

enum {
    NAME_WIDTH = 80
};

double tw_job_seconds(const json_object *job)
{
    double end = tw_json_time(job, tw_json_string(job, "ended") ? "ended" : "updated");
    return end - tw_json_time(job, "started");
}

size_t tw_sites_frame_to_fix(const json_object *sites, const json_object *frames)
{
    struct tw_stack leak = tw_stack_from_json(frames);
    size_t index = tw_stack_lead(&leak);
    int64_t line = tw_json_int(tw_text_lead(frames), "line");
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        struct tw_figures figures = tw_figures_of(tw_json_at(sites, i));
        if (!tw_figures_are_tidy(&figures))
            continue;
        json_object *others = tw_json_open(tw_json_get(tw_json_at(sites, i), "stack"));
        if (tw_json_int(tw_text_lead(others), "line") == line) {
            struct tw_stack tidy = tw_stack_from_json(others);
            index = tw_stack_frame_to_fix(&leak, index, &tidy);
            tw_stack_clear(&tidy);
        }
        json_object_put(others);
    }
    tw_stack_clear(&leak);
    return index;
}

/* One call of a library may make handles at several sites. This adds those that fare like the
 * culprit's, as far as they are listed. */
static struct tw_figures figures_of_line(const struct tw_culprit *culprit)
{
    const json_object *own = culprit->row, *sites = tw_json_get(culprit->block.json, "sites");
    struct tw_figures sum = tw_figures_of(own);
    for (size_t i = 0; tw_json_get(own, "via") && i < tw_json_length(sites); i++) {
        const json_object *site = tw_json_at(sites, i);
        struct tw_figures more = tw_figures_of(site);
        if (site == own || more.trend.growing != sum.trend.growing || more.ignored_live ||
            !tw_stacks_share_users_part(tw_json_get(own, "stack"), tw_json_get(site, "stack")))
            continue;
        sum.counts = tw_counts_plus(sum.counts, more.counts);
        sum.bytes += more.bytes;
        tw_trend_add(&sum.trend, more.trend);
    }
    return sum;
}

/* The row that has the culprit's stack. A limit's holder may have been cut from the list. */
static const json_object *row_with_stack(const struct tw_culprit *culprit)
{
    const json_object *site =
        tw_block_site(culprit->block.json, tw_json_text(culprit->row, "site_id"));
    return culprit->trouble == TW_TROUBLE_LIMIT && site ? site : culprit->row;
}

static json_object *frame_to_fix(const struct tw_culprit *culprit, const json_object *before)
{
    const json_object *frames = tw_json_get(row_with_stack(culprit), "stack"),
                      *block = culprit->block.json;
    const char *id = tw_row_site_id(culprit->row);
    bool is_known_before = id && tw_json_is(before, "site_id", id);
    if (culprit->trouble == TW_TROUBLE_LIMIT && !frames)
        return tw_json_get(is_known_before ? before : culprit->row, "frame");
    if (culprit->trouble == TW_TROUBLE_MISUSE || !id)
        return tw_text_lead(frames);
    size_t index = tw_sites_frame_to_fix(tw_json_get(block, "sites"), frames);
    if (tw_json_get(tw_json_get(block, "cut"), "sites") && is_known_before)
        index = tw_frame_index(frames, tw_json_get(before, "frame"), index);
    return tw_json_at(frames, index);
}

static struct tw_phrase ending_of(const json_object *job)
{
    double seconds = tw_job_seconds(job);
    struct tw_formatted span = tw_text_span(seconds);
    const char *time = seconds < 1 ? "less than a second" : span.text;
    long long status = tw_json_int(job, "exit_status");
    if (tw_json_is(job, "state", "died"))
        return tw_text_phrase("died after %s", time);
    if (status != 0)
        return tw_text_phrase("failed (exit status %lld) after %s", status, time);
    bool has_ended = tw_json_is(job, "state", "finished") || tw_json_get(job, "exit_status");
    return tw_text_phrase("%s after %s", has_ended ? "finished" : "was last heard from", time);
}

static struct tw_phrase unseen_words(const json_object *job)
{
    bool has_ranks = tw_json_int(job, "rank_count") > 0;
    if (tw_job_is_running(job))
        return tw_text_phrase("is running, %s", has_ranks ? "but its MPI calls cannot be watched"
                                                          : "and no MPI process has been seen yet");
    return tw_text_phrase("%s, %s", ending_of(job).text,
                          has_ranks || tw_json_length(tw_json_get(job, "incomplete_reasons")) > 0
                              ? "but its MPI calls could not be watched"
                              : "and no MPI process was seen");
}

static struct tw_phrase count_as(const char *handle, int64_t live, int64_t ignored)
{
    if (live == 0)
        return tw_text_phrase("no live %ss", handle);
    if (live == ignored)
        return tw_text_phrase("no live %ss but the %s ignored", handle, tw_format_count(live).text);
    return tw_text_plural(live, tw_text_phrase("live %s", handle).text);
}

static struct tw_phrase live_words(struct tw_block block)
{
    return count_as(block.handle, tw_json_count(block.json, "live"),
                    tw_json_int(block.json, "ignored_live"));
}

/* All that the job holds but requests: by their kind if they have only one, and else as handles. It
 * is "" where live requests would make those words false. */
static struct tw_phrase all_live_words(const json_object *job)
{
    struct tw_block block;
    const char *handle = "handle";
    int64_t live = 0, ignored = 0;
    bool has_requests = false;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (tw_watched_of(job) == TW_KIND_BIT(kind))
            handle = tw_kinds[kind].name;
    for (size_t i = 0; (block = tw_block_at(job, i)).json; i++) {
        if (tw_block_is_of_requests(block)) {
            has_requests = tw_json_count(block.json, "live") > 0 || tw_job_is_running(job);
            continue;
        }
        if (tw_json_count(block.json, "live") > 0)
            handle = live == 0 ? block.handle : "handle";
        live += tw_json_count(block.json, "live");
        ignored += tw_json_int(block.json, "ignored_live");
    }
    if (has_requests && (live == 0 || strcmp(handle, "handle") == 0))
        return (struct tw_phrase){""};
    return count_as(handle, live, ignored);
}

/* " on rank 5 of 'test_halo'", as far as that is known. */
static struct tw_phrase rank_words(const json_object *headline)
{
    struct tw_phrase ranks = tw_text_ranks(tw_json_string(headline, "rank_ranges"));
    const char *launch = tw_json_string(headline, "launch");
    return tw_text_phrase("%s%s%s%s", *ranks.text ? " on " : "", ranks.text,
                          !launch       ? ""
                          : *ranks.text ? " of "
                                        : " in ",
                          launch ? tw_text_launch(launch).text : "");
}

/* "read_forcing (forcing.f90:41)", or "". */
static struct tw_phrase line_words(const struct tw_culprit *culprit, const json_object *headline)
{
    return tw_text_line_of(tw_json_text(culprit->row, "call"), tw_json_get(headline, "frame"),
                           tw_json_text(headline, "via"));
}

/* " in read_forcing (forcing.f90:41) on rank 5" */
static struct tw_phrase place_words(const struct tw_culprit *culprit, const json_object *headline)
{
    struct tw_phrase line = line_words(culprit, headline);
    return tw_text_phrase("%s%s%s", *line.text ? " in " : "", line.text, rank_words(headline).text);
}

/* ", holding about 400 MiB", where that is much. */
static struct tw_phrase size_words(const struct tw_culprit *culprit)
{
    int64_t bytes = figures_of_line(culprit).bytes;
    if (bytes < TW_MANY_BYTES)
        return (struct tw_phrase){""};
    return tw_text_phrase(", holding %s", tw_text_about_bytes((double)bytes).text);
}

/* "9 communicators a minute" */
static struct tw_phrase rate_words(const char *handle, double rate)
{
    struct tw_formatted number = tw_text_rate(rate);
    if (rate < 0.005)
        return tw_text_phrase("%ss", handle);
    return tw_text_phrase("%s %s%s a minute", number.text, handle,
                          strcmp(number.text, "1") == 0 ? "" : "s");
}

/* "run out of communicators in about 3 h" */
static struct tw_phrase forecast_words(const json_object *limit)
{
    return tw_text_phrase("run out of %s in %s", tw_json_text(limit, "resource"),
                          tw_text_about_span(tw_json_double(limit, "seconds_left")).text);
}

static struct tw_phrase leak_words(const json_object *job, const struct tw_culprit *culprit,
                                   const json_object *headline)
{
    const double a_good_part = 1.1;
    const json_object *limit = culprit->limit, *frame = tw_json_get(headline, "frame");
    double rate = tw_json_double(headline, "growth_per_minute"),
           whole = tw_json_double(culprit->block.json, "growth_per_minute");
    struct tw_phrase leak = rate_words(culprit->block.handle, rate), more = size_words(culprit);
    if (whole > a_good_part * rate)
        more = tw_text_phrase(" (%s a minute in all)%s", tw_text_rate(whole).text, more.text);
    if (tw_json_is(limit, "level", "critical"))
        return tw_text_phrase("will %s: %s leaks %s%s%s", forecast_words(limit).text,
                              frame ? tw_text_frame_via(frame, tw_json_text(headline, "via")).text
                                    : "it",
                              leak.text, rank_words(headline).text, more.text);
    leak =
        tw_text_phrase("leaking %s%s%s", leak.text, place_words(culprit, headline).text, more.text);
    if (!tw_job_is_running(job))
        return tw_text_phrase(tw_judged_of(culprit->row) == TW_JUDGED_HOARD
                                  ? "%s with %s, but was %s until it freed them at exit"
                                  : "%s with %s, %s",
                              ending_of(job).text, live_words(culprit->block).text, leak.text);
    if (!limit)
        return tw_text_phrase("is %s", leak.text);
    return tw_text_phrase("is %s; at that rate it would %s%s", leak.text,
                          forecast_words(limit).text,
                          tw_json_bool(limit, "after_time_limit") ? ", after its time limit" : "");
}

static struct tw_phrase unexplained_memory_words(const json_object *job)
{
    const json_object *limits = tw_json_get(job, "limits");
    for (size_t i = 0; i < tw_json_length(limits); i++) {
        const json_object *limit = tw_json_at(limits, i);
        if (tw_json_get(limit, "explained") && !tw_json_bool(limit, "explained") &&
            tw_json_get(limit, "seconds_left") && !tw_json_bool(limit, "after_time_limit") &&
            tw_json_int(limit, "seconds_left") < TW_NEAR_SECONDS)
            return tw_text_phrase(
                "; its memory grows by %s a minute and would last %s, but leaking handles do not "
                "explain that",
                tw_text_about_bytes(tw_json_double(limit, "growth_per_minute")).text,
                tw_text_about_span(tw_json_double(limit, "seconds_left")).text);
    }
    return (struct tw_phrase){""};
}

static struct tw_phrase limit_words(const json_object *job, const json_object *limit,
                                    const json_object *headline)
{
    const char *resource = tw_json_text(limit, "resource"), *handle = tw_json_text(limit, "handle");
    bool is_reached = tw_json_bool(limit, "reached");
    struct tw_phrase use =
        tw_kind_named(resource) == TW_KIND_FILE
            ? tw_text_phrase("%s open under a ulimit -n of %s",
                             tw_format_count(tw_json_int(limit, "used")).text,
                             tw_format_count(tw_json_int(limit, "limit")).text)
            : tw_text_phrase("%s%s in use",
                             is_reached && tw_limit_share(limit) < 0.99 ? "at least " : "",
                             tw_limit_use_words(limit).text);
    struct tw_phrase words =
        tw_text_phrase("has %srun out of %s", is_reached ? "" : "nearly ", resource);
    if (!tw_job_is_running(job))
        words = tw_text_phrase("%s, having run out of %s", ending_of(job).text, resource);
    else if (!is_reached && tw_json_get(limit, "seconds_left"))
        words = tw_text_phrase("will %s", forecast_words(limit).text);
    words = tw_text_phrase("%s, with %s%s", words.text, use.text, rank_words(headline).text);
    if (!tw_json_get(headline, "frame"))
        return words;
    return tw_text_phrase(
        "%s: %s %s the most%s", words.text,
        tw_text_frame_via(tw_json_get(headline, "frame"), tw_json_text(headline, "via")).text,
        tw_job_is_running(job) ? "holds" : "held",
        tw_kind_named(handle) == tw_kind_named(resource) ? ""
                                                         : tw_text_phrase(", as %ss", handle).text);
}

static struct tw_phrase count_words(const json_object *job, const struct tw_culprit *culprit,
                                    const json_object *headline, bool holds_any)
{
    const json_object *block = culprit->block.json;
    struct tw_phrase live =
        culprit->trouble == TW_TROUBLE_UNFREED ? live_words(culprit->block) : all_live_words(job);
    if (!*live.text)
        return tw_job_is_running(job) ? tw_text_phrase("has no leak so far")
                                      : tw_text_phrase("%s with no leak", ending_of(job).text);
    if (tw_job_is_running(job))
        return tw_text_phrase("has %s%s", live.text, holds_any ? ", no leak so far" : "");
    if (culprit->trouble != TW_TROUBLE_UNFREED || !*line_words(culprit, headline).text)
        return tw_text_phrase("%s with %s", ending_of(job).text, live.text);
    int64_t own = tw_counts_live(figures_of_line(culprit).counts);
    bool may_be_more =
        tw_json_get(headline, "via") && tw_json_get(tw_json_get(block, "cut"), "sites");
    return tw_text_phrase("%s with %s, %s%s%s", ending_of(job).text, live.text,
                          own == tw_json_count(block, "live")
                              ? "made"
                              : tw_text_phrase("%s%s of them made", may_be_more ? "at least " : "",
                                               tw_format_count(own).text)
                                    .text,
                          place_words(culprit, headline).text, size_words(culprit).text);
}

static struct tw_phrase misuse_words(const struct tw_culprit *culprit, const json_object *headline,
                                     int64_t misuses)
{
    struct tw_phrase words = tw_text_phrase(", and %s", tw_text_plural(misuses, "misuse").text);
    int64_t own = tw_json_int(culprit->row, "count");
    if (culprit->trouble != TW_TROUBLE_MISUSE || !tw_json_get(headline, "frame"))
        return words;
    return tw_text_phrase(
        "%s%s%s", words.text,
        own < misuses ? tw_text_phrase(", %s of them", tw_format_count(own).text).text : "",
        place_words(culprit, headline).text);
}

/* A job is named after its first program, which would take the blame for the others. */
static struct tw_phrase subject_words(const json_object *job)
{
    const char *name = tw_json_text(job, "name");
    struct tw_list command = tw_words_of(tw_json_get(job, "command"));
    bool is_misnamed =
        tw_json_int(job, "program_count") > 1 && strcmp(name, tw_identity_program(&command)) == 0;
    tw_list_clear(&command, free);
    if (is_misnamed)
        return tw_text_phrase("a job of %s launches",
                              tw_format_count(tw_json_int(job, "launch_count")).text);
    return tw_text_clip(*name ? name : "the job", NAME_WIDTH);
}

static struct tw_phrase too_short_words(const json_object *job, const struct tw_culprit *culprit)
{
    const json_object *site = culprit->trouble < TW_TROUBLE_LEAK ? tw_too_short_site(job) : NULL;
    if (!site)
        return (struct tw_phrase){""};
    const char *launch = tw_launch_judged(job, tw_json_text(site, "id"), TW_JUDGED_TOO_SHORT);
    return tw_text_phrase("; %s was too short to tell whether it leaks",
                          !tw_job_has_launches(job) ? "it"
                          : launch                  ? tw_text_launch(launch).text
                                                    : "one launch");
}

/* One word for lists of jobs, with its level. The first that holds is the job's. */
static void set_condition(json_object *job, json_object *headline, const struct tw_culprit *culprit,
                          bool holds_any)
{
    enum tw_trouble trouble = culprit->trouble;
    const struct {
        bool holds;
        const char *condition, *level;
    } conditions[] =
        {
            {tw_json_bool(culprit->limit, "reached"), "exhausted", "critical"},
            {tw_json_is(culprit->limit, "level", "critical"), "running-out", "critical"},
            {trouble == TW_TROUBLE_LEAK, "leaking", "warning"},
            {tw_json_is(job, "state", "died"), "died", "warning"},
            {trouble == TW_TROUBLE_MISUSE, "misuse", "warning"},
            {tw_json_is(job, "verdict", "unseen"), "unseen", "warning"},
            {!tw_json_bool(job, "complete") || tw_json_is(job, "state", "lost"), "incomplete",
             "warning"},
            {trouble == TW_TROUBLE_UNFREED, "unfreed", "note"},
            {holds_any, "steady", "ok"},
            {true, "clean", "ok"},
        },
      *found = conditions;
    while (!found->holds)
        found++;
    tw_json_set_string(job, "condition", found->condition);
    tw_json_set_string(headline, "level", found->level);
}

static void set_culprit(json_object *headline, const struct tw_culprit *culprit,
                        const json_object *job)
{
    const json_object *row = culprit->row, *before = tw_json_get(job, "headline");
    bool is_limit = culprit->trouble == TW_TROUBLE_LIMIT;
    tw_json_set_string(headline, "handle",
                       culprit->trouble != TW_TROUBLE_NONE ? culprit->block.handle : NULL);
    tw_json_set_string(headline, "site_id", tw_row_site_id(row));
    tw_json_set(headline, "frame", json_object_get(frame_to_fix(culprit, before)));
    if (is_limit)
        tw_json_set_string(headline, "via", tw_json_string(row, "via"));
    else
        tw_json_set_via(headline, tw_json_get(row, "stack"));
    tw_json_set_string(headline, "rank_ranges",
                       is_limit && tw_json_get(row, "rank")
                           ? tw_text_phrase("%d", tw_rank_number_of(row)).text
                           : tw_row_blamed_ranks(row));
    bool blames_launch =
        culprit->trouble == TW_TROUBLE_LEAK || culprit->trouble == TW_TROUBLE_MISUSE;
    tw_json_set_string(headline, "launch",
                       blames_launch && tw_job_has_launches(job) ? tw_json_string(row, "launch")
                                                                 : NULL);
    struct tw_trend trend = tw_json_bool(row, "growing") ? figures_of_line(culprit).trend
                                                         : tw_trend_of(culprit->block.json);
    tw_json_set_double(headline, "growth_per_minute",
                       culprit->trouble == TW_TROUBLE_LEAK ? trend.growth_per_minute : NAN);
    tw_json_set(headline, "seconds_left",
                json_object_get(tw_json_get(culprit->limit, "seconds_left")));
    tw_json_set_string(headline, "resource", tw_json_string(culprit->limit, "resource"));
}

void tw_headline_set(json_object *job)
{
    if (!tw_job_is_running(job))
        tw_limits_end(tw_json_get(job, "limits"));
    struct tw_culprit culprit = tw_culprit_find(job);
    int64_t misuses = 0;
    bool holds_any = false;
    const json_object *block;
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++) {
        misuses += tw_figures_of(block).misuses;
        holds_any |= tw_json_is(block, "verdict", "unfreed");
    }
    json_object *headline = tw_json_object();
    set_condition(job, headline, &culprit, holds_any);
    set_culprit(headline, &culprit, job);
    bool is_unseen = culprit.trouble == TW_TROUBLE_NONE && tw_json_is(job, "verdict", "unseen");
    struct tw_phrase words =
        is_unseen                             ? unseen_words(job)
        : culprit.trouble == TW_TROUBLE_LIMIT ? limit_words(job, culprit.row, headline)
        : culprit.trouble == TW_TROUBLE_LEAK  ? leak_words(job, &culprit, headline)
                                              : count_words(job, &culprit, headline, holds_any);
    tw_json_set_string(
        headline, "text",
        tw_text_phrase("%s %s%s%s%s%s", subject_words(job).text, words.text,
                       misuses > 0 ? misuse_words(&culprit, headline, misuses).text : "",
                       is_unseen || tw_json_bool(job, "complete") ? "" : " (incomplete)",
                       too_short_words(job, &culprit).text, unexplained_memory_words(job).text)
            .text);
    tw_json_set(job, "headline", headline);
}
