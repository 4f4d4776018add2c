#include "cli/top/curves.h"

#include <math.h>

#include "document/lists.h"
#include "views/text_parts.h"

/* Whether an outage of any node lies partly between these times. */
static bool meets_outage(const json_object *job, double from, double to)
{
    const json_object *outages = tw_json_get(job, "outages"), *outage;
    for (size_t i = 0; (outage = tw_json_at(outages, i)); i++)
        if (tw_json_time(outage, "from") < to && from < tw_json_time(outage, "to"))
            return true;
    return false;
}

void tw_curve_of_kind(const json_object *job, const json_object *kind, double *values, int count)
{
    json_object *series = tw_json_get(kind, "series");
    double start = tw_json_time(job, "started"), span = tw_job_seconds(job);
    double level = 0, measured = start;
    size_t next = 0;
    /* A short hoard may have come and gone between two samples. */
    bool is_hoard = tw_trend_of(kind).growing && tw_json_count(kind, "live") == 0;
    for (int i = 0; i < count; i++) {
        double end = i + 1 < count ? start + span * (i + 1) / count : INFINITY, most = NAN;
        for (json_object *entry;
             (entry = tw_json_at(series, next)) && tw_json_time(entry, "time") <= end; next++) {
            double time = tw_json_time(entry, "time");
            if (meets_outage(job, time, time))
                continue;
            measured = time;
            level = (double)tw_json_count(entry, "live");
            most = fmax(most, is_hoard ? tw_json_double(entry, "high") : level);
        }
        /* A level stands until the next sample, but not across an outage. */
        values[i] = i + 1 == count ? fmax(most, (double)tw_json_count(kind, "live"))
                    : isnan(most) && !meets_outage(job, measured, end) ? level
                                                                       : most;
    }
}

void tw_curve_of_site(const json_object *job, const json_object *site, double *values, int count)
{
    const json_object *trend = tw_json_get(site, "trend");
    double span = fmin(TW_TREND_SECONDS, tw_job_seconds(job));
    double start = tw_json_time(job, "started") + tw_job_seconds(job) - span;
    size_t length = tw_json_length(trend);
    for (int i = 0; i < count; i++) {
        size_t step = length > 1 ? (size_t)i * (length - 1) / (size_t)(count - 1) : 0;
        double time = start + span * (double)step / fmax(1, (double)length - 1);
        bool is_known = tw_json_at(trend, step) && time >= tw_json_time(job, "trends_from") &&
                        !meets_outage(job, time, time);
        values[i] = is_known ? json_object_get_double(tw_json_at(trend, step)) : NAN;
    }
}

double tw_curve_scale(double *values, int count)
{
    double highest = 0;
    for (int i = 0; i < count; i++)
        highest = fmax(highest, values[i]);
    for (int i = 0; i < count; i++)
        values[i] /= fmax(1, highest);
    return highest;
}
