#include "alerts/judge_document.h"

#include "alerts/measure.h"
#include "document/headline.h"
#include "document/vocabulary.h"
#include "model/kind_words.h"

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

static struct tw_judgement judge_kind(const struct tw_rule *rule, const json_object *document)
{
    const json_object *block = tw_block_of(document, rule->kind);
    struct tw_figures figures = tw_figures_of(block);
    struct subject subject = {
        document, tw_measure(rule->metric, &figures, tw_json_int(block, "alert_count"))};
    /* A kind that was never used has no block, and every rank has 0 of it. */
    if (rule->scope == TW_SCOPE_SITE || (rule->scope == TW_SCOPE_RANK && block)) {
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
    struct tw_judgement judgement = {.holds = is_leak ? figures.trend.growing
                                                      : subject.row &&
                                                            tw_rule_holds(rule, subject.value),
                                     .value = subject.value,
                                     .words = {"nothing is growing"}};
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

static double leak_harm(const json_object *document, enum tw_kind kind)
{
    struct tw_figures figures = tw_figures_of(tw_block_of(document, kind));
    return tw_figures_harm_among_kinds(&figures, kind);
}

/* `any` is about what could be counted, so only a kind that the rule names can be in doubt. */
static struct tw_phrase find_doubt(const struct tw_rule *rule, const json_object *document)
{
    const json_object *block = tw_block_of(document, rule->kind);
    const char *reason = tw_json_string_at(tw_json_get(block, "incomplete_reasons"), 0);
    if (!(tw_rule_kinds(rule) & tw_watched_of(document)))
        return tw_text_phrase("%s were not watched", rule->named == TW_ALL_KINDS
                                                         ? "handles"
                                                         : tw_kinds[rule->kind].plural);
    return tw_text_phrase("%s", reason && block != document ? reason : "");
}

struct tw_judgement tw_rule_judge(const struct tw_rule *rule, const json_object *document)
{
    struct tw_judgement worst = {0};
    uint32_t kinds = tw_rule_kinds(rule) & tw_watched_of(document), holding = 0;
    int worst_kind = -1;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        if (!(kinds & TW_KIND_BIT(kind)))
            continue;
        struct tw_rule narrowed = tw_rule_for_kind(rule, kind);
        struct tw_judgement own = judge_kind(&narrowed, document);
        holding |= own.holds ? TW_KIND_BIT(kind) : 0;
        if (worst_kind < 0 || (own.holds != worst.holds ? own.holds
                               : rule->type == TW_RULE_LEAK
                                   ? leak_harm(document, kind) > leak_harm(document, worst_kind)
                                   : tw_rule_is_worse(rule, own.value, worst.value))) {
            worst = own;
            worst_kind = kind;
        }
    }
    if (worst.holds && (holding &= ~TW_KIND_BIT(worst_kind)))
        worst.words = tw_text_phrase("%s; it also holds for %s", worst.words.text,
                                     tw_kinds_plurals(holding).text);
    if (!worst.holds)
        worst.doubt = find_doubt(rule, document);
    return worst;
}
