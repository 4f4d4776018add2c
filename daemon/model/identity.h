/* identity.h: a job's name and command. Several parties offer them, and the best offer stays. */
#ifndef TW_MODEL_IDENTITY_H
#define TW_MODEL_IDENTITY_H

#include "model/job.h"

enum {
    TW_JOB_NAME_MAX = 128,
    TW_COMMAND_MAX_WORDS = 64,
    TW_COMMAND_WORD_MAX = 1024,
};

/* From the worst to the best. */
enum tw_naming {
    TW_UNNAMED,
    TW_NAMED_BY_LAUNCH, /* `run`'s COMMAND, such as mpiexec, until a rank is seen */
    TW_NAMED_BY_RANK,
    TW_NAMED_BY_USER,
};

/* `name` is the user's, or "". */
void tw_identity_take_name(struct tw_job *job, enum tw_naming *naming, const char *name);

/* Call it before the rank that offers the command joins the job. */
void tw_identity_take_command(struct tw_job *job, enum tw_naming *naming, enum tw_naming source,
                              const char *const words[], size_t count);

/* Sets a string of the job's that is still NULL, unless `text` is "". */
void tw_identity_fill(char **field, const char *text);

#endif
