#include "notify/alert_dedup.h"

#include <stdlib.h>
#include <string.h>

#include "document/frame_words.h"

enum {
    /* Nodes end, and their news arrives, within this time of each other. */
    SAME_EPISODE_SECONDS = 60
};

/* All of one rule's alerts for one kind. The user hears when the first fires, when the first
 * turns critical, and when the last resolves. */
struct episode {
    struct tw_phrase key;
    size_t open;               /* alerts that fire */
    struct tw_alert *untold;   /* the firing that the user is about to hear of */
    struct tw_alert *told;     /* the one that the user has heard of, until it is resolved */
    struct tw_alert *resolved; /* the last alert that did */
};

static void destroy_episode(void *item)
{
    struct episode *episode = item;
    tw_alert_destroy(episode->untold);
    tw_alert_destroy(episode->told);
    tw_alert_destroy(episode->resolved);
    free(episode);
}

static struct episode *obtain_episode(struct tw_alert_dedup *dedup, const struct tw_alert *alert)
{
    struct tw_phrase key = tw_text_phrase("%s %s", alert->handle.text, alert->rule.text);
    struct episode *episode;
    for (size_t i = 0; i < dedup->episodes.count; i++)
        if (strcmp((episode = dedup->episodes.items[i])->key.text, key.text) == 0)
            return episode;
    if ((episode = tw_list_add(&dedup->episodes, sizeof *episode)))
        episode->key = key;
    return episode;
}

/* A node knows only its own part of a leak, and the headline has the whole job's. */
static void announce(struct tw_alert_dedup *dedup, struct tw_alert *alert)
{
    const json_object *headline = dedup->headline, *frame = tw_json_get(headline, "frame");
    double rate = tw_json_double(headline, "growth_per_minute");
    if (tw_rule_text_is_leak(alert->rule.text) && rate > 0 && frame &&
        tw_json_is(headline, "site_id", alert->site_id.text) && alert->other_nodes > 0) {
        alert->summary =
            tw_text_phrase("%s from %s", tw_alert_growth_words(alert->handle.text, rate).text,
                           tw_text_frame_via(frame, tw_json_text(headline, "via")).text);
        tw_ranges_add_text(&alert->ranks, tw_json_string(headline, "rank_ranges"));
    }
    dedup->notify(alert, dedup->context);
}

static void tell_firing(struct tw_alert_dedup *dedup, struct episode *episode)
{
    struct tw_alert *alert = episode->untold, *earlier = episode->told;
    if (!alert)
        return;
    /* Receivers know it as the same alert, whichever node has turned critical. */
    if (earlier) {
        alert->id = earlier->id;
        alert->started = earlier->started;
    }
    tw_alert_destroy(earlier);
    episode->told = alert;
    episode->untold = NULL;
    if (alert->state != TW_ALERT_FIRING)
        tw_alert_reopen(alert);
    announce(dedup, alert);
}

static bool is_same_node(const struct tw_alert *a, const struct tw_alert *b)
{
    return a && strcmp(a->host.text, b->host.text) == 0;
}

/* It is the alert that the user knows that resolves, whichever node was last. */
static void tell_resolution(struct tw_alert_dedup *dedup, struct episode *episode, const char *why,
                            double ended)
{
    struct tw_alert *told = episode->told, *last = episode->resolved;
    if (!told)
        return;
    if (is_same_node(last, told) && strcmp(last->id.text, told->id.text) == 0) {
        told->value = last->value;
        told->live = last->live;
        told->growth_per_minute = last->growth_per_minute;
        told->rss_bytes = last->rss_bytes;
        told->summary = last->summary;
    }
    tw_alert_resolve(told, why, ended);
    announce(dedup, told);
    tw_alert_destroy(told);
    episode->told = NULL;
}

static void tell(struct tw_alert_dedup *dedup, struct episode *episode)
{
    tell_firing(dedup, episode);
    if (episode->open == 0 && episode->resolved)
        tell_resolution(dedup, episode, episode->resolved->resolution.text,
                        episode->resolved->ended);
}

static bool is_worse(const struct tw_alert *one, const struct tw_alert *other)
{
    return one->level != other->level
               ? one->level > other->level
               : one->level == TW_LEVEL_CRITICAL && one->seconds_left < other->seconds_left;
}

/* The nodes of one poll share an alert. It is the first one's, unless another's is worse. */
static void join_untold(struct episode *episode, const struct tw_alert *alert,
                        const json_object *json)
{
    struct tw_alert *untold = episode->untold;
    struct tw_alert *worse = is_worse(alert, untold) ? tw_alert_from_json(json) : NULL;
    tw_ranges_add_all(&untold->ranks, &alert->ranks);
    untold->other_nodes += !is_same_node(untold, alert);
    if (!worse)
        return;
    tw_ranges_add_all(&worse->ranks, &untold->ranks);
    worse->other_nodes = untold->other_nodes;
    tw_alert_destroy(untold);
    episode->untold = worse;
}

static void take_new(struct tw_alert_dedup *dedup, struct episode *episode,
                     const struct tw_alert *alert, const json_object *json)
{
    const struct tw_alert *last = episode->resolved;
    if (is_same_node(last, alert) && episode->open == 0)
        tell(dedup, episode);
    bool old_news = last && !is_same_node(last, alert) && alert->state == TW_ALERT_RESOLVED &&
                    alert->started <= last->ended + SAME_EPISODE_SECONDS;
    if (!episode->told && episode->untold)
        join_untold(episode, alert, json);
    else if (!episode->told && !old_news)
        episode->untold = tw_alert_from_json(json);
    episode->open++;
}

static void take_critical(struct episode *episode, const struct tw_alert *alert,
                          const json_object *json)
{
    if (!episode->told || episode->told->level == TW_LEVEL_CRITICAL)
        return;
    if (episode->untold)
        join_untold(episode, alert, json);
    else
        episode->untold = tw_alert_from_json(json);
}

static void take(struct tw_alert_dedup *dedup, const json_object *json)
{
    struct tw_alert *alert = tw_alert_from_json(json);
    if (!alert)
        return;
    /* A node takes the end of each launch for the job's; only the caller knows the real one. */
    bool interrupted = tw_alert_is_interrupted(alert);
    bool fires = interrupted || alert->state == TW_ALERT_FIRING;
    struct tw_phrase key =
        tw_text_phrase("%s %s %s", alert->id.text, tw_json_text(json, "started"), alert->host.text);
    bool is_new = !tw_json_get(dedup->seen, key.text);
    bool has_ended =
        alert->state == TW_ALERT_RESOLVED && (is_new || tw_json_bool(dedup->seen, key.text));
    bool is_critical = alert->level == TW_LEVEL_CRITICAL && (fires || has_ended);
    struct episode *episode =
        has_ended || (is_new && fires) || is_critical ? obtain_episode(dedup, alert) : NULL;
    if (episode) {
        if (is_new)
            take_new(dedup, episode, alert, json);
        if (is_critical)
            take_critical(episode, alert, json);
        tw_json_set_bool(dedup->seen, key.text, fires);
        episode->open -= !fires && episode->open > 0;
    }
    if (episode && has_ended) {
        tw_alert_destroy(episode->resolved);
        episode->resolved = alert;
    } else {
        tw_alert_destroy(alert);
    }
}

void tw_alert_dedup_feed(struct tw_alert_dedup *dedup, const json_object *job)
{
    const json_object *alerts = tw_json_get(job, "alerts");
    if (!dedup->seen)
        dedup->seen = tw_json_object();
    json_object_put(dedup->headline);
    dedup->headline = json_object_get(tw_json_get(job, "headline"));
    for (size_t i = 0; i < tw_json_length(alerts); i++)
        take(dedup, tw_json_at(alerts, i));
    for (size_t i = 0; i < dedup->episodes.count; i++)
        tell(dedup, dedup->episodes.items[i]);
}

void tw_alert_dedup_end(struct tw_alert_dedup *dedup, double now)
{
    for (size_t i = 0; i < dedup->episodes.count; i++)
        tell_resolution(dedup, dedup->episodes.items[i], TW_ALERT_JOB_ENDED, now);
    tw_list_clear(&dedup->episodes, destroy_episode);
    json_object_put(dedup->seen);
    json_object_put(dedup->headline);
}
