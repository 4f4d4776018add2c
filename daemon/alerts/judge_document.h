/* judge_document.h: a rule judged once, on a job document: for --fail-if and `check`. */
#ifndef TW_ALERTS_JUDGE_DOCUMENT_H
#define TW_ALERTS_JUDGE_DOCUMENT_H

#include "base/json.h"
#include "base/phrase.h"
#include "rules/rule.h"

struct tw_judgement {
    bool holds;
    /* Of the worst rank or site, in those scopes. For `leak` it is the job's growth, and for `left`
     * INFINITY without a forecast. */
    double value;
    struct tw_phrase words;  /* "rank 3 has 6,000 live datatypes, most from fill (halo.f90:9)" */
    struct tw_phrase doubt;  /* why its not holding proves nothing for its kind; else "" */
    bool is_unknown;         /* the doubt is because sites were ignored after the job */
    const json_object *site; /* the row of the site or finding that `words` names; may be NULL */
};

/* Judges a job document, which must be uncut. Ignored sites do not count. `any` gives the
 * judgement of the worst watched kind. The job's own `complete` is for the caller to check. */
struct tw_judgement tw_rule_judge(const struct tw_rule *rule, const json_object *document);

/* The block's list of the ranks, findings or sites that a rule measures or blames. */
const json_object *tw_rule_rows(const struct tw_rule *rule, const json_object *block);

#endif
