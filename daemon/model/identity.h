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

/* At most TW_COMMAND_MAX_WORDS of the words, as malloc'd clean text. */
struct tw_list tw_identity_clean_command(const char *const words[], size_t count);

/* The base name of a command's program, or of Python's script; and that with its arguments. */
const char *tw_identity_program(const struct tw_list *command);
struct tw_phrase tw_identity_launch_name(const struct tw_list *command);

/* Either may be "". The first id stays, with its alias. */
void tw_identity_take_batch_job(struct tw_job *job, const char *id, const char *alias);

/* Sets a string of the job's that is still NULL, unless `text` is "". */
void tw_identity_fill(char **field, const char *text);

#endif
