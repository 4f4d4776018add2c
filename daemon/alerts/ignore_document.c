#include "alerts/ignore_document.h"

#include <string.h>

#include "alerts/judge_document.h"
#include "alerts/leak.h"
#include "alerts/measure.h"
#include "alerts/rank_bounds.h"
#include "document/fields.h"
#include "document/headline.h"
#include "document/host_rows.h"
#include "document/stack_json.h"
#include "document/vocabulary.h"
#include "rules/ignores.h"

static void add_to(json_object *owner, const char *key, int64_t change)
{
    /* A figure that an older typewatch did not have stays null. */
    if (change != 0)
        tw_json_set_int(owner, key, tw_json_int(owner, key) + change);
}

static void mark_rows(json_object *block, const char *list, tw_row_filter_f *is_accepted,
                      void *context, struct tw_list *accepted)
{
    const json_object *rows = tw_json_get(block, list);
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        json_object *row = tw_json_at(rows, i);
        if (tw_json_bool(row, "ignored") || !is_accepted(row, context) ||
            tw_list_append(accepted, row) != 0)
            continue;
        tw_json_set_bool(row, "ignored", true);
        add_to(block, "ignored_live", tw_json_count(row, "live"));
        add_to(block, "ignored_bytes", tw_json_int(row, "bytes"));
        add_to(block, "misuse_count", -tw_json_int(row, "count"));
    }
}

/* What the sites of a block add up to. */
struct sites {
    struct tw_trend kept, accepted;
    int64_t accepted_still; /* handles at the accepted sites that do not grow */
    int64_t kept_created;
    bool has_accepted;
};

static struct sites add_up(const json_object *block, const struct tw_list *accepted)
{
    const json_object *rows = tw_json_get(block, "sites");
    struct sites sites = {.kept_created = tw_json_count(block, "created")};
    for (size_t i = 0; i < tw_json_length(rows); i++)
        if (tw_json_bool(tw_json_at(rows, i), "ignored"))
            sites.kept_created -= tw_json_count(tw_json_at(rows, i), "created");
        else
            tw_trend_add(&sites.kept, tw_trend_of(tw_json_at(rows, i)));
    for (size_t i = 0; i < accepted->count; i++) {
        struct tw_trend trend = tw_trend_of(accepted->items[i]);
        tw_trend_add(&sites.accepted, trend);
        sites.accepted_still += trend.growing ? 0 : tw_json_count(accepted->items[i], "live");
        sites.has_accepted |= tw_json_get(accepted->items[i], "counts") != NULL;
    }
    return sites;
}

/* A rank can grow as a whole with no one site doing so. That stands while enough handles are left
 * to be such a leak, and this returns whether the accepted ones may have been it instead. */
static bool set_verdict(json_object *block, const struct sites *sites)
{
    struct tw_trend before = tw_trend_of(block), after = sites->kept;
    double live = tw_bounds_of(block, TW_METRIC_LIVE).most,
           explained = sites->accepted.growing ? sites->accepted.growth_per_minute : 0;
    bool is_diffuse = before.growing && !after.growing && live >= TW_LEAK_LEAST_RISE &&
                      before.growth_per_minute >= 2 * explained;
    if (is_diffuse)
        after = (struct tw_trend){before.growth_per_minute - explained, true};
    if (after.growing != before.growing || sites->accepted.growth_per_minute != 0)
        tw_json_set_double(block, "growth_per_minute", after.growth_per_minute);
    tw_json_set_string(block, "verdict",
                       after.growing ? "growing"
                       : live > 0    ? "unfreed"
                                     : "clean");
    return is_diffuse && (explained > 0 || sites->accepted_still >= TW_LEAK_LEAST_RISE);
}

/* Makes the alert name the site that a judgement of the job as it now stands would name. */
static void describe_anew(json_object *row, const struct tw_judgement *judgement)
{
    const json_object *site = judgement->site;
    tw_json_set_string(row, "site_id", tw_row_site_id(site));
    tw_json_set_string(row, "call", tw_json_string(site, "call"));
    tw_json_set(row, "stack", json_object_get(tw_json_get(site, "stack")));
    tw_json_set(row, "frame", NULL);
    tw_json_set_string(row, "summary", judgement->words.text);
    struct tw_alert *alert = tw_alert_from_json(row);
    if (alert)
        alert->value = judgement->value;
    json_object *anew = alert ? tw_alert_to_json(alert) : NULL;
    for (struct tw_json_member at = {.object = anew}; tw_json_next(&at);)
        tw_json_set(row, at.key, json_object_get(at.value));
    json_object_put(anew);
    tw_alert_destroy(alert);
}

/* An alert has the ranks of all the sites, or ranks, for which its rule holds. */
static void narrow_ranks(json_object *alert, const json_object *block, const struct tw_rule *rule)
{
    const json_object *rows = tw_rule_rows(rule, block);
    struct tw_ranges ranks = {0};
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        if (rule->type == TW_RULE_LEAK
                ? !tw_json_bool(row, "growing")
                : tw_json_bool(row, "ignored") ||
                      !tw_rule_holds(rule, tw_bounds_of(row, rule->metric).most))
            continue;
        tw_ranges_add(&ranks, tw_rank_number_of(row), tw_rank_number_of(row));
        tw_ranges_add_text(&ranks, tw_row_blamed_ranks(row));
    }
    if (ranks.count > 0 && (rule->scope != TW_SCOPE_JOB || rule->type == TW_RULE_LEAK))
        tw_json_set(alert, "rank_ranges", tw_ranges_json(&ranks));
    tw_ranges_clear(&ranks);
}

static bool names_any(const json_object *alert, const struct tw_list *rows)
{
    for (size_t i = 0; i < rows->count; i++) {
        const char *id = tw_row_site_id(rows->items[i]);
        if (id && tw_json_is(alert, "site_id", id))
            return true;
    }
    return false;
}

/* Whether a rule that does not hold at the end may have held earlier, for the kept sites alone. */
static bool may_have_held(const struct tw_rule *rule, const struct sites *sites)
{
    if (rule->comparison != TW_ABOVE && rule->comparison != TW_AT_LEAST)
        return true;
    if (rule->metric == TW_METRIC_LIVE)
        return tw_rule_holds(rule, (double)sites->kept_created);
    /* The other figures never fall. */
    return (rule->metric == TW_METRIC_GROWTH || rule->metric == TW_METRIC_BYTES) &&
           sites->kept_created > 0;
}

/* Returns whether the alert stays. It is marked `unsure` if it is not known "whether", or
 * "how_often", it would have fired. */
static bool revise_alert(json_object *alert, const json_object *job, enum tw_kind kind,
                         const struct sites *sites, const struct tw_list *accepted)
{
    struct tw_rule rule;
    bool is_named = names_any(alert, accepted);
    /* What is ignored uses up a limit all the same. */
    if (tw_rule_parse(tw_json_text(alert, "rule"), &rule, NULL) != 0 ||
        rule.metric == TW_METRIC_LEFT)
        return true;
    bool is_leak = rule.type == TW_RULE_LEAK;
    if (!sites->has_accepted && rule.metric != TW_METRIC_FINDINGS)
        return true;
    rule.named = TW_KIND_BIT(rule.kind = kind);
    struct tw_judgement judgement = tw_rule_judge(&rule, job);
    bool has_lasted = !tw_json_is(alert, "state", "resolved") ||
                      tw_json_is(alert, "resolution", TW_ALERT_JOB_ENDED);
    if (judgement.holds && has_lasted) {
        narrow_ranks(alert, tw_block_of(job, kind), &rule);
        describe_anew(alert, &judgement);
        /* Without the accepted sites, it may have resolved in between and fired again. */
        if (!is_leak && may_have_held(&rule, sites) && !tw_json_get(alert, "unsure"))
            tw_json_set_string(alert, "unsure", "how_often");
        return true;
    }
    if (!is_named && (is_leak || rule.scope == TW_SCOPE_SITE))
        return true;
    if (!judgement.holds && !judgement.is_unknown && (is_leak || !may_have_held(&rule, sites)))
        return false;
    tw_json_set_string(alert, "unsure", "whether");
    return true;
}

static void revise_alerts(json_object *job, enum tw_kind kind, const struct sites *sites,
                          const struct tw_list *accepted)
{
    json_object *alerts = tw_json_get(job, "alerts");
    for (size_t i = 0; i < tw_json_length(alerts); i++) {
        json_object *alert = tw_json_at(alerts, i);
        if (!tw_json_is(alert, "handle", tw_kinds[kind].name) ||
            revise_alert(alert, job, kind, sites, accepted))
            continue;
        add_to(tw_block_of(job, kind), "alert_count", -!tw_json_is(alert, "state", "pending"));
        json_object_array_del_idx(alerts, i--, 1);
    }
}

static void revise_block(json_object *job, enum tw_kind kind, const struct tw_list *accepted)
{
    json_object *block = tw_block_of(job, kind), *ranks = tw_json_get(block, "ranks");
    struct sites sites = add_up(block, accepted);
    bool is_unsure = !tw_json_is(block, "verdict", "unseen") && set_verdict(block, &sites);
    tw_rank_bounds_narrow(job, block, accepted);
    for (size_t i = 0; is_unsure && i < tw_json_length(ranks); i++)
        tw_json_set_bool(tw_json_at(ranks, i), "unsure", true);
    for (size_t i = 0; i < accepted->count; i++)
        if (tw_json_bool(accepted->items[i], "growing")) {
            tw_json_set_bool(accepted->items[i], "growing", false);
            tw_json_set_string(accepted->items[i], "growing_ranks", "");
        }
    revise_alerts(job, kind, &sites, accepted);
}

/* By a site's id: whether all of its rows are ignored. It may have several findings. */
static json_object *find_ignored_ids(const json_object *job)
{
    json_object *ignored = tw_json_object();
    const json_object *block;
    for (size_t at = 0; (block = tw_block_at(job, at).json); at++)
        for (const char *const *list = (const char *[]){"sites", "findings", NULL}; *list; list++)
            for (size_t i = 0; i < tw_json_length(tw_json_get(block, *list)); i++) {
                const json_object *row = tw_json_at(tw_json_get(block, *list), i);
                const char *id = tw_row_site_id(row);
                if (id && (!tw_json_get(ignored, id) || tw_json_bool(ignored, id)))
                    tw_json_set_bool(ignored, id, tw_json_bool(row, "ignored"));
            }
    return ignored;
}

static void revise_launches(json_object *job)
{
    const json_object *launches = tw_json_get(job, "launches");
    json_object *ignored = find_ignored_ids(job);
    const struct tw_field *field = tw_launch_fields;
    while (strcmp(field->name, "sites") != 0)
        field++;
    for (size_t at = 0; at < tw_json_length(launches); at++) {
        json_object *rows = tw_json_get(tw_json_at(launches, at), "sites");
        for (size_t i = 0; i < tw_json_length(rows); i++) {
            json_object *row = tw_json_at(rows, i);
            if (!tw_json_bool(ignored, tw_json_text(row, "id")))
                continue;
            tw_json_set_bool(row, "ignored", true);
            tw_json_set_bool(row, "growing", false);
        }
        if (tw_json_length(rows) > 1)
            json_object_array_sort(rows, field->order);
    }
    json_object_put(ignored);
}

void tw_document_ignore_rows(json_object *job, tw_row_filter_f *is_accepted, void *context)
{
    bool has_changed = false;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        struct tw_list accepted = {0};
        mark_rows(tw_block_of(job, kind), "sites", is_accepted, context, &accepted);
        mark_rows(tw_block_of(job, kind), "findings", is_accepted, context, &accepted);
        if (accepted.count > 0)
            revise_block(job, kind, &accepted);
        has_changed |= accepted.count > 0;
        tw_list_clear(&accepted, NULL);
    }
    if (!has_changed)
        return;
    revise_launches(job);
    tw_hosts_set_growth(job);
    tw_headline_set(job);
}

static bool matches_row(const json_object *row, void *globs)
{
    struct tw_stack stack = tw_stack_from_json(tw_json_get(row, "stack"));
    bool matches = tw_ignores_match(globs, &stack);
    tw_stack_clear(&stack);
    return matches;
}

void tw_document_ignore(json_object *job, const struct tw_list *globs)
{
    if (globs->count > 0)
        tw_document_ignore_rows(job, matches_row, (void *)globs);
}

static bool matches_job(const json_object *job, struct tw_list *globs)
{
    static const char *const lists[] = {"sites", "call_paths", "findings"};
    const json_object *block;
    for (size_t at = 0; (block = tw_block_at(job, at).json); at++)
        for (size_t list = 0; list < sizeof lists / sizeof *lists; list++) {
            const json_object *rows = tw_json_get(block, lists[list]);
            for (size_t i = 0; i < tw_json_length(rows); i++)
                if (matches_row(tw_json_at(rows, i), globs))
                    return true;
        }
    return false;
}

void tw_ignores_warn_unmatched(const struct tw_list *globs, const json_object *const jobs[],
                               size_t count)
{
    for (size_t i = 0; i < globs->count; i++) {
        struct tw_list one = {.items = &globs->items[i], .count = 1};
        bool is_done = false;
        for (size_t earlier = 0; earlier < i; earlier++)
            is_done |= strcmp(globs->items[earlier], globs->items[i]) == 0;
        for (size_t job = 0; !is_done && job < count; job++)
            is_done = matches_job(jobs[job], &one);
        if (!is_done)
            tw_log("warning: the pattern '%s' to ignore matched no function, file or object",
                   (const char *)globs->items[i]);
    }
}
