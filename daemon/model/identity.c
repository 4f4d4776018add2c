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

/* Which word names the program. For Python it is the script or module, past runners such as
 * `-m mpi4py`. There must be a word. */
static size_t find_program(const char *const words[], size_t count)
{
    size_t module = 0;
    if (strncmp(tw_text_basename(words[0]), "python", strlen("python")) != 0)
        return 0;
    for (size_t i = 1; i < count && strcmp(words[i], "-c") != 0; i++) {
        if (words[i][0] != '-')
            return !module || strncmp(words[module], "mpi4py", strlen("mpi4py")) == 0 ? i : module;
        if (strcmp(words[i], "-m") == 0 && i + 1 < count)
            module = ++i;
        else if (strcmp(words[i], "-W") == 0 || strcmp(words[i], "-X") == 0)
            i++;
    }
    return module;
}

const char *tw_identity_program(const struct tw_list *command)
{
    const char *const *words = (const char *const *)command->items;
    return command->count ? tw_text_basename(words[find_program(words, command->count)]) : "";
}

struct tw_phrase tw_identity_launch_name(const struct tw_list *command)
{
    const char *const *words = (const char *const *)command->items;
    struct tw_phrase name = tw_text_phrase("%s", tw_identity_program(command));
    for (size_t i = command->count ? find_program(words, command->count) + 1 : 0;
         i < command->count; i++)
        name = tw_text_phrase("%s %s", name.text, words[i]);
    return name;
}

struct tw_list tw_identity_clean_command(const char *const words[], size_t count)
{
    struct tw_list command = {0};
    for (size_t i = 0; i < count && i < TW_COMMAND_MAX_WORDS; i++)
        tw_list_adopt(&command, tw_text_clean(words[i], TW_COMMAND_WORD_MAX));
    return command;
}

void tw_identity_take_command(struct tw_job *job, enum tw_naming *naming, enum tw_naming source,
                              const char *const words[], size_t count)
{
    if (count == 0 || job->ranks.count > 0)
        return;
    tw_list_clear(&job->command, free);
    job->command = tw_identity_clean_command(words, count);
    if (source < *naming)
        return;
    tw_text_replace(&job->name, tw_identity_program(&job->command), TW_JOB_NAME_MAX);
    *naming = source;
}

void tw_identity_take_batch_job(struct tw_job *job, const char *id, const char *alias)
{
    if (!job->scheduler_id)
        tw_identity_fill(&job->scheduler_alias, alias);
    tw_identity_fill(&job->scheduler_id, id);
}

void tw_identity_fill(char **field, const char *text)
{
    if (!*field && text[0])
        *field = tw_text_clean(text, TW_JOB_NAME_MAX);
}
