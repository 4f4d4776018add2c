/* rule.h: `[KIND|any] leak [off]`, or `[KIND|any] [job|rank|site] METRIC OP AMOUNT [for DURATION]`,
 * where the kind may also follow the scope. */
#ifndef TW_RULES_RULE_H
#define TW_RULES_RULE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"
#include "shim/common/kinds.h"

enum {
    TW_RULE_TEXT_MAX = 120,
    TW_RULES_MAX = 32, /* from the daemon's settings, and as many again from a job */
    TW_RULE_PARTS_MAX = TW_KIND_COUNT + 1,
};

enum tw_rule_type {
    TW_RULE_THRESHOLD,
    TW_RULE_LEAK,
    TW_RULE_LEAK_OFF, /* no alerts from the built-in rule; it still makes the verdict */
};

enum tw_scope {
    TW_SCOPE_JOB,
    TW_SCOPE_RANK,
    TW_SCOPE_SITE,
    TW_SCOPE_COUNT
};

enum tw_metric {
    TW_METRIC_LIVE,
    TW_METRIC_PEAK,
    TW_METRIC_GROWTH,
    TW_METRIC_FINDINGS,
    TW_METRIC_ALERTS,
    TW_METRIC_BYTES,
    TW_METRIC_RSS,
    TW_METRIC_LEFT,
    TW_METRIC_COUNT
};

enum tw_unit {
    TW_UNIT_COUNT,
    TW_UNIT_PER_MINUTE,
    TW_UNIT_BYTES,
    TW_UNIT_SECONDS,
};

/* What a rule that names no kind is about. */
enum tw_metric_subject {
    TW_ABOUT_DATATYPES,
    TW_ABOUT_ALL,    /* as with `any` */
    TW_ABOUT_MEMORY, /* and it cannot name one */
};

struct tw_metric_facts {
    const char *name;
    enum tw_unit unit;
    enum tw_scope narrowest;
    enum tw_metric_subject about;
    bool any_has_memory; /* `any` also covers memory that no kind of handle accounts for */
};

enum tw_comparison {
    TW_ABOVE,
    TW_AT_LEAST,
    TW_BELOW,
    TW_AT_MOST,
    TW_EQUAL,
    TW_UNEQUAL,
};

extern const char *const tw_scope_names[TW_SCOPE_COUNT];
extern const struct tw_metric_facts tw_metrics[TW_METRIC_COUNT];

struct tw_rule {
    enum tw_rule_type type;
    uint32_t named;    /* the set of kinds in its text: none, one, or all for `any` */
    enum tw_kind kind; /* the one that is measured; see tw_rule_split */
    enum tw_scope scope;
    enum tw_metric metric;
    enum tw_comparison comparison;
    double threshold;
    double for_seconds;
    bool is_of_memory; /* the process's memory is measured instead, and `kind` means nothing */
    char text[TW_RULE_TEXT_MAX + 1]; /* as typed, with single spaces */
};

/* The error quotes the rule, and gives the column, the cause and an example. */
int tw_rule_parse(const char *text, struct tw_rule *rule, struct tw_error *error);

/* For a rule that is judged once (--fail-if, check), which can have no `for`. */
int tw_rule_parse_instant(const char *text, struct tw_rule *rule, struct tw_error *error);

/* The set of kinds that it is about. Naming none means datatypes, but `leak off`, `rss` and
 * `left` give all, since they apply whichever are watched. */
uint32_t tw_rule_kinds(const struct tw_rule *rule);

/* The rule as it is measured for each of those kinds, and for memory. Returns how many parts. */
size_t tw_rule_split(const struct tw_rule *rule, struct tw_rule parts[TW_RULE_PARTS_MAX]);

/* The `handle` of a part's alerts: "" for memory. */
const char *tw_rule_handle(const struct tw_rule *part);

/* Whether they mean the same, however they were typed. */
bool tw_rule_equal(const struct tw_rule *a, const struct tw_rule *b);

bool tw_rule_holds(const struct tw_rule *rule, double value);

/* Whether `value` is further toward or past the threshold than `other`. */
bool tw_rule_is_worse(const struct tw_rule *rule, double value, double other);

#endif
