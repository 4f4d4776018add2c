#include "gate/rule_check.h"

#include <sys/param.h>

#include "alerts/judge_document.h"
#include "alerts/leak.h"
#include "alerts/rank_bounds.h"
#include "document/launch_rows.h"
#include "document/vocabulary.h"

enum {
    SAID_LAUNCHES = 10
};

static const char *type_of(const struct tw_rule *rule)
{
    return rule->type == TW_RULE_LEAK ? "leak" : "rule";
}

/* Only then is a launch to blame for having much. */
static bool is_upper_limit(const struct tw_rule *rule)
{
    return rule->comparison == TW_ABOVE || rule->comparison == TW_AT_LEAST ||
           (rule->comparison == TW_UNEQUAL && rule->threshold == 0);
}

static bool is_about(const struct tw_rule *rule, const struct tw_remnant *remnant)
{
    if (remnant->is_accepted || !remnant->launch)
        return false;
    if (rule->type == TW_RULE_LEAK)
        return remnant->is_growing;
    if (!is_upper_limit(rule))
        return false;
    return rule->metric == TW_METRIC_FINDINGS
               ? remnant->name.type == TW_ENTRY_MISUSE
               : rule->metric == TW_METRIC_LIVE && remnant->name.type == TW_ENTRY_LEFT;
}

/* Adds those of one launch's remnants of this kind that would break the rule with no other launch.
 */
static void find_culprits(const struct tw_rule *rule, enum tw_kind kind,
                          const struct tw_list *launch, struct tw_list *culprits)
{
    struct tw_list own = {0};
    for (size_t i = 0; i < launch->count; i++) {
        const struct tw_remnant *remnant = launch->items[i];
        if (remnant->name.kind == kind && is_about(rule, remnant))
            tw_list_append(&own, launch->items[i]);
    }
    int64_t together = rule->scope == TW_SCOPE_RANK && rule->metric == TW_METRIC_LIVE
                           ? tw_remnants_most(&own)
                           : tw_remnants_total(&own);
    for (size_t i = 0; i < own.count; i++) {
        const struct tw_remnant *remnant = own.items[i];
        if (rule->type == TW_RULE_LEAK ||
            tw_rule_holds(rule, (double)(rule->scope == TW_SCOPE_SITE ? remnant->total : together)))
            tw_list_append(culprits, own.items[i]);
    }
    tw_list_clear(&own, NULL);
}

static void blame_launch(const struct tw_rule *rule, const struct tw_list *launch,
                         struct tw_verdict *verdict)
{
    struct tw_list culprits = {0};
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (tw_rule_kinds(rule) & TW_KIND_BIT(kind))
            find_culprits(rule, kind, launch, &culprits);
    if (culprits.count > 0)
        tw_verdict_fail(
            verdict,
            (struct tw_failure){type_of(rule),
                                .launch = ((struct tw_remnant *)launch->items[0])->launch},
            tw_text_phrase("'%s' holds", rule->text).text, &culprits);
    tw_list_clear(&culprits, NULL);
}

/* For a rule about one rank's figures: the launches of the ranks that break it, by their ids. */
static json_object *find_by_ranks(const struct tw_rule *rule, const json_object *job)
{
    json_object *ids = tw_json_object();
    struct tw_rule parts[TW_RULE_PARTS_MAX];
    bool is_of_ranks = rule->scope == TW_SCOPE_RANK ||
                       (rule->scope == TW_SCOPE_JOB && rule->metric == TW_METRIC_PEAK);
    if (!is_of_ranks || !is_upper_limit(rule) || rule->metric == TW_METRIC_ALERTS)
        return ids;
    for (size_t part = 0, count = tw_rule_split(rule, parts); part < count; part++) {
        const json_object *block =
            parts[part].is_of_memory ? job : tw_block_of(job, parts[part].kind);
        const json_object *ranks = tw_json_get(block, "ranks");
        for (size_t i = 0; i < tw_json_length(ranks); i++)
            if (tw_rule_holds(rule, tw_bounds_of(tw_json_at(ranks, i), rule->metric).least))
                tw_json_set_bool(ids, tw_json_text(tw_json_at(ranks, i), "launch_id"), true);
    }
    return ids;
}

/* The judgement's words and site are those of the worst rank, so they fit only a lone launch. */
static void blame_otherwise(const struct tw_rule *rule, const struct tw_judgement *judgement,
                            struct tw_verdict *verdict)
{
    const json_object *launches = tw_json_get(verdict->job, "launches");
    json_object *ids = find_by_ranks(rule, verdict->job);
    struct tw_list blamed = {0};
    for (size_t i = 0; i < tw_json_length(launches); i++)
        if (tw_json_bool(ids, tw_json_text(tw_json_at(launches, i), "id")))
            tw_list_append(&blamed, tw_json_at(launches, i));
    json_object_put(ids);
    if (blamed.count == 0)
        tw_list_append(&blamed, NULL);
    bool is_lone = blamed.count == 1;
    for (size_t i = 0; i < blamed.count; i++)
        tw_verdict_fail(verdict,
                        (struct tw_failure){type_of(rule), blamed.items[i],
                                            .row = is_lone ? judgement->site : NULL},
                        tw_text_phrase("'%s' holds%s%s", rule->text, is_lone ? ": " : "",
                                       is_lone ? judgement->words.text : "")
                            .text,
                        NULL);
    tw_list_clear(&blamed, NULL);
}

static void say_launches(struct tw_verdict *verdict, size_t first)
{
    size_t count = verdict->failures.count - first;
    for (size_t i = 0; i < MIN(count, SAID_LAUNCHES); i++) {
        const struct tw_failure *failure = verdict->failures.items[first + i];
        if (failure->remnants.count > 0)
            tw_verdict_say(&verdict->lines, "  %s: %s",
                           tw_text_launch(tw_json_text(failure->launch, "name")).text,
                           tw_remnant_words(failure->remnants.items[0]).text);
    }
    if (count > SAID_LAUNCHES)
        tw_verdict_say(&verdict->lines,
                       "  and %zu more; 'typewatch report --format junit' has each",
                       count - SAID_LAUNCHES);
}

static void fail_rule(const struct tw_rule *rule, const struct tw_judgement *judgement,
                      struct tw_verdict *verdict)
{
    size_t first = verdict->failures.count;
    struct tw_list launch;
    for (size_t at = 0;
         tw_remnants_next(&verdict->remnants, &at, tw_remnants_share_launch, &launch);)
        blame_launch(rule, &launch, verdict);
    bool has_sites = verdict->failures.count > first;
    if (!has_sites)
        blame_otherwise(rule, judgement, verdict);
    /* The words about a leak name its worst launch already. */
    tw_verdict_say(&verdict->lines, "FAILED '%s'%s: %s", rule->text,
                   rule->type == TW_RULE_LEAK ? "" : tw_verdict_launch_words(verdict, first).text,
                   judgement->words.text);
    if (has_sites && verdict->failures.count > first + 1)
        say_launches(verdict, first);
}

/* An older typewatch found only the leaks that were long and lasted to the end. */
static bool may_hide_a_leak(const json_object *job)
{
    const json_object *sites = tw_json_get(job, "sites");
    for (size_t i = 0; i < tw_json_length(sites); i++) {
        const json_object *site = tw_json_at(sites, i);
        if (!tw_json_get(site, "most_left") && !tw_json_bool(site, "ignored") &&
            tw_json_int(site, "peak") >= TW_LEAK_LEAST_RISE)
            return true;
    }
    return false;
}

static void say_too_short(const struct tw_rule *rule, struct tw_verdict *verdict)
{
    const struct tw_remnant *largest = NULL;
    int64_t count = 0;
    for (size_t i = 0; i < verdict->remnants.count; i++) {
        const struct tw_remnant *remnant = verdict->remnants.items[i];
        if (!tw_verdict_is_too_short(verdict, remnant) ||
            !(tw_rule_kinds(rule) & TW_KIND_BIT(remnant->name.kind)))
            continue;
        count++;
        largest = !largest || remnant->total > largest->total ? remnant : largest;
    }
    if (tw_rule_kinds(rule) & TW_KIND_BIT(TW_KIND_DATATYPE) && may_hide_a_leak(verdict->job))
        tw_verdict_say(&verdict->lines,
                       "'%s' passed, but an older typewatch watched the job, and saw only leaks "
                       "that were long and lasted to the end",
                       rule->text);
    if (!largest)
        return;
    bool is_named = largest->launch && tw_json_length(tw_json_get(verdict->job, "launches")) > 1;
    tw_verdict_say(
        &verdict->lines, "'%s' passed, but %s was too short to tell: %s%s", rule->text,
        is_named ? tw_text_launch(tw_json_text(largest->launch, "name")).text : "the job",
        tw_remnant_words(largest).text,
        count > 1 ? tw_text_phrase(" (and %s more)", tw_format_count(count - 1).text).text : "");
}

void tw_rules_check(const struct tw_list *rules, struct tw_verdict *verdict)
{
    tw_list_sort(&verdict->remnants, tw_remnants_by_launch);
    for (size_t i = 0; i < rules->count; i++) {
        struct tw_rule rule;
        if (tw_rule_parse_instant(rules->items[i], &rule, NULL) != 0) {
            verdict->doubt = tw_text_phrase("'%s' is not a rule", (const char *)rules->items[i]);
            continue;
        }
        struct tw_judgement judgement = tw_rule_judge(&rule, verdict->job);
        verdict->leak_kinds |= rule.type == TW_RULE_LEAK ? tw_rule_kinds(&rule) : 0;
        if (judgement.holds)
            fail_rule(&rule, &judgement, verdict);
        else if (*judgement.doubt.text)
            verdict->doubt = *verdict->doubt.text ? verdict->doubt : judgement.doubt;
        else if (rule.type == TW_RULE_LEAK)
            say_too_short(&rule, verdict);
    }
}
