#include "shim/common/launcher.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>

#include "shim/common/proc.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))

struct launcher {
    const char *rank, *size;
};

/* MPI's own launchers come first: they start their helpers through the scheduler's. */
static const struct launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
    {"PALS_RANKID", "PMI_SIZE"},
    {"PMI_ID", "PMI_SIZE"},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"PMIX_RANK", "SLURM_STEP_NUM_TASKS"},
};

/* The first variable of a row names a launch; the others tell apart launches that reuse a name. */
static const char *const launch_names[][5] = {
    {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
    {"PALS_APID"},
    {"PMI_PORT"},
    {"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"},
    {"SLURM_STEP_ID", "SLURM_JOB_ID", "SLURM_CLUSTER_NAME", "SLURM_RESTART_COUNT",
     "SLURM_SRUN_COMM_PORT"},
};

static const char *const scheduler_ids[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID",
                                            "FLUX_JOB_ID"};

/* Slurm sets its own from 23.02 on. PBS, LSF and Flux give no such time. */
static const char *const end_times[] = {"SLURM_JOB_END_TIME", "COBALT_ENDTIME"};

static long long number_up_to(const char *variable, long long most)
{
    const char *text = getenv(variable);
    if (!text || *text < '0' || *text > '9')
        return -1;
    char *end;
    long long number = strtoll(text, &end, 10);
    return *end == '\0' && number <= most ? number : -1;
}

static int number_in(const char *variable)
{
    return (int)number_up_to(variable, INT_MAX);
}

static void find_rank(struct tw_launch *launch)
{
    for (size_t i = 0; i < LENGTH(launchers); i++)
        if ((launch->rank = number_in(launchers[i].rank)) >= 0) {
            launch->world_size = number_in(launchers[i].size);
            return;
        }
    /* The steps of batch scripts and of salloc's shell have no number, or one past INT_MAX. */
    if (number_in("SLURM_STEP_ID") >= 0 && !getenv("SLURM_PTY_PORT")) {
        launch->rank = number_in("SLURM_PROCID");
        launch->world_size = number_in("SLURM_STEP_NUM_TASKS");
    }
}

/* Hydra names no job, but every proxy of one mpiexec is told the same address to report to. */
static bool hash_hydra(const struct tw_launch *launch, uint64_t *hash)
{
    struct ucred proxy;
    socklen_t size = sizeof proxy;
    if (getsockopt(number_in("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &proxy, &size) != 0)
        return false;
    char path[64], words[2048];
    snprintf(path, sizeof path, "/proc/%d/cmdline", proxy.pid);
    const char *word = words, *end = words + tw_proc_read(path, words, sizeof words);
    while (word < end && strcmp(word, "--control-port") != 0)
        word += strlen(word) + 1;
    if (word >= end || (word += strlen(word) + 1) >= end)
        return false;
    *hash = tw_hash_string(*hash, word);
    /* Ports are used again. Where one proxy has all the ranks, its birth settles the matter. */
    if (number_in("MPI_LOCALNRANKS") == launch->world_size)
        *hash = tw_hash_number(*hash, tw_proc_stat_of(proxy.pid).start_ticks);
    return true;
}

static bool hash_variables(uint64_t *hash)
{
    for (size_t row = 0; row < LENGTH(launch_names); row++) {
        if (!getenv(launch_names[row][0]))
            continue;
        for (size_t i = 0; i < LENGTH(launch_names[row]) && launch_names[row][i]; i++)
            *hash = tw_hash_string(*hash, getenv(launch_names[row][i]));
        return true;
    }
    return false;
}

void tw_launch_detect(struct tw_launch *launch)
{
    *launch = (struct tw_launch){.rank = -1, .world_size = -1};
    for (size_t i = 0; i < LENGTH(scheduler_ids) && !launch->scheduler_id[0]; i++) {
        const char *id = getenv(scheduler_ids[i]);
        snprintf(launch->scheduler_id, sizeof launch->scheduler_id, "%s", id ? id : "");
    }
    for (size_t i = 0; i < LENGTH(end_times) && !launch->time_limit; i++) {
        long long end = number_up_to(end_times[i], UINT32_MAX);
        launch->time_limit = end > 0 ? end : 0;
    }
    find_rank(launch);
    uint64_t hash = tw_hash_string(TW_HASH_START, launch->scheduler_id);
    if (launch->rank >= 0 && (hash_hydra(launch, &hash) || hash_variables(&hash)))
        tw_hash_to_id(hash, launch->job_id);
}
