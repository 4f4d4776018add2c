#include "cli/top/draw.h"

#include <curses.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "cli/top/screen.h"
#include "views/text_parts.h"

enum {
    MOST_BARS = 160,
    LEAST_BARS = 10,
    LABEL_COLUMNS = 13,
    FRESH_SECONDS = 5,
};

static struct tw_phrase freshness_of(const struct tw_poll_result *shown)
{
    bool open =
        tw_json_is(shown->job, "state", "running") || tw_json_is(shown->job, "state", "lost");
    struct tw_phrase words =
        tw_text_phrase("%s", open && !shown->has_daemon ? "no daemon here" : "");
    if (shown->job && tw_clock_now() - tw_json_time(shown->job, "updated") > FRESH_SECONDS)
        tw_text_append(
            &words,
            tw_text_phrase("%s%s", open ? "as of " : "ended ", tw_text_age(shown->job).text).text);
    return words;
}

void tw_heading_draw_bar(const struct tw_poll_result *shown)
{
    const json_object *job = shown->job;
    struct tw_phrase title = tw_text_phrase("typewatch"), freshness = freshness_of(shown);
    if (job)
        title = tw_text_phrase("typewatch  %s  %s %s  %s", tw_json_text(job, "id"),
                               tw_json_text(job, "state"), tw_text_span(tw_job_seconds(job)).text,
                               tw_text_placement(job).text);
    int width = (int)fmin(COLS, *freshness.text ? (double)strlen(freshness.text) + 2 : 0);
    tw_screen_put(0, 0, COLS - width, TW_STYLE_INVERSE, title.text);
    tw_screen_put(0, COLS - width, width, TW_STYLE_INVERSE,
                  tw_text_phrase("  %s", freshness.text).text);
}

static enum tw_style verdict_style(const json_object *job)
{
    if (tw_json_is(job, "condition", "leaking") || tw_json_is(job, "condition", "died"))
        return TW_STYLE_BAD;
    if (tw_json_is(tw_json_get(job, "headline"), "level", "warning"))
        return TW_STYLE_WARNING;
    return tw_json_is(job, "condition", "clean") ? TW_STYLE_GOOD : TW_STYLE_STRONG;
}

/* The most that were live in each of `count` even stretches of the job. Returns the largest. */
static double resample(const json_object *job, double *values, int count)
{
    json_object *series = tw_json_get(job, "series");
    double start = tw_json_time(job, "started"), span = tw_job_seconds(job);
    double level = 0, highest = 0;
    size_t next = 0;
    for (int i = 0; i < count; i++) {
        double end = i + 1 < count ? start + span * (i + 1) / count : INFINITY, most = -1;
        for (json_object *entry;
             (entry = tw_json_at(series, next)) && tw_json_time(entry, "time") <= end; next++) {
            level = (double)tw_json_count(entry, "live");
            most = fmax(most, level);
        }
        values[i] = i + 1 == count ? fmax(most, (double)tw_json_count(job, "live"))
                    : most < 0     ? level
                                   : most;
        highest = fmax(highest, values[i]);
    }
    return highest;
}

static int draw_chart(const json_object *job, int y)
{
    int height = LINES >= 36 ? 5 : LINES >= 22 ? 3 : LINES >= 14 ? 1 : 0;
    int count = (int)fmin(MOST_BARS, COLS - LABEL_COLUMNS - 1);
    if (height == 0 || count < LEAST_BARS || tw_json_count(job, "created") == 0)
        return y;
    double shares[MOST_BARS], highest = resample(job, shares, count);
    for (int i = 0; i < count; i++)
        shares[i] /= fmax(1, highest);
    for (int line = 0; line < height; line++)
        tw_screen_put(y + height - 1 - line, 0, count, TW_STYLE_CHART,
                      tw_screen_bars(shares, count, line, height).text);
    if (height > 1)
        tw_screen_put(y + height - 1, count + 1, LABEL_COLUMNS, TW_STYLE_PLAIN,
                      tw_text_phrase("over %s", tw_text_span(tw_job_seconds(job)).text).text);
    tw_screen_put(y, count + 1, LABEL_COLUMNS, TW_STYLE_PLAIN,
                  tw_format_count((int64_t)highest).text);
    return y + height;
}

static int draw_alerts(const json_object *job, int y, int end)
{
    json_object *groups = tw_text_group_alerts(job);
    size_t firing = 0;
    while (tw_json_is(tw_json_at(groups, firing), "state", "firing"))
        firing++;
    for (size_t i = 0; i < firing && y < end; i++, y++) {
        bool last_of_more = y + 1 == end && i + 1 < firing;
        tw_screen_put(
            y, 0, COLS, TW_STYLE_BAD,
            tw_text_phrase("ALERT%s %s",
                           last_of_more ? tw_text_phrase(" (1 of %zu)", firing - i).text : "",
                           tw_text_alert(tw_json_at(groups, i)).text)
                .text);
    }
    json_object_put(groups);
    return y;
}

static int draw_sentences(const char *label, const json_object *sentences, int y, int end)
{
    for (size_t i = 0; i < tw_json_length(sentences); i++)
        if (tw_json_string_at(sentences, i))
            y += tw_screen_wrap(
                y, end - y, TW_STYLE_WARNING,
                tw_text_phrase("%s: %s", label, tw_json_string_at(sentences, i)).text);
    return y;
}

static struct tw_phrase totals_of(const json_object *job)
{
    struct tw_phrase totals = tw_text_totals(job);
    if (tw_json_int(job, "misuse_count") > 0)
        tw_text_append(&totals, tw_text_plural(tw_json_int(job, "misuse_count"), "misuse").text);
    int64_t bytes = tw_json_int(job, "rss_bytes");
    struct tw_phrase longer =
        tw_text_phrase("%s, %s resident", totals.text, tw_format_bytes(bytes).text);
    return bytes > 0 && (int)strlen(longer.text) <= COLS ? longer : totals;
}

int tw_heading_draw(const struct tw_poll_result *shown)
{
    const json_object *job = shown->job;
    int y = 1;
    if (*shown->problem.text)
        y += tw_screen_wrap(y, 3, TW_STYLE_WARNING, shown->problem.text);
    if (!job)
        return y;
    y += tw_screen_wrap(y, 2, verdict_style(job), tw_text_headline(job));
    if (!tw_json_is(job, "verdict", "unseen"))
        tw_screen_put(y++, 0, COLS, TW_STYLE_PLAIN, totals_of(job).text);
    y = draw_chart(job, y);
    int end = y + LINES / 8;
    y = draw_sentences("incomplete", tw_json_get(job, "incomplete_reasons"), y,
                       end - (end > y + 1));
    y = draw_alerts(job, y, end);
    return draw_sentences("note", tw_json_get(job, "notes"), y, end);
}
