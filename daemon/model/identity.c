#include "model/identity.h"

#include <stdlib.h>

#include "base/text.h"

void tw_identity_take_name(struct tw_job *job, enum tw_naming *naming, const char *name)
{
    if (!name[0])
        return;
    tw_text_replace(&job->name, name, TW_JOB_NAME_MAX);
    *naming = TW_NAMED_BY_USER;
}

/* The script or module that Python was told to run, past runners such as `-m mpi4py`. */
static const char *python_program(const char *const words[], size_t count)
{
    const char *module = NULL;
    for (size_t i = 1; i < count && strcmp(words[i], "-c") != 0; i++) {
        if (words[i][0] != '-')
            return !module || strncmp(module, "mpi4py", strlen("mpi4py")) == 0 ? words[i] : module;
        if (strcmp(words[i], "-m") == 0 && i + 1 < count)
            module = words[++i];
        else if (strcmp(words[i], "-W") == 0 || strcmp(words[i], "-X") == 0)
            i++;
    }
    return module ? module : words[0];
}

void tw_identity_take_command(struct tw_job *job, enum tw_naming *naming, enum tw_naming source,
                              const char *const words[], size_t count)
{
    if (count == 0 || job->ranks.count > 0)
        return;
    tw_list_clear(&job->command, free);
    for (size_t i = 0; i < count && i < TW_COMMAND_MAX_WORDS; i++)
        tw_list_adopt(&job->command, tw_text_clean(words[i], TW_COMMAND_WORD_MAX));
    if (source < *naming)
        return;
    bool is_python = strncmp(tw_text_basename(words[0]), "python", strlen("python")) == 0;
    tw_text_replace(&job->name,
                    tw_text_basename(is_python ? python_program(words, count) : words[0]),
                    TW_JOB_NAME_MAX);
    *naming = source;
}

void tw_identity_fill(char **field, const char *text)
{
    if (!*field && text[0])
        *field = tw_text_clean(text, TW_JOB_NAME_MAX);
}
