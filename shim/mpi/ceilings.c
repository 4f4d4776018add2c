#include "shim/mpi/ceilings.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "shim/common/environment.h"
#include "shim/common/limit_list.h"
#include "shim/core/counters.h"
#include "shim/core/lock.h"
#include "shim/mpi/library.h"

enum {
    MPICH_POOL = 8192 * 1024,
    MANY_HANDLES = MPICH_POOL / 128,
    LAST_DESCRIPTORS = 16,
};

/* The start of Open MPI's mca_base_component_t, which has had this layout since version 2. */
struct component {
    int version[3];
    char project[16];
    int project_version[3];
    char framework[32];
    int framework_version[3];
    char name[64];
};

/* Each layer has its own number of bits for a communicator, less three predefined ones. That of
 * the "cm" layer depends on the network. */
static const struct {
    const char *name;
    uint64_t communicators;
} open_mpi_layers[] = {{"ob1", (1 << 16) - 1 - 3}, {"ucx", (1 << 20) - 1 - 3}};

/* The user's. Under tw_lock. */
static struct tw_limit_list chosen;

static int64_t live_of(enum tw_kind kind)
{
    return (int64_t)(tw_journal.kinds[kind].created - tw_journal.kinds[kind].freed);
}

static uint64_t open_mpi_communicators(void)
{
    const struct component *pml = tw_mpi.pml;
    if (!pml || strncmp(pml->framework, "pml", sizeof pml->framework) != 0)
        return 0;
    for (size_t i = 0; i < sizeof open_mpi_layers / sizeof *open_mpi_layers; i++)
        if (strncmp(pml->name, open_mpi_layers[i].name, sizeof pml->name) == 0)
            return open_mpi_layers[i].communicators;
    return 0;
}

/* A further reference to a live handle counts as live, and takes nothing from the pool. So the pool
 * is a limit only while those are few; and where getters are common, only once that is clear. */
static uint64_t mpich_pool(enum tw_kind kind)
{
    int64_t live = live_of(kind), repeats = tw_ledgers[kind].repeats;
    if (tw_kinds[kind].traits & TW_TRAIT_SHARED && live < MANY_HANDLES)
        return 0;
    return repeats > MANY_HANDLES / 64 && repeats > live / 10 ? 0 : MPICH_POOL;
}

/* 0 if it is not known. Libraries derived from MPICH have limits of their own. */
static uint64_t library_limit(enum tw_kind kind)
{
    if (kind == TW_KIND_COMMUNICATOR && tw_mpi.is_open_mpi)
        return open_mpi_communicators();
    if (kind == TW_KIND_REQUEST)
        return tw_mpi.most_requests;
    if (kind == TW_KIND_COMMUNICATOR && tw_mpi.context_ids)
        return tw_mpi.context_ids - 2; /* MPI_COMM_WORLD and MPI_COMM_SELF have theirs */
    return !tw_mpi.mpich_release || tw_kinds[kind].traits & TW_TRAIT_CONTEXT ? 0 : mpich_pool(kind);
}

static void set_limit(enum tw_kind kind, uint64_t limit)
{
    struct tw_journal_kind *own = &tw_journal.kinds[kind];
    if (chosen.given & TW_KIND_BIT(kind))
        limit = chosen.limits[kind];
    if (own->record && own->record->limit != limit) {
        own->record->limit = limit;
        tw_journal_touch(&own->changing);
    }
}

/* 0 if there is none. */
static int descriptor_limit(void)
{
    uint64_t limit = tw_resource_limit(RLIMIT_NOFILE);
    return limit <= INT_MAX ? (int)limit : 0;
}

void tw_ceilings_publish(void)
{
    int descriptors = descriptor_limit();
    struct tw_limit_list list = tw_limit_list_parse(tw_getenv(TW_ENV_LIMITS));
    tw_lock();
    chosen = list;
    if (list.fault[0])
        tw_journal_note_gap(TW_GAP_BAD_LIMITS);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        set_limit(kind, kind == TW_KIND_FILE ? (uint64_t)descriptors : library_limit(kind));
    tw_unlock();
}

void tw_ceilings_review(enum tw_kind kind)
{
    /* A program may raise its limit on descriptors, and so may MPI_Init. */
    int descriptors = kind == TW_KIND_FILE ? descriptor_limit() : 0;
    enum tw_kind limited = tw_kinds[kind].traits & TW_TRAIT_CONTEXT ? TW_KIND_COMMUNICATOR : kind;
    tw_lock();
    set_limit(limited, library_limit(limited));
    if (kind == TW_KIND_FILE)
        set_limit(kind, descriptors);
    tw_unlock();
}

/* Descriptors are given out from the lowest up. MPI has closed the few that it did get. */
static bool has_run_out_of_descriptors(int limit)
{
    int saved_errno = errno, taken = 0;
    for (int fd = limit - LAST_DESCRIPTORS; fd < limit; fd++)
        taken += fcntl(fd, F_GETFD) >= 0;
    errno = saved_errno;
    return taken >= LAST_DESCRIPTORS * 3 / 4;
}

static bool explains(enum tw_kind limited, bool lacks_descriptors)
{
    struct tw_journal_kind *own = &tw_journal.kinds[limited];
    int64_t used = 0, limit = own->record ? (int64_t)own->record->limit : 0;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        used += tw_kind_counts_toward(kind, limited) ? live_of(kind) : 0;
    /* Descriptors that the program's other files have taken are not for us to explain. */
    bool is_met = limited == TW_KIND_FILE
                      ? lacks_descriptors && used > limit / 8
                      : tw_kind_is_near_limit(limited, used, live_of(TW_KIND_FILE), limit);
    if (is_met && (uint64_t)used > own->record->refused_at) {
        own->record->refused_at = used;
        tw_journal_touch(&own->changing);
    }
    return is_met;
}

bool tw_ceilings_explain_failure(enum tw_kind kind)
{
    int descriptors = kind == TW_KIND_FILE ? descriptor_limit() : 0;
    bool lacks_descriptors = descriptors > 0 && has_run_out_of_descriptors(descriptors);
    bool is_explained = false;
    tw_lock();
    if (descriptors > 0)
        set_limit(TW_KIND_FILE, descriptors);
    for (int limited = TW_KIND_COUNT; !is_explained && limited-- > 0;)
        is_explained = tw_kind_counts_toward(kind, limited) && explains(limited, lacks_descriptors);
    tw_unlock();
    return is_explained;
}
