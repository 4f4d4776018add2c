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
#include "cli/run/launcher_flags.h"
#include "client/locate.h"

#define ENV_PROGRAM "/usr/bin/env"
#define OPEN_MPI_4_AGENT "OMPI_MCA_orte_launch_agent"
#define OPEN_MPI_5_AGENT "PRTE_MCA_prte_launch_agent"
#define PRELOAD "LD_PRELOAD"
#define REMEDY "put 'typewatch run' after the launcher, just before the program."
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

static void set_and_free(const char *name, char *value)
{
    if (value)
        setenv(name, value, 1);
    free(value);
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

static void set_agent(const char *variable, const char *agent, const char *const names[])
{
    struct tw_buffer text;
    size_t kept = assignments_length(agent);
    FILE *out = tw_buffer_open(&text);
    if (!out)
        return;
    fprintf(out, "%.*s" ENV_PROGRAM, (int)kept, agent);
    for (; *names; names++) {
        const char *value = getenv(*names);
        if (value && strcmp(*names, PRELOAD) == 0)
            print_preload(out, value);
        else if (value && is_plain(value, strlen(value)))
            fprintf(out, " %s=%s", *names, value);
    }
    fprintf(out, " %s", agent + kept);
    set_and_free(variable, tw_buffer_close(&text));
}

/* What is not plain travels as OMPI_NAME, where the shim looks when NAME is not set. */
static void set_open_mpi_copies(const char *const names[])
{
    for (; *names; names++) {
        const char *value = getenv(*names);
        char copy[128];
        snprintf(copy, sizeof copy, "OMPI_%s", *names);
        if (value && starts_with(*names, "TYPEWATCH_"))
            setenv(copy, value, 1);
    }
}

/* Returns false if the agent is not ours to set. */
static bool forward_by_open_mpi(const char *const names[], const char *command)
{
    set_open_mpi_copies(names);
    const char *agent_4 = getenv(OPEN_MPI_4_AGENT), *agent_5 = getenv(OPEN_MPI_5_AGENT);
    if (!agent_4 && !agent_5 && a_file_sets_agent(command))
        return false;
    /* Version 5 falls back on version 4's variable, so its own must be set whenever that is. */
    if (!agent_5)
        agent_5 = agent_4 ? agent_4 : "prted";
    set_agent(OPEN_MPI_5_AGENT, agent_5, names);
    set_agent(OPEN_MPI_4_AGENT, agent_4 ? agent_4 : "orted", names);
    return true;
}

/* `sbatch --export=NONE` leaves the first behind, and the second overrides it. */
static void forward_by_srun(const char *const names[])
{
    static const char *const variables[] = {"SLURM_EXPORT_ENV", "SRUN_EXPORT_ENV"};
    for (size_t i = 0; i < sizeof variables / sizeof *variables; i++) {
        const char *exports = getenv(variables[i]);
        if (exports)
            set_and_free(variables[i], tw_launcher_flags_exports(exports, names));
    }
}

const char *tw_launcher_env_export(const char *const names[], char ***argv)
{
    const char *hydra_env = getenv("HYDRA_ENV");
    bool hydra_holds_back = hydra_env && strcmp(hydra_env, "all") != 0;
    bool is_hydra = hydra_holds_back && tw_locate_launcher_family(**argv) == TW_ABI_MPICH;
    bool has_agent = forward_by_open_mpi(names, **argv);
    forward_by_srun(names);
    *argv = tw_launcher_flags_amend(*argv, names, is_hydra);
    if (hydra_holds_back && !is_hydra)
        return "HYDRA_ENV keeps MPICH's mpiexec from passing typewatch on to other nodes: " REMEDY;
    return has_agent ? NULL
                     : "The launch_agent in Open MPI's parameter file keeps typewatch from "
                       "reaching other nodes: " REMEDY;
}
