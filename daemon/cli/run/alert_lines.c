#include "cli/run/alert_lines.h"

#include <stdlib.h>

#include "document/alert.h"
#include "document/frame_words.h"
#include "document/vocabulary.h"
#include "model/kind_words.h"

enum {
    PLACE_WIDTH = 120
};

/* Alerts that differ only in their kind. */
struct group {
    uint32_t kinds;
    const json_object *alerts[TW_KIND_COUNT];
};

static bool is_leak(const json_object *alert)
{
    return tw_rule_text_is_leak(tw_json_text(alert, "rule"));
}

static bool have_same(const json_object *a, const json_object *b, const char *key)
{
    return strcmp(tw_json_text(a, key), tw_json_text(b, key)) == 0;
}

static bool is_critical(const json_object *alert)
{
    return tw_json_is(alert, "level", "critical") && tw_json_is(alert, "state", "firing");
}

/* Whether an alert before it in the array is of the same rule and kind. */
static bool has_forerunner(const json_object *alerts, size_t index)
{
    for (size_t i = 0; i < index; i++)
        if (have_same(tw_json_at(alerts, i), tw_json_at(alerts, index), "rule") &&
            have_same(tw_json_at(alerts, i), tw_json_at(alerts, index), "handle"))
            return true;
    return false;
}

/* Only each kind's next alert may join, so that its firings and resolutions stay in order. */
static struct group take_group(const json_object *alerts, size_t from, bool is_taken[])
{
    const json_object *first = tw_json_at(alerts, from);
    struct group group = {0};
    uint32_t passed = 0;
    for (size_t i = from; i < tw_json_length(alerts); i++) {
        const json_object *alert = tw_json_at(alerts, i);
        int kind = tw_kind_named(tw_json_string(alert, "handle"));
        if (is_taken[i] || kind < 0 || passed & TW_KIND_BIT(kind) ||
            !(is_leak(first) ? is_leak(alert) : have_same(first, alert, "rule")))
            continue;
        passed |= TW_KIND_BIT(kind);
        if (have_same(first, alert, "resolution") && !is_critical(alert)) {
            is_taken[i] = true;
            group.kinds |= TW_KIND_BIT(kind);
            group.alerts[kind] = alert;
        }
    }
    return group;
}

static int worst_kind(const struct group *group)
{
    int worst = 0;
    double most = -1;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        const json_object *alert = group->alerts[kind];
        struct tw_figures figures = {
            .counts.created = tw_json_int(alert, "live"),
            .bytes = tw_json_int(alert, "bytes"),
            .trend = {tw_json_double(alert, "growth_per_minute"), is_leak(alert)}};
        double harm = tw_figures_harm_among_kinds(&figures, kind);
        if (group->kinds & TW_KIND_BIT(kind) && harm > most) {
            worst = kind;
            most = harm;
        }
    }
    return worst;
}

static struct tw_phrase place_of(const json_object *alert)
{
    struct tw_phrase line = tw_text_line_of(
        tw_json_text(alert, "call"), tw_json_get(alert, "frame"), tw_json_text(alert, "via"));
    return tw_text_clip(line.text, PLACE_WIDTH);
}

/* "ALERT also for groups and infos from save (io.c:9) via libhdf5; ops from sum (io.c:20)" */
static void print_places(struct group group)
{
    struct tw_buffer line;
    FILE *out = tw_buffer_open(&line);
    for (const char *separator = ""; out && group.kinds; separator = "; ") {
        struct tw_phrase place = place_of(group.alerts[worst_kind(&group)]);
        uint32_t here = 0;
        for (int kind = 0; kind < TW_KIND_COUNT; kind++)
            if (strcmp(place_of(group.alerts[kind]).text, place.text) == 0)
                here |= group.kinds & TW_KIND_BIT(kind);
        fprintf(out, "%s%s%s%s", separator, tw_kinds_plurals(here).text,
                *place.text ? " from " : "", place.text);
        group.kinds &= ~here;
    }
    if (tw_buffer_close(&line))
        tw_log("ALERT also for %s", line.text);
    free(line.text);
}

static void print_group(struct group group)
{
    bool folds = __builtin_popcount(group.kinds) > 2;
    while (group.kinds) {
        int kind = worst_kind(&group);
        tw_log("%s", tw_json_text(group.alerts[kind], "text"));
        group.kinds &= ~TW_KIND_BIT(kind);
        if (!folds)
            continue;
        if (tw_json_is(group.alerts[kind], "state", "firing"))
            print_places(group);
        else
            tw_log("RESOLVED also for %s", tw_kinds_plurals(group.kinds).text);
        return;
    }
}

void tw_alert_lines_print(const json_object *alerts)
{
    size_t count = tw_json_length(alerts);
    bool *is_taken = calloc(count + 1, sizeof *is_taken);
    for (size_t i = 0; is_taken && i < count; i++)
        if ((is_taken[i] = is_critical(tw_json_at(alerts, i)) && !has_forerunner(alerts, i)))
            tw_log("%s", tw_json_text(tw_json_at(alerts, i), "text"));
    for (size_t i = 0; i < count; i++) {
        const json_object *alert = tw_json_at(alerts, i);
        if (is_taken && is_taken[i])
            continue;
        if (!is_taken || is_critical(alert) || tw_kind_named(tw_json_string(alert, "handle")) < 0)
            tw_log("%s", tw_json_text(alert, "text"));
        else
            print_group(take_group(alerts, i, is_taken));
    }
    free(is_taken);
}
