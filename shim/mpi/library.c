#include "shim/mpi/library.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/host/work_stack.h"
#include "shim/loader/mpi_objects.h"
#include "shim/mpi/predefined.h"

/* MPI_COMBINER_F90_COMPLEX and MPI_COMBINER_F90_INTEGER follow MPI_COMBINER_F90_REAL. */
static const struct constants {
    int named_combiner, f90_real_combiner, order_c, order_fortran;
    uintptr_t world;
} constants[] = {
    [TW_ABI_MPICH] = {1, 15, 56, 57, 0x44000000},
    [TW_ABI_OPEN_MPI] = {0, 14, 0, 1, 0},
    [TW_ABI_STANDARD] = {101, 113, 12, 15, 0x101},
};

struct tw_mpi tw_mpi;

/* The library that find_own and find_variable look in. */
static _Thread_local uintptr_t searched;

static void *find_own(const char *name)
{
    return tw_mpi_library_symbol(searched, name);
}

/* Open MPI's handles are addresses of variables, of which the program may have its own copies. */
static void *find_variable(const char *name)
{
    void *variable = tw_loader_global_symbol(name);
    return variable ? variable : find_own(name);
}

/* MPICH's version text has the arguments of its `configure`, of which the last one counts. */
static bool has_wide_context(const char *text)
{
    static const char option[] = "able-extended-context-bits";
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at + 1, option));)
        last = at;
    return last && last[-1] == 'n' && strncmp(last + strlen(option), "=no", 3) != 0;
}

/* The number that follows `name` at the start of `text`, or 0. */
static int release_after(const char *text, const char *name)
{
    return strncmp(text, name, strlen(name)) == 0 ? (int)strtol(text + strlen(name), NULL, 10) : 0;
}

static int count_context_ids(const char *text)
{
    if (release_after(text, "MPICH Version:") || release_after(text, "MVAPICH Version:") >= 4)
        return has_wide_context(text) ? 1 << 15 : 1 << 11;
    /* Intel's older releases have not been measured. */
    return release_after(text, "Intel(R) MPI Library 2021.") >= 13 ? 1 << 15 : 0;
}

/* From 3.4 to 4.2 it is small enough to matter. Both figures include a few static ones. */
static int count_requests(const char *text)
{
    const char *dot = strchr(text, '.');
    int major = release_after(text, "MPICH Version:"), minor = dot ? release_after(dot, ".") : 0;
    if (major * 100 + minor < 304)
        return 0;
    return major * 100 + minor < 403 ? (1 << 18) + 8 : (1 << 25) + 8;
}

/* No library may write more than 8,192 bytes. */
static void read_version(struct tw_mpi *mpi)
{
    int (*get_version)(char *, int *) = find_own("PMPI_Get_library_version");
    char *text = get_version ? tw_work_stack_borrow() : NULL;
    int length;
    if (!text)
        return;
    memset(text, 0, 8192 + 1);
    if (get_version(text, &length) == TW_MPI_SUCCESS) {
        snprintf(mpi->version, sizeof mpi->version, "%.*s", (int)strcspn(text, "\n"), text);
        mpi->is_open_mpi = strncmp(text, "Open MPI", strlen("Open MPI")) == 0;
        mpi->mpich_release = release_after(text, "MPICH Version:");
        mpi->most_requests = count_requests(text);
        mpi->context_ids = count_context_ids(text);
    }
    tw_work_stack_return(text);
    for (char *tab; (tab = strchr(mpi->version, '\t'));)
        *tab = ' ';
}

struct tw_mpi tw_mpi_describe(uintptr_t library)
{
    struct tw_mpi mpi = {.code = searched = library};
    read_version(&mpi);
    if ((mpi.abi = tw_abi_identify(find_own, mpi.version)) == TW_ABI_UNKNOWN)
        return mpi;
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        mpi.is_wide[kind] = (mpi.abi == TW_ABI_MPICH ? tw_kinds[kind].mpich_width
                                                     : tw_kinds[kind].other_width) > sizeof(int);
    mpi.order_c = constants[mpi.abi].order_c;
    mpi.order_fortran = constants[mpi.abi].order_fortran;
    mpi.get_envelope = find_own("PMPI_Type_get_envelope");
    mpi.get_envelope_c = find_own("PMPI_Type_get_envelope_c");
    mpi.get_contents = find_own("PMPI_Type_get_contents");
    mpi.get_name = find_own("PMPI_Type_get_name");
    mpi.get_extent = find_own("PMPI_Type_get_extent");
    mpi.is_open_mpi |= mpi.abi == TW_ABI_OPEN_MPI;
    mpi.pml = find_own("mca_pml_base_selected_component");
    return mpi;
}

void tw_mpi_adopt(const struct tw_mpi *mpi)
{
    tw_mpi = *mpi;
    searched = mpi->code;
    if (mpi->abi != TW_ABI_UNKNOWN)
        tw_predefined_load(find_variable);
}

static enum tw_type_origin origin_of(int combiner)
{
    const struct constants *known = &constants[tw_mpi.abi];
    unsigned f90 = combiner - known->f90_real_combiner;
    if (combiner == known->named_combiner)
        return TW_TYPE_NAMED;
    return f90 <= TW_TYPE_F90_INTEGER - TW_TYPE_F90_REAL ? TW_TYPE_F90_REAL + f90 : TW_TYPE_DERIVED;
}

struct tw_envelope tw_mpi_envelope(uintptr_t handle)
{
    struct tw_envelope envelope = {0};
    int saved_errno = errno, integers = 0, addresses = 0, datatypes = 0;
    int combiner = constants[tw_mpi.abi].named_combiner;
    if (tw_predefined_name(TW_KIND_DATATYPE, handle))
        return envelope;
    /* MPICH's older routine aborts on a type from a large-count constructor. */
    if (tw_mpi.get_envelope_c) {
        tw_mpi.get_envelope_c(handle, &envelope.integers, &envelope.addresses,
                              &envelope.large_counts, &envelope.datatypes, &combiner);
    } else {
        tw_mpi.get_envelope(handle, &integers, &addresses, &datatypes, &combiner);
        envelope = (struct tw_envelope){integers, addresses, 0, datatypes, TW_TYPE_NAMED};
    }
    envelope.origin = origin_of(combiner);
    errno = saved_errno;
    return envelope;
}

void tw_mpi_ask_world(int *rank, int *size)
{
    searched = tw_mpi.code;
    int (*get_rank)(uintptr_t, int *) = find_own("PMPI_Comm_rank");
    int (*get_size)(uintptr_t, int *) = find_own("PMPI_Comm_size");
    uintptr_t world = tw_mpi.abi == TW_ABI_OPEN_MPI
                          ? (uintptr_t)find_variable("ompi_mpi_comm_world")
                          : constants[tw_mpi.abi].world;
    if (world && get_rank && get_size) {
        get_rank(world, rank);
        get_size(world, size);
    }
}

bool tw_mpi_says(uintptr_t library, const char *routine)
{
    int (*ask)(int *) = tw_mpi_library_symbol(library, routine);
    int answer = 0;
    return ask && ask(&answer) == TW_MPI_SUCCESS && answer;
}
