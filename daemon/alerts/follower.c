#include "alerts/follower.h"

#include <stdlib.h>
#include <string.h>

#include "alerts/alert.h"
#include "report/text_words.h"
#include "report/vocabulary.h"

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

struct tw_follower {
    tw_alert_f *notify;
    void *context;
    json_object *seen;       /* by host, id and start: whether the alert still fires */
    struct tw_list episodes; /* struct episode */
};

struct tw_follower *tw_follower_create(tw_alert_f *notify, void *context)
{
    struct tw_follower *follower = malloc(sizeof *follower);
    json_object *seen = follower ? json_object_new_object() : NULL;
    if (!seen) {
        free(follower);
        return NULL;
    }
    *follower = (struct tw_follower){notify, context, seen, {0}};
    return follower;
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

void tw_follower_destroy(struct tw_follower *follower)
{
    if (!follower)
        return;
    tw_list_clear(&follower->episodes, destroy_episode);
    json_object_put(follower->seen);
    free(follower);
}

static struct episode *obtain_episode(struct tw_follower *follower, const char *rule)
{
    struct episode *episode;
    for (size_t i = 0; i < follower->episodes.count; i++)
        if (strcmp((episode = follower->episodes.items[i])->rule, rule) == 0)
            return episode;
    if (!(episode = calloc(1, sizeof *episode)))
        return NULL;
    if ((episode->rule = strdup(rule)) && tw_list_append(&follower->episodes, episode) == 0)
        return episode;
    destroy_episode(episode);
    return NULL;
}

static void tell_firing(struct tw_follower *follower, struct episode *episode)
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
    follower->notify(episode->told, follower->context);
}

/* It is the alert that the user knows that resolves, whichever node was last. */
static void tell_resolution(struct tw_follower *follower, struct episode *episode, const char *why,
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
    follower->notify(told, follower->context);
    json_object_put(told);
    episode->told = NULL;
}

static void tell(struct tw_follower *follower, struct episode *episode)
{
    tell_firing(follower, episode);
    if (episode->open == 0)
        tell_resolution(follower, episode, tw_json_text(episode->resolved, "resolution"),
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

static void take_new(struct tw_follower *follower, struct episode *episode,
                     const json_object *alert)
{
    const json_object *last = episode->resolved;
    bool same_node = tw_json_is(last, "host", tw_json_text(alert, "host"));
    if (same_node && episode->open == 0)
        tell(follower, episode);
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

static void take(struct tw_follower *follower, const json_object *alert)
{
    /* A node takes the end of each launch for the job's; only the caller knows the real one. */
    bool interrupted = tw_json_is(alert, "resolution", TW_ALERT_JOB_ENDED);
    bool fires = interrupted || tw_json_is(alert, "state", "firing");
    if (!fires && !tw_json_is(alert, "state", "resolved"))
        return;
    struct tw_phrase key =
        tw_text_phrase("%s %s %s", tw_json_text(alert, "id"), tw_json_text(alert, "started"),
                       tw_json_text(alert, "host"));
    bool is_new = !tw_json_get(follower->seen, key.text);
    if (!is_new && ((fires && !interrupted) || !tw_json_bool(follower->seen, key.text)))
        return;
    struct episode *episode = obtain_episode(follower, tw_json_text(alert, "rule"));
    if (!episode)
        return;
    if (is_new)
        take_new(follower, episode, alert);
    tw_json_set_bool(follower->seen, key.text, fires);
    episode->open -= !fires && episode->open > 0;
    if (!fires || interrupted) {
        json_object_put(episode->resolved);
        episode->resolved = tw_alert_copy(alert);
    }
}

void tw_follower_feed(struct tw_follower *follower, const json_object *alerts)
{
    for (size_t i = 0; i < tw_json_length(alerts); i++)
        take(follower, tw_json_at(alerts, i));
    for (size_t i = 0; i < follower->episodes.count; i++)
        tell(follower, follower->episodes.items[i]);
}

void tw_follower_end(struct tw_follower *follower, double now)
{
    for (size_t i = 0; i < follower->episodes.count; i++)
        tell_resolution(follower, follower->episodes.items[i], TW_ALERT_JOB_ENDED, now);
}
