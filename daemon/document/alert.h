/* alert.h: an alert, to and from the job document, and its words. */
#ifndef TW_DOCUMENT_ALERT_H
#define TW_DOCUMENT_ALERT_H

#include "base/json.h"
#include "model/job.h"

#define TW_ALERT_JOB_ENDED "the job ended"

enum tw_alert_state {
    TW_ALERT_PENDING,
    TW_ALERT_FIRING,
    TW_ALERT_RESOLVED,
};

/* Text that is too long is cut, and "" is null in the document. */
struct tw_alert {
    struct tw_phrase id, rule, handle, scope, job_id, job_name, user, host;
    struct tw_phrase resolution, site_id, call, summary;
    enum tw_level level;       /* warning or critical */
    struct tw_phrase resource; /* the limit that it is about */
    double seconds_left;       /* until that is reached, if `resource` is set; else INFINITY */
    enum tw_alert_state state;
    double started, ended;
    double value, growth_per_minute;
    bool value_is_rate;
    int64_t live, bytes, rss_bytes;
    struct tw_ranges ranks;
    struct tw_stack stack;
    size_t frame;        /* the one to fix */
    int64_t other_nodes; /* that it stands for too */
};

/* Told when an alert fires, when it first turns critical, and when it resolves. */
typedef void tw_alert_f(const struct tw_alert *alert, void *context);

struct tw_alert *tw_alert_from_json(const json_object *json); /* NULL without memory */
json_object *tw_alert_to_json(const struct tw_alert *alert);
void tw_alert_destroy(void *alert); /* takes NULL */

/* Takes over `alert`, which may be NULL, and returns it; NULL without memory. */
struct tw_alert *tw_alert_append(struct tw_list *alerts, struct tw_alert *alert);

/* For people: "ALERT leak: ..." or "RESOLVED leak: ...". */
struct tw_alert_line {
    char text[1400];
};
struct tw_alert_line tw_alert_line(const struct tw_alert *alert);

void tw_alert_resolve(struct tw_alert *alert, const char *resolution, double now);
void tw_alert_reopen(struct tw_alert *alert);

/* Whether only the job's end resolved it. */
bool tw_alert_is_interrupted(const struct tw_alert *alert);

/* The built-in rule's text is "leak" for datatypes, and "KIND leak" for any other kind. */
bool tw_rule_text_is_leak(const char *rule);

/* "600 more live datatypes a minute" */
struct tw_phrase tw_alert_growth_words(const char *handle, double per_minute);

#endif
