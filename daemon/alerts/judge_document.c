#include "alerts/judge_document.h"

#include "alerts/alert.h"

struct subject {
    const json_object *row; /* NULL if there is none */
    double value;
};

static double sum_findings(const json_object *document)
{
    const json_object *findings = tw_json_get(document, "findings");
    int64_t count = tw_json_int(document, "finding_count");
    for (size_t i = 0; i < tw_json_length(findings); i++)
        if (tw_json_bool(tw_json_at(findings, i), "ignored"))
            count -= tw_json_int(tw_json_at(findings, i), "count");
    return (double)count;
}

static int32_t rank_number(const json_object *row)
{
    return tw_json_get(row, "rank") ? (int32_t)tw_json_int(row, "rank") : -1;
}

/* For the document itself, or a row of its ranks, sites or findings. */
static double measure(const json_object *document, const json_object *row, enum tw_scope scope,
                      enum tw_metric metric)
{
    switch (metric) {
    case TW_METRIC_LIVE:
        return (double)(tw_json_count(row, "live") - tw_json_int(row, "ignored_live"));
    case TW_METRIC_PEAK:
        return (double)tw_json_int(row, tw_json_get(row, "peak_not_ignored") ? "peak_not_ignored"
                                                                             : "peak");
    case TW_METRIC_GROWTH:
        return tw_json_double(row, "growth_per_minute");
    case TW_METRIC_FINDINGS:
        return scope == TW_SCOPE_JOB
                   ? sum_findings(document)
                   : (double)tw_json_int(row, scope == TW_SCOPE_RANK ? "finding_count" : "count");
    default:
        if (scope == TW_SCOPE_JOB)
            return (double)tw_json_int(document, "alert_count");
        return (double)tw_measure_count_alerts(
            tw_json_get(document, "alerts"),
            scope == TW_SCOPE_SITE ? tw_json_text(row, "id") : NULL, rank_number(row));
    }
}

static struct subject find_worst(const json_object *document, const struct tw_rule *rule)
{
    const char *list = rule->scope == TW_SCOPE_RANK         ? "ranks"
                       : rule->metric == TW_METRIC_FINDINGS ? "findings"
                                                            : "sites";
    const json_object *rows = tw_json_get(document, list);
    struct subject worst = {0};
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        if (tw_json_bool(row, "ignored") ||
            (rule->type == TW_RULE_LEAK && !tw_json_bool(row, "growing")))
            continue;
        double value = measure(document, row, rule->scope, rule->metric);
        if (!worst.row || tw_rule_is_worse(rule, value, worst.value))
            worst = (struct subject){row, value};
    }
    return worst;
}

static struct subject find_largest(const json_object *document, const struct tw_rule *like,
                                   enum tw_scope scope)
{
    return find_worst(document, &(struct tw_rule){.type = like->type,
                                                  .scope = scope,
                                                  .metric = like->metric,
                                                  .comparison = TW_ABOVE});
}

/* A document has no counts by rank and site, so a rank is blamed on the job's top site only if it
 * is among that site's ranks. */
static const json_object *top_stack(const json_object *document, const struct tw_rule *rule,
                                    int32_t rank)
{
    struct subject top = find_largest(document, rule, TW_SCOPE_SITE);
    bool related =
        top.value > 0 && (rule->scope == TW_SCOPE_JOB || tw_measure_names_rank(top.row, rank));
    return related ? tw_json_get(top.row, "stack") : NULL;
}

struct tw_judgement tw_rule_judge(const struct tw_rule *rule, const json_object *document)
{
    struct subject subject = {document, measure(document, document, TW_SCOPE_JOB, rule->metric)};
    if (rule->scope != TW_SCOPE_JOB) {
        subject = find_worst(document, rule);
    } else if (rule->metric == TW_METRIC_PEAK) {
        struct subject highest = find_largest(document, rule, TW_SCOPE_RANK);
        subject.value = highest.row ? highest.value : subject.value;
    }
    struct tw_judgement judgement = {.value = subject.value};
    judgement.holds = rule->type == TW_RULE_LEAK
                          ? tw_json_is(document, "verdict", "growing")
                          : subject.row && tw_rule_holds(rule, subject.value);
    int32_t rank = rank_number(subject.row);
    const json_object *stack = rule->scope == TW_SCOPE_SITE ? tw_json_get(subject.row, "stack")
                                                            : top_stack(document, rule, rank);
    snprintf(judgement.text, sizeof judgement.text, "%s",
             rule->type == TW_RULE_LEAK && !judgement.holds
                 ? "nothing is growing"
                 : tw_alert_summary(rule, subject.value, rank, stack).text);
    return judgement;
}
