#include "store/job_name.h"

#include <errno.h>
#include <string.h>

/* Flux starts its ids with this letter, or with a plain f where the locale lacks it. */
#define FLUX_F "\xc6\x92"

struct tw_job_ids tw_job_ids_of(const json_object *job)
{
    return (struct tw_job_ids){tw_json_text(job, "id"), tw_json_text(job, "scheduler_id"),
                               tw_json_text(job, "scheduler_alias")};
}

static enum tw_fit fit_of_scheduler_id(const char *name, const char *id)
{
    if (!*name || !*id)
        return TW_NO_FIT;
    if (*name == 'f' && strncmp(id, FLUX_F, strlen(FLUX_F)) == 0)
        return strcmp(name + 1, id + strlen(FLUX_F)) == 0 ? TW_FITS_BATCH_JOB : TW_NO_FIT;
    if (*id == 'f' && strncmp(name, FLUX_F, strlen(FLUX_F)) == 0)
        return strcmp(id + 1, name + strlen(FLUX_F)) == 0 ? TW_FITS_BATCH_JOB : TW_NO_FIT;
    if (strcmp(name, id) == 0)
        return TW_FITS_BATCH_JOB;
    /* squeue shows a heterogeneous job as 7+0; qstat an array as 4711[], and a long id as 4711.p*
     */
    const char *whole_array = strstr(name, "[]");
    size_t length = whole_array ? (size_t)(whole_array - name) : strcspn(name, "+*");
    bool ends_a_part = length > 0 && strncmp(name, id, length) == 0 &&
                       (strchr("._[", id[length]) || memchr(name, '.', length));
    return ends_a_part ? TW_FITS_SHORT_FORM : TW_NO_FIT;
}

enum tw_fit tw_job_name_batch_fit(const char *name, struct tw_job_ids job)
{
    enum tw_fit by_id = fit_of_scheduler_id(name, job.scheduler_id),
                by_alias = fit_of_scheduler_id(name, job.scheduler_alias);
    return by_id > by_alias ? by_id : by_alias;
}

enum tw_fit tw_job_name_fit(const char *name, struct tw_job_ids job)
{
    if (strcmp(name, job.id) == 0)
        return TW_FITS_EXACTLY;
    if (strcmp(name, "latest") == 0)
        return TW_FITS_LATEST;
    enum tw_fit fit = tw_job_name_batch_fit(name, job);
    bool is_prefix = *name && strncmp(name, job.id, strlen(name)) == 0;
    return fit == TW_NO_FIT && is_prefix ? TW_FITS_PREFIX : fit;
}

const char *tw_job_name_meaning(enum tw_fit fit, struct tw_job_ids job)
{
    if (fit == TW_FITS_SHORT_FORM)
        return *job.scheduler_alias ? job.scheduler_alias : job.scheduler_id;
    return fit == TW_FITS_PREFIX ? job.id : "";
}

int tw_job_name_refuse(const char *name, enum tw_fit fit, const char *one, const char *other,
                       struct tw_error *error)
{
    errno = EINVAL;
    return tw_fail(error, "'%s' could be %sjob %s or %s; give more of the id", name,
                   fit == TW_FITS_SHORT_FORM ? "batch " : "", one, other);
}
