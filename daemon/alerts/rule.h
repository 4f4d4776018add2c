/* rule.h: `leak`, or `[job|rank|site] METRIC OP NUMBER [for DURATION]`. */
#ifndef TW_ALERTS_RULE_H
#define TW_ALERTS_RULE_H

#include <stdbool.h>

#include "base/json.h"

enum {
    TW_RULE_TEXT_MAX = 120,
    TW_RULES_MAX = 32, /* from the daemon's settings, and as many again from a job */
};

enum tw_rule_kind {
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
    TW_METRIC_GROWTH, /* a minute */
    TW_METRIC_FINDINGS,
    TW_METRIC_ALERTS,
    TW_METRIC_COUNT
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
extern const char *const tw_metric_names[TW_METRIC_COUNT];

struct tw_rule {
    enum tw_rule_kind kind;
    enum tw_scope scope;
    enum tw_metric metric;
    enum tw_comparison comparison;
    double threshold;
    double for_seconds;
    char text[TW_RULE_TEXT_MAX + 1]; /* as typed, with single spaces */
};

/* The error quotes the rule, and gives the column, the cause and an example. */
int tw_rule_parse(const char *text, struct tw_rule *rule, struct tw_error *error);

/* For a rule that is judged once (--fail-if, check), which can have no `for`. */
int tw_rule_parse_instant(const char *text, struct tw_rule *rule, struct tw_error *error);

/* Whether they mean the same, however they were typed. */
bool tw_rule_equal(const struct tw_rule *a, const struct tw_rule *b);

bool tw_rule_holds(const struct tw_rule *rule, double value);

/* Whether `value` is further toward or past the threshold than `other`. */
bool tw_rule_is_worse(const struct tw_rule *rule, double value, double other);

struct tw_judgement {
    bool holds;
    double value;   /* of the worst rank or site, in those scopes; for `leak`, the job's growth */
    char text[512]; /* "rank 3 has 6,000 live datatypes, most from fill (halo.f90:9)" */
};

/* Judges a job document, which must be uncut. Ignored sites do not count. */
struct tw_judgement tw_rule_judge(const struct tw_rule *rule, const json_object *document);

#endif
