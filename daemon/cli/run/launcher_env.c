/* Hydra and srun carry the whole environment unless they are told not to. Open MPI carries only
 * OMPI_* variables, and refuses to start where its two ways of naming more (-x and
 * mca_base_env_list) meet, so either would break the users of the other. Instead its remote
 * daemons are started through env(1). Ranks inherit from them, and a user's own settings win. */
#include "cli/run/launcher_env.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

#define ENV_PROGRAM "/usr/bin/env"
#define OPEN_MPI_4_AGENT "OMPI_MCA_orte_launch_agent"
#define OPEN_MPI_5_AGENT "PRTE_MCA_prte_launch_agent"
#define SRUN_EXPORTS "SLURM_EXPORT_ENV"
#define PRELOAD "LD_PRELOAD"
#define PLAIN_VALUE_MAX 1024

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Open MPI hands its agent to a remote shell unquoted, and to srun with no shell at all. */
static bool is_plain(const char *text, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        unsigned char c = text[i];
        bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        if (!is_letter && !strchr("0123456789/._-+=:,@%", c))
            return false;
    }
    return length <= PLAIN_VALUE_MAX;
}

static int set_from_buffer(const char *name, struct tw_buffer *value)
{
    int result = tw_buffer_close(value) ? setenv(name, value->text, 1) : -1;
    free(value->text);
    return result;
}

static bool file_sets_agent(const char *directory, int length, const char *file)
{
    char line[512];
    FILE *in = fopen(tw_path("%.*s/%s", length, directory, file).text, "re");
    if (!in)
        return false;
    bool found = false;
    while (!found && fgets(line, sizeof line, in)) {
        line[strcspn(line, "#=")] = '\0';
        found = strstr(line, "rte_launch_agent") != NULL;
    }
    fclose(in);
    return found;
}

static bool installation_sets_agent(const char *bin, int length)
{
    return file_sets_agent(bin, length, "../etc/openmpi-mca-params.conf") ||
           file_sets_agent(bin, length, "../etc/prte-mca-params.conf");
}

/* A variable would override an agent that the user or the site has put in a file. */
static bool a_file_sets_agent(const char *command)
{
    const char *home = getenv("HOME"), *slash = strrchr(command, '/');
    if (home && (file_sets_agent(home, strlen(home), ".openmpi/mca-params.conf") ||
                 file_sets_agent(home, strlen(home), ".prte/mca-params.conf")))
        return true;
    if (slash && installation_sets_agent(command, slash - command))
        return true;
    for (const char *bin = getenv("PATH"); bin && *bin; bin += strspn(bin, ":")) {
        size_t length = strcspn(bin, ":");
        if (installation_sets_agent(bin, length))
            return true;
        bin += length;
    }
    return file_sets_agent("", 0, "etc/openmpi/openmpi-mca-params.conf");
}

/* The loader splits this list at spaces too, and an entry that is not plain need not keep the
 * others at home. */
static void print_preload(FILE *out, const char *list)
{
    const char *separator = " " PRELOAD "=";
    while (*(list += strspn(list, ": "))) {
        size_t length = strcspn(list, ": ");
        if (is_plain(list, length)) {
            fprintf(out, "%s%.*s", separator, (int)length, list);
            separator = ":";
        }
        list += length;
    }
}

/* The length of a leading "env A=B ...", such as an outer `run` leaves; ours must come after. */
static size_t assignments_length(const char *agent)
{
    if (!starts_with(agent, ENV_PROGRAM " "))
        return 0;
    size_t length = strlen(ENV_PROGRAM " ");
    for (;;) {
        size_t word = strcspn(agent + length, " ");
        if (!agent[length + word] || !memchr(agent + length, '=', word))
            return length;
        length += word + 1;
    }
}

static int set_agent(const char *variable, const char *agent, const char *const names[])
{
    struct tw_buffer text;
    size_t kept = assignments_length(agent);
    FILE *out = tw_buffer_open(&text);
    if (!out)
        return -1;
    fprintf(out, "%.*s" ENV_PROGRAM, (int)kept, agent);
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && strcmp(*names, PRELOAD) == 0)
            print_preload(out, value);
        else if (value && is_plain(value, strlen(value)))
            fprintf(out, " %s=%s", *names, value);
    }
    fprintf(out, " %s", agent + kept);
    return set_from_buffer(variable, &text);
}

/* What is not plain travels as OMPI_NAME, where the shim looks when NAME is not set. */
static int set_open_mpi_copies(const char *const names[])
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        char copy[128];
        snprintf(copy, sizeof copy, "OMPI_%s", *names);
        if (value && starts_with(*names, "TYPEWATCH_") && setenv(copy, value, 1) != 0)
            return -1;
    }
    return 0;
}

static int forward_by_open_mpi(const char *const names[], const char *command)
{
    if (set_open_mpi_copies(names) != 0)
        return -1;
    const char *agent_4 = getenv(OPEN_MPI_4_AGENT), *agent_5 = getenv(OPEN_MPI_5_AGENT);
    if (!agent_4 && !agent_5 && a_file_sets_agent(command))
        return 0;
    /* Version 5 falls back on version 4's variable, so its own must be set whenever that is. */
    if (!agent_5)
        agent_5 = agent_4 ? agent_4 : "prted";
    if (set_agent(OPEN_MPI_5_AGENT, agent_5, names) != 0)
        return -1;
    return set_agent(OPEN_MPI_4_AGENT, agent_4 ? agent_4 : "orted", names);
}

/* `sbatch --export=NONE` leaves this variable behind, and every srun of the job obeys it. */
static int forward_by_srun(const char *const names[])
{
    const char *exports = getenv(SRUN_EXPORTS);
    if (!exports || !*exports || strcasecmp(exports, "ALL") == 0 ||
        strncasecmp(exports, "ALL,", 4) == 0)
        return 0;
    struct tw_buffer text;
    FILE *out = tw_buffer_open(&text);
    if (!out)
        return -1;
    bool is_list = strcasecmp(exports, "NONE") != 0 && strcasecmp(exports, "NIL") != 0;
    fputs(is_list ? exports : "", out);
    for (; *names; names++) {
        if (getenv(*names))
            fprintf(out, "%s%s", ftell(out) ? "," : "", *names);
    }
    return set_from_buffer(SRUN_EXPORTS, &text);
}

static bool is_one_of(const char *word, const char *first, const char *second)
{
    word += starts_with(word, "--");
    return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

/* Whether words[i] is the value in "-x LD_PRELOAD=VALUE" or "-genv LD_PRELOAD VALUE". */
static bool replaces_preload(char *const words[], size_t i)
{
    if (starts_with(words[i], PRELOAD "="))
        return is_one_of(words[i - 1], "-genv", "-env") || strcmp(words[i - 1], "-x") == 0;
    return i > 2 && strcmp(words[i - 1], PRELOAD) == 0 && is_one_of(words[i - 2], "-genv", "-env");
}

static char *with_shim(char *value)
{
    const char *list = getenv(PRELOAD), *shim = list ? strstr(list, "libtypewatch") : NULL;
    if (!shim || strstr(value, "libtypewatch"))
        return value;
    while (shim > list && !strchr(": ", shim[-1]))
        shim--;
    char *joined;
    return asprintf(&joined, "%s:%.*s", value, (int)strcspn(shim, ": "), shim) < 0 ? value : joined;
}

/* Flags that replace LD_PRELOAD or hold the environment back can be answered only by flags. */
static int forward_by_flags(const char *const names[], char ***argv)
{
    char **words = *argv;
    const char *program = tw_text_basename(words[0]);
    if (!starts_with(program, "mpiexec") && !starts_with(program, "mpirun"))
        return 0;
    size_t word_count = 1, name_count = 0, used = 0;
    bool holds_back = false, names_preload = false;
    for (; words[word_count]; word_count++) {
        holds_back |= is_one_of(words[word_count], "-genvnone", "-genvlist") ||
                      is_one_of(words[word_count], "-envnone", "-envlist");
        names_preload |= replaces_preload(words, word_count);
    }
    if (!holds_back && !names_preload)
        return 0;
    while (names[name_count])
        name_count++;
    char **amended = calloc(word_count + 3 * name_count + 1, sizeof *amended);
    if (!amended)
        return -1;
    amended[used++] = words[0];
    for (; holds_back && *names; names++) {
        if (!getenv(*names) || (names_preload && strcmp(*names, PRELOAD) == 0))
            continue;
        amended[used++] = "-genv";
        amended[used++] = (char *)*names;
        amended[used++] = getenv(*names);
    }
    for (size_t i = 1; i < word_count; i++)
        amended[used++] = replaces_preload(words, i) ? with_shim(words[i]) : words[i];
    *argv = amended;
    return 0;
}

int tw_launcher_env_export(const char *const names[], char ***argv)
{
    if (forward_by_open_mpi(names, (*argv)[0]) != 0 || forward_by_srun(names) != 0)
        return -1;
    return forward_by_flags(names, argv);
}
