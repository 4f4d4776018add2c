/* job_name.h: which jobs a user may mean by a name. */
#ifndef TW_STORE_JOB_NAME_H
#define TW_STORE_JOB_NAME_H

#include "base/json.h"

/* "" for those that a job lacks. */
struct tw_job_ids {
    const char *id, *scheduler_id, *scheduler_alias;
};

/* They are borrowed from the document. */
struct tw_job_ids tw_job_ids_of(const json_object *job);

/* From not at all to best. Of the jobs that fit equally well, the newest is meant. */
enum tw_fit {
    TW_NO_FIT,
    TW_FITS_PREFIX,
    TW_FITS_SHORT_FORM, /* of a scheduler's id: 4711 for 4711.pbs01, or 7 for the array task 7_1 */
    TW_FITS_BATCH_JOB,
    TW_FITS_LATEST,
    TW_FITS_EXACTLY,
};

enum tw_fit tw_job_name_fit(const char *name, struct tw_job_ids job);

/* The same, by the scheduler's ids alone. */
enum tw_fit tw_job_name_batch_fit(const char *name, struct tw_job_ids job);

/* What a name that fits so well stands for. If that differs between two jobs, the name is
 * ambiguous. */
const char *tw_job_name_meaning(enum tw_fit fit, struct tw_job_ids job);

/* For two such meanings. Returns -1 and EINVAL. */
int tw_job_name_refuse(const char *name, enum tw_fit fit, const char *one, const char *other,
                       struct tw_error *error);

#endif
