#include "cli/top/draw.h"

#include <curses.h>
#include <math.h>
#include <string.h>
#include <sys/param.h>

#include "cli/top/curves.h"
#include "cli/top/screen.h"
#include "views/text_parts.h"

enum {
    MOST_BARS = 160,
    LEAST_BARS = 10,
    LABEL_COLUMNS = 13,
};

static struct tw_phrase freshness_of(const struct tw_poll_result *shown)
{
    bool open =
        tw_json_is(shown->job, "state", "running") || tw_json_is(shown->job, "state", "lost");
    struct tw_phrase words =
        tw_text_phrase("%s", open && !shown->has_daemon ? "no daemon here" : "");
    if (shown->job && tw_text_is_stale(shown->job))
        tw_text_append(
            &words,
            tw_text_phrase("%s%s", open ? "as of " : "ended ", tw_text_age(shown->job).text).text);
    return words;
}

/* The bar has this on every page and at any size, and in words for a terminal without colour. */
static struct tw_phrase urgency_of(const json_object *job)
{
    struct tw_phrase words = tw_text_phrase("%s", tw_text_is_critical(job) ? "CRITICAL" : "");
    tw_text_append(&words, tw_text_time_left(tw_text_deadline(job)).text);
    return words;
}

/* Writes `text` so that it ends before column `end`, and returns where it begins. */
static int put_in_bar(int end, enum tw_style style, const char *text)
{
    int width = *text ? MIN(end, (int)strlen(text) + 2) : 0;
    tw_screen_put(0, end - width, width, style, tw_text_phrase(" %s", text).text);
    return end - width;
}

void tw_heading_draw_bar(const struct tw_poll_result *shown)
{
    const json_object *job = shown->job;
    struct tw_phrase title = tw_text_phrase("typewatch");
    if (job)
        title = tw_text_phrase("typewatch  %s  %s %s  %s", tw_json_text(job, "id"),
                               tw_json_text(job, "state"), tw_text_span(tw_job_seconds(job)).text,
                               tw_text_placement(job).text);
    if (job && tw_text_lacks_requests(job))
        title = tw_text_phrase("%s  requests not watched", title.text);
    int end = put_in_bar(COLS, tw_text_is_critical(job) ? TW_STYLE_BAD : TW_STYLE_INVERSE,
                         urgency_of(job).text);
    end = put_in_bar(end, TW_STYLE_INVERSE, freshness_of(shown).text);
    tw_screen_put(0, 0, end, TW_STYLE_INVERSE, title.text);
}

static enum tw_style verdict_style(const json_object *job)
{
    if (tw_text_is_critical(job))
        return TW_STYLE_BAD;
    if (tw_json_is(tw_json_get(job, "headline"), "level", "warning"))
        return TW_STYLE_WARNING;
    return tw_json_is(job, "condition", "clean") ? TW_STYLE_GOOD : TW_STYLE_STRONG;
}

static int draw_chart(const json_object *job, const json_object *kind, int y, int spared)
{
    int height = (LINES >= 36 ? 5 : LINES >= 22 ? 3 : LINES >= 14 ? 1 : 0) - spared;
    int count = (int)fmin(MOST_BARS, COLS - LABEL_COLUMNS - 1);
    if (height <= 0 || count < LEAST_BARS || tw_json_count(kind, "created") == 0)
        return y;
    double shares[MOST_BARS];
    tw_curve_of_kind(job, kind, shares, count);
    double highest = tw_curve_scale(shares, count);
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
            y, 0, COLS,
            tw_json_bool(tw_json_at(groups, i), "critical") ? TW_STYLE_BAD : TW_STYLE_WARNING,
            tw_text_phrase("ALERT%s %s",
                           last_of_more ? tw_text_phrase(" (1 of %zu)", firing - i).text : "",
                           tw_text_alert(tw_json_at(groups, i)).text)
                .text);
    }
    json_object_put(groups);
    return y;
}

/* Takes over `sentences`. */
static int draw_sentences(const char *label, json_object *sentences, int y, int end)
{
    for (size_t i = 0; i < tw_json_length(sentences); i++)
        y += tw_screen_wrap(y, end - y, TW_STYLE_WARNING,
                            tw_text_phrase("%s: %s", label, tw_json_string_at(sentences, i)).text);
    json_object_put(sentences);
    return y;
}

/* "[all kinds] 600 communicators  4 datatypes", on as many lines as that takes, up to `end`. */
static int draw_kinds(const json_object *kinds, const char *chosen, int y, int end)
{
    int x = 0;
    for (size_t i = 0; i <= tw_json_length(kinds); i++) {
        const json_object *kind = i > 0 ? tw_json_at(kinds, i - 1) : NULL;
        bool is_open = strcmp(chosen, tw_json_text(kind, "handle")) == 0;
        struct tw_phrase label =
            kind ? tw_text_plural(tw_json_count(kind, "live"), tw_json_text(kind, "handle"))
                 : tw_text_phrase("all kinds");
        label = tw_text_phrase(is_open ? "[%s]" : " %s ", label.text);
        int width = tw_screen_columns_of(label.text);
        if (x + width > COLS && y + 1 < end) {
            x = 0;
            y++;
        }
        tw_screen_put(y, x, width, is_open ? TW_STYLE_STRONG : TW_STYLE_PLAIN, label.text);
        x += width;
    }
    return y + 1;
}

static struct tw_phrase totals_of(const json_object *job, const json_object *kind)
{
    struct tw_phrase totals = kind ? tw_text_totals(kind) : tw_text_phrase("no handle made");
    int64_t misuses = tw_json_int(kind, "misuse_count"), bytes = tw_json_int(job, "rss_bytes");
    if (misuses > 0)
        tw_text_append(&totals, tw_text_plural(misuses, "misuse").text);
    struct tw_phrase longer =
        tw_text_phrase("%s, %s resident", totals.text, tw_format_bytes(bytes).text);
    return bytes > 0 && (int)strlen(longer.text) <= COLS ? longer : totals;
}

static int draw_counts(const json_object *job, const char *chosen, int y, int spared)
{
    json_object *kinds = tw_text_kinds(job, NULL), *kind = tw_top_charted_kind(job, chosen);
    if (tw_json_length(kinds) > 1)
        y = draw_kinds(kinds, chosen, y, y + LINES / 8);
    tw_screen_put(y++, 0, COLS, TW_STYLE_PLAIN, totals_of(job, kind).text);
    y = draw_chart(job, kind, y, spared);
    json_object_put(kind);
    json_object_put(kinds);
    return y;
}

int tw_heading_draw(const struct tw_top_state *state, int spared)
{
    const json_object *job = state->shown.job;
    int y = 1;
    if (*state->shown.problem.text)
        y += tw_screen_wrap(y, 3, TW_STYLE_WARNING, state->shown.problem.text);
    if (!job)
        return y;
    y += tw_screen_wrap(y, LINES >= 22 ? 3 : 2, verdict_style(job), tw_text_headline(job));
    if (!tw_json_is(job, "verdict", "unseen"))
        y = draw_counts(job, state->kind.text, y, spared);
    y = draw_sentences("limit", tw_text_limits(job, TW_CONCERN_PRESSING), y,
                       y + (LINES >= 14 ? LINES / 8 : 0));
    int end = y + LINES / 8;
    y = draw_sentences("incomplete", tw_text_reasons(job), y, end - (end > y + 1));
    y = draw_alerts(job, y, end);
    return draw_sentences("note", tw_text_notes(job), y, end);
}
