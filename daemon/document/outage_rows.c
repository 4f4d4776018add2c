#include "document/outage_rows.h"

#include <math.h>

void tw_outages_to_document(const struct tw_job *job, json_object *document, double now)
{
    json_object *rows = tw_json_set(document, "outages", tw_json_array());
    for (size_t i = 0; i < job->outages.count; i++) {
        const struct tw_outage *outage = &job->outages.items[i];
        json_object *row = tw_json_append(rows, tw_json_object());
        tw_json_set_string(row, "host", job->host);
        tw_json_set_time(row, "from", outage->from);
        tw_json_set_time(row, "to", fmin(outage->to, job->ended ? job->ended : now));
    }
    tw_json_set_time(document, "trends_from", job->trends_from);
}

void tw_outages_restore(struct tw_job *job, const json_object *document)
{
    const json_object *rows = tw_json_get(document, "outages");
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        struct tw_outage outage = {tw_json_time(row, "from"), tw_json_time(row, "to")};
        if (outage.from > 0 && outage.to >= outage.from)
            tw_outages_add(&job->outages, outage);
    }
    job->trends_from = tw_json_time(document, "trends_from");
}
