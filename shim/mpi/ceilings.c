#include "shim/mpi/ceilings.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>

#include "shim/core/lock.h"
#include "shim/mpi/library.h"

enum {
    MPICH_POOL = 8192 * 1024,
    LAST_DESCRIPTORS = 16,
};

/* By the start of the library's version. Libraries derived from MPICH have limits of their own.
 * Open MPI's is that of its ob1 layer; over UCX it is higher, as the daemon learns once it is
 * passed. */
static const struct {
    const char *version;
    uint64_t limits[TW_KIND_COUNT];
} libraries[] = {
    {"MPICH Version",
     {[TW_KIND_COMMUNICATOR] = 2046,
      [TW_KIND_DATATYPE] = MPICH_POOL,
      [TW_KIND_INFO] = MPICH_POOL,
      [TW_KIND_OP] = MPICH_POOL}},
    {"Open MPI", {[TW_KIND_COMMUNICATOR] = 65532}},
};

static void set_limit(enum tw_kind kind, uint64_t limit)
{
    struct tw_journal_kind *own = &tw_journal.kinds[kind];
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
    tw_lock();
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries; i++) {
        if (strncmp(tw_mpi.version, libraries[i].version, strlen(libraries[i].version)) != 0)
            continue;
        for (int kind = 0; kind < TW_KIND_COUNT; kind++)
            set_limit(kind, libraries[i].limits[kind]);
    }
    set_limit(TW_KIND_FILE, descriptors);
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

static int64_t live_of(enum tw_kind kind)
{
    return (int64_t)(tw_journal.kinds[kind].created - tw_journal.kinds[kind].freed);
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
