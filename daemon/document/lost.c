#include "document/lost.h"

#include "document/alert.h"
#include "document/limit_rows.h"
#include "document/vocabulary.h"

static void mark_rows(const json_object *rows)
{
    for (size_t i = 0; i < tw_json_length(rows); i++)
        if (tw_json_is(tw_json_at(rows, i), "state", "running"))
            tw_json_set_string(tw_json_at(rows, i), "state", "lost");
}

static json_object *resolved(const json_object *row, double time)
{
    struct tw_alert *alert = tw_alert_from_json(row);
    if (!alert)
        return NULL;
    tw_alert_resolve(alert, "its node stopped reporting", time);
    json_object *json = tw_alert_to_json(alert);
    tw_alert_destroy(alert);
    return json;
}

/* As at a job's end, those that fire resolve and the pending ones go. */
static json_object *closed_alerts(const json_object *rows, double time)
{
    json_object *closed = tw_json_array();
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        json_object *row = tw_json_at(rows, i);
        if (tw_json_is(row, "state", "firing"))
            tw_json_append(closed, resolved(row, time));
        else if (!tw_json_is(row, "state", "pending"))
            tw_json_append(closed, json_object_get(row));
    }
    return closed;
}

void tw_document_mark_lost(json_object *document)
{
    json_object *block;
    tw_json_set_string(document, "state", "lost");
    mark_rows(tw_json_get(document, "hosts"));
    mark_rows(tw_json_get(document, "launches"));
    for (size_t i = 0; (block = tw_block_at(document, i).json); i++)
        mark_rows(tw_json_get(block, "ranks"));
    tw_json_set(document, "alerts",
                closed_alerts(tw_json_get(document, "alerts"), tw_json_time(document, "updated")));
    tw_limits_end(tw_json_get(document, "limits"));
}
