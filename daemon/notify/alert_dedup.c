#include "notify/alert_dedup.h"

#include <stdlib.h>
#include <string.h>

#include "alerts/alert.h"
#include "document/vocabulary.h"

enum {
    /* Nodes end, and their news arrives, within this time of each other. */
    SAME_EPISODE_SECONDS = 60
};

/* All of one rule's alerts. The user hears when the first fires and when the last resolves. */
struct episode {
    char *rule;
    size_t open;           /* alerts that fire */
    json_object *untold;   /* the firing that the user is about to hear of */
    json_object *told;     /* the one that the user has heard of, until it is resolved */
    json_object *resolved; /* the last alert that did */
    int64_t nodes;
};

struct tw_alert_dedup {
    tw_alert_f *notify;
    void *context;
    json_object *seen;       /* by host, id and start: whether the alert still fires */
    struct tw_list episodes; /* struct episode */
};

struct tw_alert_dedup *tw_alert_dedup_create(tw_alert_f *notify, void *context)
{
    struct tw_alert_dedup *dedup = malloc(sizeof *dedup);
    json_object *seen = dedup ? json_object_new_object() : NULL;
    if (!seen) {
        free(dedup);
        return NULL;
    }
    *dedup = (struct tw_alert_dedup){notify, context, seen, {0}};
    return dedup;
}

static void destroy_episode(void *item)
{
    struct episode *episode = item;
    free(episode->rule);
    json_object_put(episode->untold);
    json_object_put(episode->told);
    json_object_put(episode->resolved);
    free(episode);
}

void tw_alert_dedup_destroy(struct tw_alert_dedup *dedup)
{
    if (!dedup)
        return;
    tw_list_clear(&dedup->episodes, destroy_episode);
    json_object_put(dedup->seen);
    free(dedup);
}

static struct episode *obtain_episode(struct tw_alert_dedup *dedup, const char *rule)
{
    struct episode *episode;
    for (size_t i = 0; i < dedup->episodes.count; i++)
        if (strcmp((episode = dedup->episodes.items[i])->rule, rule) == 0)
            return episode;
    if (!(episode = calloc(1, sizeof *episode)))
        return NULL;
    if ((episode->rule = strdup(rule)) && tw_list_append(&dedup->episodes, episode) == 0)
        return episode;
    destroy_episode(episode);
    return NULL;
}

static void tell_firing(struct tw_alert_dedup *dedup, struct episode *episode)
{
    char *text;
    if (!episode->untold)
        return;
    episode->told = episode->untold;
    episode->untold = NULL;
    tw_alert_reopen(episode->told);
    if (episode->nodes > 1 &&
        asprintf(&text, "%s and %s", tw_json_text(episode->told, "text"),
                 tw_text_plural(episode->nodes - 1, "other node").text) >= 0) {
        tw_json_set_string(episode->told, "text", text);
        free(text);
    }
    dedup->notify(episode->told, dedup->context);
}

/* It is the alert that the user knows that resolves, whichever node was last. */
static void tell_resolution(struct tw_alert_dedup *dedup, struct episode *episode, const char *why,
                            double ended)
{
    static const char *const figures[] = {"value", "live", "growth_per_minute", "rss_bytes",
                                          "summary"};
    json_object *told = episode->told, *last = episode->resolved;
    if (!told)
        return;
    if (tw_json_is(last, "host", tw_json_text(told, "host")) &&
        tw_json_is(last, "id", tw_json_text(told, "id")))
        for (size_t i = 0; i < sizeof figures / sizeof *figures; i++)
            tw_json_set(told, figures[i], json_object_get(tw_json_get(last, figures[i])));
    tw_alert_resolve(told, why, ended);
    dedup->notify(told, dedup->context);
    json_object_put(told);
    episode->told = NULL;
}

static void tell(struct tw_alert_dedup *dedup, struct episode *episode)
{
    tell_firing(dedup, episode);
    if (episode->open == 0)
        tell_resolution(dedup, episode, tw_json_text(episode->resolved, "resolution"),
                        tw_json_time(episode->resolved, "ended"));
}

static void join(struct episode *episode, const json_object *alert)
{
    struct tw_ranges ranks = {0};
    tw_ranges_add_text(&ranks, tw_json_string(episode->untold, "rank_ranges"));
    tw_ranges_add_text(&ranks, tw_json_string(alert, "rank_ranges"));
    tw_ranges_to_json(episode->untold, "rank_ranges", ranks);
    episode->nodes += !tw_json_is(episode->untold, "host", tw_json_text(alert, "host"));
}

static void take_new(struct tw_alert_dedup *dedup, struct episode *episode,
                     const json_object *alert)
{
    const json_object *last = episode->resolved;
    bool same_node = tw_json_is(last, "host", tw_json_text(alert, "host"));
    if (same_node && episode->open == 0)
        tell(dedup, episode);
    bool old_news =
        last && !same_node && tw_json_is(alert, "state", "resolved") &&
        tw_json_time(alert, "started") <= tw_json_time(last, "ended") + SAME_EPISODE_SECONDS;
    if (episode->untold) {
        join(episode, alert);
    } else if (!episode->told && !old_news) {
        episode->untold = tw_alert_copy(alert);
        episode->nodes = 1;
    }
    episode->open++;
}

static void take(struct tw_alert_dedup *dedup, const json_object *alert)
{
    /* A node takes the end of each launch for the job's; only the caller knows the real one. */
    bool interrupted = tw_json_is(alert, "resolution", TW_ALERT_JOB_ENDED);
    bool fires = interrupted || tw_json_is(alert, "state", "firing");
    if (!fires && !tw_json_is(alert, "state", "resolved"))
        return;
    struct tw_phrase key =
        tw_text_phrase("%s %s %s", tw_json_text(alert, "id"), tw_json_text(alert, "started"),
                       tw_json_text(alert, "host"));
    bool is_new = !tw_json_get(dedup->seen, key.text);
    if (!is_new && ((fires && !interrupted) || !tw_json_bool(dedup->seen, key.text)))
        return;
    struct episode *episode = obtain_episode(dedup, tw_json_text(alert, "rule"));
    if (!episode)
        return;
    if (is_new)
        take_new(dedup, episode, alert);
    tw_json_set_bool(dedup->seen, key.text, fires);
    episode->open -= !fires && episode->open > 0;
    if (!fires || interrupted) {
        json_object_put(episode->resolved);
        episode->resolved = tw_alert_copy(alert);
    }
}

void tw_alert_dedup_feed(struct tw_alert_dedup *dedup, const json_object *alerts)
{
    for (size_t i = 0; i < tw_json_length(alerts); i++)
        take(dedup, tw_json_at(alerts, i));
    for (size_t i = 0; i < dedup->episodes.count; i++)
        tell(dedup, dedup->episodes.items[i]);
}

void tw_alert_dedup_end(struct tw_alert_dedup *dedup, double now)
{
    for (size_t i = 0; i < dedup->episodes.count; i++)
        tell_resolution(dedup, dedup->episodes.items[i], TW_ALERT_JOB_ENDED, now);
}
