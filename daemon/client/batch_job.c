#include "client/batch_job.h"

#include "document/vocabulary.h"
#include "shim/common/launcher.h"
#include "store/job_name.h"
#include "views/text.h"

enum {
    COMPARED_JOBS = 200,
    LISTED_JOBS = 10,
};

static bool is_named_by_scheduler(const char *name, const json_object *job)
{
    enum tw_fit fit = tw_job_name_fit(name, tw_job_ids_of(job));
    return fit == TW_FITS_SHORT_FORM || fit == TW_FITS_BATCH_JOB;
}

/* An array's last task has the id of the whole array, and means itself by it. */
static bool is_own(const char *name)
{
    struct tw_launch launch;
    tw_launch_detect(&launch);
    return strcmp(name, launch.scheduler_id) == 0;
}

static bool are_of_one_batch_job(const json_object *jobs)
{
    for (size_t i = 1; i < tw_json_length(jobs); i++)
        if (strcmp(tw_job_batch_id(tw_json_at(jobs, 0)), tw_job_batch_id(tw_json_at(jobs, i))) != 0)
            return false;
    return true;
}

bool tw_batch_job_is_ambiguous(struct tw_source *source, const char *name, const json_object *job)
{
    if (!*name || (job && !is_named_by_scheduler(name, job)))
        return false;
    const char *wanted = job && is_own(name) ? tw_job_batch_id(job) : name;
    struct tw_job_query query = {.values[TW_JOBS_SCHEDULER_ID] = wanted, .limit = COMPARED_JOBS};
    json_object *page =
        tw_job_query_parse(&query, NULL) == 0 ? tw_source_search(source, &query, NULL) : NULL;
    json_object *jobs = tw_json_get(page, "jobs");
    int64_t total = tw_json_int(page, "total");
    bool is_ambiguous = !are_of_one_batch_job(jobs);
    if (is_ambiguous || (job && total > 1)) {
        tw_log("'%s' fits %s; %s", name, tw_text_plural(total, "job").text,
               is_ambiguous
                   ? "name one by its id, or by its batch job's"
                   : tw_text_phrase("showing the newest, %s", tw_json_text(job, "id")).text);
        if (tw_json_length(jobs) > LISTED_JOBS)
            json_object_array_del_idx(jobs, LISTED_JOBS, tw_json_length(jobs) - LISTED_JOBS);
        tw_text_write_jobs(stderr, jobs);
        if (total > LISTED_JOBS)
            tw_text_line(stderr, "and %lld older; 'typewatch jobs --scheduler-id' lists them",
                         (long long)total - LISTED_JOBS);
    }
    json_object_put(page);
    return is_ambiguous;
}
