#include "shim/hello.h"

#include <limits.h>
#include <unistd.h>

#include "shim/common/environment.h"
#include "shim/common/launcher.h"
#include "shim/common/paths.h"
#include "shim/common/proc.h"
#include "shim/core/life.h"
#include "shim/guest.h"
#include "shim/request/link.h"
#include "shim/send/signal_order.h"

enum {
    MAX_COMMAND = 4096 /* bytes of the command line */
};

static void make_unique_id(char id[TW_ID_SIZE])
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    uint64_t hash = tw_hash_number(tw_hash_string(TW_HASH_START, host), getpid());
    tw_hash_to_id(tw_hash_number(hash, tw_nanoseconds(CLOCK_REALTIME)), id);
}

static void name_job(const struct tw_launch *launch, char job[TW_JOB_ID_MAX + 1])
{
    const char *given = tw_getenv(TW_ENV_JOB);
    if (!given || !tw_job_id_is_valid(given))
        given = launch->job_id;
    if (given[0])
        snprintf(job, TW_JOB_ID_MAX + 1, "%s", given);
    else
        make_unique_id(job);
}

/* A process that is alone is a launch of its own, whichever scheduler's step it runs in. */
static void publish_launch(const struct tw_launch *launch, uint64_t started_ns)
{
    char own_id[TW_ID_SIZE];
    const char *test = tw_getenv(TW_ENV_TEST);
    make_unique_id(own_id);
    tw_life_open(launch->rank < 0 || launch->world_size == 1 ? own_id : launch->job_id,
                 test ? test : "", started_ns);
}

/* Returns the size of the words, each with its NUL. */
static size_t read_command(char words[MAX_COMMAND], uint32_t *count)
{
    size_t size = tw_proc_read("/proc/thread-self/cmdline", words, MAX_COMMAND);
    if (size == 0)
        size = strlen(strncat(words, program_invocation_name, MAX_COMMAND - 1));
    size += size == 0 || words[size - 1] != '\0';
    *count = 0;
    for (size_t i = 0; i < size; i++)
        *count += words[i] == '\0';
    return size;
}

/* Returns the gaps. */
static uint32_t publish_kinds(void)
{
    bool is_wrong;
    uint32_t watched = tw_kinds_asked_for(tw_getenv(TW_ENV_WATCH), &is_wrong);
    uint32_t gaps = is_wrong ? TW_GAP_BAD_WATCH : 0, requests = TW_KIND_BIT(TW_KIND_REQUEST);
    if (watched & requests && !tw_request_link_open()) {
        watched &= ~requests;
        gaps |= TW_GAP_NO_REQUESTS;
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (watched & TW_KIND_BIT(kind))
            tw_journal_open_kind(kind);
    return gaps;
}

static void publish_process(const struct tw_launch *launch, uint64_t started_ns)
{
    uint32_t gaps = publish_kinds();
    struct tw_wire_process *process = tw_journal.process = tw_journal_reserve(sizeof *process);
    process->rank = launch->rank;
    process->world_size = launch->world_size;
    process->gaps = gaps;
    process->started_ns = started_ns;
    tw_journal.kinds[TW_KIND_DATATYPE].peak = &process->peak;
    tw_journal.kinds[TW_KIND_DATATYPE].low = &process->low;
    tw_journal_publish(&process->header, TW_WIRE_PROCESS, TW_KIND_DATATYPE, sizeof *process);
}

void tw_hello_publish(const char *mpi)
{
    struct tw_launch launch;
    char job[TW_JOB_ID_MAX + 1];
    tw_launch_detect(&launch);
    name_job(&launch, job);

    char scheduler[sizeof launch.scheduler_id + sizeof launch.scheduler_alias];
    snprintf(scheduler, sizeof scheduler, "%s%s%s", launch.scheduler_id,
             launch.scheduler_alias[0] ? "\n" : "", launch.scheduler_alias);
    const char *info = tw_getenv(TW_ENV_JOB_INFO);
    const char *strings[TW_HELLO_STRINGS] = {
        [TW_HELLO_JOB] = job,
        [TW_HELLO_JOB_INFO] = info && strlen(info) <= TW_WIRE_MAX_JOB_INFO ? info : "",
        [TW_HELLO_SCHEDULER_ID] = scheduler,
        [TW_HELLO_MPI] = mpi};
    struct tw_wire_hello fields = {.magic = TW_WIRE_MAGIC,
                                   .version = TW_WIRE_VERSION,
                                   .start_ticks = tw_proc_stat_at("/proc/self/stat").start_ticks,
                                   .started_ns = tw_nanoseconds(CLOCK_MONOTONIC),
                                   .pid = getpid()};
    char words[MAX_COMMAND];
    size_t words_size = read_command(words, &fields.argument_count);
    size_t size = sizeof fields + words_size;
    for (size_t i = 0; i < TW_HELLO_STRINGS; i++)
        size += strlen(strings[i]) + 1;

    /* Even the smallest journal has room for all of these records. */
    struct tw_wire_hello *hello = tw_journal_reserve(size);
    *hello = fields;
    char *text = (char *)(hello + 1);
    for (size_t i = 0; i < TW_HELLO_STRINGS; i++)
        text = stpcpy(text, strings[i]) + 1;
    memcpy(text, words, words_size);
    tw_journal_publish(&hello->header, TW_WIRE_HELLO, 0, size);
    tw_signal_order_publish(launch.time_limit);
    publish_launch(&launch, fields.started_ns);
    publish_process(&launch, fields.started_ns);
}
