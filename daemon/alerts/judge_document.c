#include "alerts/judge_document.h"

#include "alerts/measure.h"
#include "document/headline.h"
#include "document/vocabulary.h"

struct subject {
    const json_object *row; /* NULL if there is none */
    double value;
};

static const json_object *rows_of(const json_object *block, enum tw_scope scope,
                                  enum tw_metric metric)
{
    return tw_json_get(block, scope == TW_SCOPE_RANK         ? "ranks"
                              : metric == TW_METRIC_FINDINGS ? "findings"
                                                             : "sites");
}

static struct subject find_worst(const json_object *document, const struct tw_rule *rule)
{
    const json_object *rows = rows_of(tw_block_of(document, rule->kind), rule->scope, rule->metric);
    const json_object *listed =
        rule->metric == TW_METRIC_ALERTS ? tw_json_get(document, "alerts") : NULL;
    struct tw_list alerts = {0};
    struct subject worst = {0};
    for (size_t i = 0; i < tw_json_length(listed); i++)
        tw_alert_append(&alerts, tw_alert_from_json(tw_json_at(listed, i)));
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        struct tw_figures figures = tw_figures_of(row);
        double value =
            tw_measure(rule->metric, &figures,
                       tw_measure_count_alerts(&alerts, rule->kind, tw_json_string(row, "id"),
                                               tw_rank_number_of(row)));
        if (!tw_json_bool(row, "ignored") &&
            (!worst.row || tw_rule_is_worse(rule, value, worst.value)))
            worst = (struct subject){row, value};
    }
    tw_list_clear(&alerts, tw_alert_destroy);
    return worst;
}

/* A document has no counts by rank and site, so a rank is blamed on the job's top site only if it
 * is among that site's ranks. */
static const json_object *top_site(const json_object *block, const struct tw_rule *rule,
                                   int32_t rank)
{
    const json_object *rows = rows_of(block, TW_SCOPE_SITE, rule->metric);
    struct subject top = {0};
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        struct tw_figures figures = tw_figures_of(tw_json_at(rows, i));
        double blame = tw_measure_blame(rule->metric, &figures);
        if (blame > top.value)
            top = (struct subject){tw_json_at(rows, i), blame};
    }
    return rule->scope == TW_SCOPE_JOB || tw_row_has_rank(top.row, rank) ? top.row : NULL;
}

struct tw_judgement tw_rule_judge(const struct tw_rule *rule, const json_object *document)
{
    const json_object *block = tw_block_of(document, rule->kind);
    struct tw_figures figures = tw_figures_of(block);
    struct subject subject = {
        document, tw_measure(rule->metric, &figures, tw_json_int(block, "alert_count"))};
    if (rule->scope != TW_SCOPE_JOB) {
        subject = find_worst(document, rule);
    } else if (rule->metric == TW_METRIC_PEAK) {
        /* Only the ranks' rows have a peak without the ignored sites. */
        struct subject highest = find_worst(document, &(struct tw_rule){.kind = rule->kind,
                                                                        .scope = TW_SCOPE_RANK,
                                                                        .metric = rule->metric,
                                                                        .comparison = TW_ABOVE});
        subject.value = highest.row ? highest.value : subject.value;
    }
    bool is_leak = rule->type == TW_RULE_LEAK;
    struct tw_judgement judgement = {is_leak ? figures.trend.growing
                                             : subject.row && tw_rule_holds(rule, subject.value),
                                     subject.value,
                                     {"nothing is growing"}};
    int32_t rank = tw_rank_number_of(subject.row);
    const json_object *site =
        rule->scope == TW_SCOPE_SITE ? subject.row : top_site(block, rule, rank);
    const json_object *stack = tw_json_get(site, "stack");
    double value = is_leak && tw_json_bool(site, "growing")
                       ? tw_json_double(site, "growth_per_minute")
                       : subject.value;
    if (judgement.holds || !is_leak)
        judgement.words = tw_measure_words(
            rule, value, rank, stack,
            tw_json_get(site, "counts") ? tw_sites_frame_to_fix(tw_json_get(block, "sites"), stack)
                                        : 0);
    return judgement;
}
