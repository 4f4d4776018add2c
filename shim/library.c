#include "shim/library.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shim/guest.h"
#include "shim/predefined.h"

enum {
    VERSION_ROOM = 32 * 1024, /* no library may write more than 8,192 bytes */
    F90_COMBINERS = 3,
};

static const struct constants {
    int named_combiner, first_f90_combiner, order_c, order_fortran;
    uintptr_t world;
} constants[] = {
    [TW_ABI_MPICH] = {1, 15, 56, 57, 0x44000000},
    [TW_ABI_OPEN_MPI] = {0, 14, 0, 1, 0},
    [TW_ABI_STANDARD] = {101, 113, 12, 15, 0x101},
};

struct tw_mpi tw_mpi;
static int (*get_envelope)(uintptr_t, int *, int *, int *, int *);
static int (*get_envelope_c)(uintptr_t, int64_t *, int64_t *, int64_t *, int64_t *, int *);

struct nth_object {
    size_t to_skip;
    char name[PATH_MAX];
};

static int copy_nth_name(struct dl_phdr_info *object, size_t size, void *data)
{
    struct nth_object *wanted = data;
    (void)size;
    if (wanted->to_skip-- > 0)
        return 0;
    snprintf(wanted->name, sizeof wanted->name, "%s", object->dlpi_name);
    return 1;
}

static bool is_ours(const void *symbol)
{
    Dl_info ours, theirs;
    return dladdr(&tw_mpi, &ours) && dladdr(symbol, &theirs) && ours.dli_fbase == theirs.dli_fbase;
}

/* The caller keeps the address for good, so its library must stay. */
static void pin(const void *symbol)
{
    Dl_info info;
    if (dladdr(symbol, &info))
        dlopen(info.dli_fname, RTLD_LAZY | RTLD_NOLOAD);
}

/* RTLD_NEXT misses a library that was opened with RTLD_LOCAL, as Python opens its extensions. */
static void *search_loaded_objects(const char *name)
{
    int (*close_object)(void *) = dlsym(RTLD_NEXT, "dlclose");
    struct nth_object object;
    for (size_t index = 1; object.to_skip = index, dl_iterate_phdr(copy_nth_name, &object);
         index++) {
        void *handle = dlopen(object.name, RTLD_LAZY | RTLD_NOLOAD);
        void *symbol = handle ? dlsym(handle, name) : NULL;
        if (handle && close_object)
            close_object(handle);
        /* A tool that was preloaded before the shim would call the shim again. */
        if (symbol && !is_ours(symbol) && symbol != dlsym(RTLD_DEFAULT, name))
            return symbol;
    }
    return NULL;
}

void *tw_mpi_next(const char *name)
{
    struct tw_visit visit = tw_visit_begin();
    void *symbol = dlsym(RTLD_NEXT, name);
    if (symbol || (symbol = search_loaded_objects(name)))
        pin(symbol);
    dlerror();
    tw_visit_end(visit);
    return symbol;
}

/* Open MPI's handles are addresses of variables, of which the program may have its own copies. */
static void *find_variable(const char *name)
{
    void *variable = dlsym(RTLD_DEFAULT, name);
    return variable ? variable : tw_mpi_next(name);
}

bool tw_mpi_is_loaded(void)
{
    return tw_mpi_next("PMPI_Init") || tw_mpi_next("MPI_Init");
}

static void read_version(void)
{
    int (*get_version)(char *, int *) = tw_mpi_next("PMPI_Get_library_version");
    char *text = get_version ? calloc(1, VERSION_ROOM) : NULL;
    int length;
    if (text && get_version(text, &length) == TW_MPI_SUCCESS)
        snprintf(tw_mpi.version, sizeof tw_mpi.version, "%.*s", (int)strcspn(text, "\n"), text);
    free(text);
    for (char *tab; (tab = strchr(tw_mpi.version, '\t'));)
        *tab = ' ';
    tw_mpi.code = (uintptr_t)get_version;
}

void tw_mpi_detect(void)
{
    read_version();
    get_envelope = tw_mpi_next("PMPI_Type_get_envelope");
    get_envelope_c = tw_mpi_next("PMPI_Type_get_envelope_c");
    if ((tw_mpi.abi = tw_abi_identify(tw_mpi_next, tw_mpi.version)) == TW_ABI_UNKNOWN)
        return;
    tw_mpi.wide_handles = tw_mpi.abi != TW_ABI_MPICH;
    tw_mpi.order_c = constants[tw_mpi.abi].order_c;
    tw_mpi.order_fortran = constants[tw_mpi.abi].order_fortran;
    tw_mpi.null_datatype = tw_predefined_load(tw_mpi.abi, find_variable);
    dlerror();
}

struct tw_envelope tw_mpi_envelope(uintptr_t handle)
{
    const struct constants *known = &constants[tw_mpi.abi];
    int64_t wide_unused, datatypes = 0;
    int unused, narrow_datatypes = 0, combiner = known->named_combiner;
    if (tw_predefined_name(handle))
        return (struct tw_envelope){0};
    /* MPICH's older routine aborts on a type from a large-count constructor. */
    if (get_envelope_c) {
        get_envelope_c(handle, &wide_unused, &wide_unused, &wide_unused, &datatypes, &combiner);
    } else {
        get_envelope(handle, &unused, &unused, &narrow_datatypes, &combiner);
        datatypes = narrow_datatypes;
    }
    bool f90 = (unsigned)(combiner - known->first_f90_combiner) < F90_COMBINERS;
    return (struct tw_envelope){(size_t)datatypes, combiner != known->named_combiner && !f90};
}

void tw_mpi_ask_world(int *rank, int *size)
{
    int (*get_rank)(uintptr_t, int *) = tw_mpi_next("PMPI_Comm_rank");
    int (*get_size)(uintptr_t, int *) = tw_mpi_next("PMPI_Comm_size");
    uintptr_t world = tw_mpi.abi == TW_ABI_OPEN_MPI
                          ? (uintptr_t)find_variable("ompi_mpi_comm_world")
                          : constants[tw_mpi.abi].world;
    if (world && get_rank && get_size) {
        get_rank(world, rank);
        get_size(world, size);
    }
}
