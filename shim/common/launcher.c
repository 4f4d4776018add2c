#include "shim/common/launcher.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "shim/common/proc.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define HYDRA_LOCAL_RANKS "MPI_LOCALNRANKS"

enum {
    MOST_WRAPPERS = 16 /* scripts and containers between a launcher and its rank */
};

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

/* The first variable of a row names a launch, on all of its nodes; the second tells apart launches
 * that reuse a name. */
static const char *const launch_names[][2] = {
    {"I_MPI_HYDRA_UUID"},
    {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"},
    {"PALS_APID"},
    {"MPIRUN_ID", "MPIRUN_NPROCS"}, /* MVAPICH's mpirun_rsh */
    {"FLUX_JOB_ID", "FLUX_JOB_ID_PATH"},
};

/* A requeued job keeps its id, and counts its steps from 0 again. The other schedulers' ids are
 * left out, since Open MPI may reach their nodes by ssh, which does not carry them. */
static const char *const slurm_attempt[] = {"SLURM_JOB_ID", "SLURM_CLUSTER_NAME",
                                            "SLURM_RESTART_COUNT"};

/* Flux gives a batch script only the last of these. */
static const char *const scheduler_ids[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID",
                                            "FLUX_ENCLOSING_ID"};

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

static void find_scheduler_alias(const char *id_variable, char *alias, size_t size)
{
    long long array = number_up_to("SLURM_ARRAY_JOB_ID", UINT32_MAX),
              task = number_up_to("SLURM_ARRAY_TASK_ID", UINT32_MAX);
    int element = number_in("LSB_JOBINDEX");
    const char *enclosing = getenv("FLUX_ENCLOSING_ID");
    if (strcmp(id_variable, "SLURM_JOB_ID") == 0 && array >= 0 && task >= 0)
        snprintf(alias, size, "%lld_%lld", array, task);
    else if (strcmp(id_variable, "LSB_JOBID") == 0 && element > 0)
        snprintf(alias, size, "%.40s[%d]", getenv(id_variable), element);
    else if (strcmp(id_variable, "FLUX_JOB_ID") == 0 && enclosing)
        snprintf(alias, size, "%s", enclosing);
}

static void find_scheduler(struct tw_launch *launch)
{
    for (size_t i = 0; i < LENGTH(scheduler_ids) && !launch->scheduler_id[0]; i++) {
        const char *id = getenv(scheduler_ids[i]);
        if (!id || !*id)
            continue;
        snprintf(launch->scheduler_id, sizeof launch->scheduler_id, "%s", id);
        find_scheduler_alias(scheduler_ids[i], launch->scheduler_alias,
                             sizeof launch->scheduler_alias);
    }
    for (size_t i = 0; i < LENGTH(end_times) && !launch->time_limit; i++) {
        long long end = number_up_to(end_times[i], UINT32_MAX);
        launch->time_limit = end > 0 ? end : 0;
    }
}

static bool is_typewatch(int pid)
{
    char path[32], name[32];
    snprintf(path, sizeof path, "/proc/%d/comm", pid);
    tw_proc_read(path, name, sizeof name);
    return strcmp(name, "typewatch\n") == 0;
}

/* Whether a shell from `srun --pty` started this process, and not srun itself. The steps that are
 * started from that shell inherit its variables, but their tasks have no terminal. */
static bool is_in_pty_shell(void)
{
    int task = number_in("SLURM_TASK_PID");
    if (!getenv("SLURM_PTY_PORT") || task == getpid() || (task == getppid() && is_typewatch(task)))
        return false;
    struct tw_proc_stat status = tw_proc_stat_of(task);
    return !status.state || status.has_terminal;
}

/* `is_named` says that a launcher other than srun has named the launch. */
static void find_rank(struct tw_launch *launch, bool is_named)
{
    /* In and under an `srun --pty` shell, PMI's variables may be the shell's own. */
    bool may_be_stale = getenv("SLURM_PTY_PORT") && !is_named && !getenv(HYDRA_LOCAL_RANKS);
    for (size_t i = 0; !may_be_stale && i < LENGTH(launchers); i++)
        if ((launch->rank = number_in(launchers[i].rank)) >= 0) {
            launch->world_size = number_in(launchers[i].size);
            return;
        }
    /* The steps of batch scripts and of salloc's shell have no number, or one past INT_MAX. */
    if (number_in("SLURM_STEP_ID") >= 0 && !is_in_pty_shell()) {
        launch->rank = number_in("SLURM_PROCID");
        launch->world_size = number_in("SLURM_STEP_NUM_TASKS");
    }
}

/* Every proxy of one Hydra mpiexec is told the same address to report to. */
static bool hash_control_port(int proxy, uint64_t *hash)
{
    char path[32], words[2048];
    snprintf(path, sizeof path, "/proc/%d/cmdline", proxy);
    const char *word = words, *end = words + tw_proc_read(path, words, sizeof words);
    while (word < end && strcmp(word, "--control-port") != 0)
        word += strlen(word) + 1;
    if (word >= end || (word += strlen(word) + 1) >= end)
        return false;
    *hash = tw_hash_string(*hash, word);
    return true;
}

/* The process at the other end of PMI_FD, or 0. */
static int find_pmi_peer(void)
{
    struct ucred peer;
    socklen_t size = sizeof peer;
    return getsockopt(number_in("PMI_FD"), SOL_SOCKET, SO_PEERCRED, &peer, &size) ? 0 : peer.pid;
}

/* Where one proxy has all the ranks, its birth tells the launch from any other. */
static bool hash_sole_proxy(int proxy, uint64_t *hash)
{
    if (!proxy || number_in(HYDRA_LOCAL_RANKS) != number_in("PMI_SIZE"))
        return false;
    *hash = tw_hash_number(tw_hash_number(*hash, proxy), tw_proc_stat_of(proxy).start_ticks);
    return true;
}

/* Returns the pid of this rank's proxy, or 0. */
static int hash_proxy(uint64_t *hash)
{
    int peer = find_pmi_peer();
    if (peer && hash_control_port(peer, hash))
        return peer;
    /* Under -pmi-port there is no socket yet, and the proxy is an ancestor. */
    int pid = getenv("PMI_PORT") && getenv(HYDRA_LOCAL_RANKS) ? getppid() : 0;
    for (int depth = 0; pid > 0 && depth < MOST_WRAPPERS; depth++) {
        if (hash_control_port(pid, hash))
            return pid;
        pid = tw_proc_stat_of(pid).parent;
    }
    return 0;
}

/* MPICH's Hydra names no launch, and its ports are used again. */
static bool hash_hydra(const struct tw_launch *launch, uint64_t *hash)
{
    int proxy = hash_proxy(hash);
    if (!proxy)
        return false;
    *hash = tw_hash_string(tw_hash_string(*hash, launch->scheduler_id), getenv("SLURM_STEP_ID"));
    hash_sole_proxy(proxy, hash);
    return true;
}

/* A later step inherits the namespace that srun has made up, so the step's number is surer. */
static bool is_sruns(const char *name)
{
    return strncmp(name, "slurm.pmix.", strlen("slurm.pmix.")) == 0 && getenv("SLURM_STEP_ID");
}

static bool hash_launch_name(uint64_t *hash)
{
    for (size_t row = 0; row < LENGTH(launch_names); row++) {
        const char *name = getenv(launch_names[row][0]), *second = launch_names[row][1];
        if (!name || is_sruns(name))
            continue;
        *hash = tw_hash_string(tw_hash_string(*hash, name), second ? getenv(second) : NULL);
        return true;
    }
    return false;
}

void tw_launch_detect(struct tw_launch *launch)
{
    *launch = (struct tw_launch){.rank = -1, .world_size = -1};
    find_scheduler(launch);
    uint64_t hash = TW_HASH_START;
    for (size_t i = 0; i < LENGTH(slurm_attempt); i++)
        hash = tw_hash_string(hash, getenv(slurm_attempt[i]));
    /* The last is for Intel's mpiexec, which keeps its name to itself under -genvnone. */
    bool is_named = hash_hydra(launch, &hash) || hash_launch_name(&hash) ||
                    (getenv("HYDRA_BSTRAP_NODE_ID") && hash_sole_proxy(find_pmi_peer(), &hash));
    find_rank(launch, is_named);
    /* PMI_PORT is the last resort: it is the address of a helper, and may differ by node. */
    const char *step = getenv("SLURM_STEP_ID"), *name = step ? step : getenv("PMI_PORT");
    if (launch->rank >= 0 && (is_named || name))
        tw_hash_to_id(is_named ? hash : tw_hash_string(hash, name), launch->job_id);
}
