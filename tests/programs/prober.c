/* Prints which of the names that only some MPIs have it finds: as weak symbols, and by dlsym before
 * and after MPI_Init. It makes an info by one of them if it can, and then has itself, built as a
 * plugin (-DPLUGIN), do the same. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#define NAMES(X)                                                                                   \
    X(MPI_Op_create_c)                                                                             \
    X(PMPI_Op_create_c)                                                                            \
    X(MPI_Win_allocate_c)                                                                          \
    X(MPI_Comm_idup_with_info)                                                                     \
    X(MPI_Comm_create_from_group)                                                                  \
    X(MPI_Info_create_env)                                                                         \
    X(MPI_Session_finalize)                                                                        \
    X(MPI_Get_hw_resource_info)                                                                    \
    X(MPI_Abi_get_info)                                                                            \
    X(MPI_T_event_get_info)                                                                        \
    X(MPI_Isend_c)                                                                                 \
    X(PMPI_Isendrecv)                                                                              \
    X(MPI_Psend_init)                                                                              \
    X(MPI_Bcast_init)                                                                              \
    X(MPIX_Bcast_init)                                                                             \
    X(MPI_Buffer_iflush)                                                                           \
    X(MPIX_Wait_enqueue)                                                                           \
    X(MPIX_Op_create_x)                                                                            \
    X(MPIX_Comm_shrink)

/* Without mpi.h, which declares only some of them. */
#define DECLARE(name) extern int name() __attribute__((weak));
NAMES(DECLARE)
int MPI_Init(int *, char ***), MPI_Finalize(void);

#define PRINT_WEAK(name) printf("weak %s %d\n", #name, name != NULL);
#define PRINT_FOUND(name) printf("dlsym %s %d\n", #name, dlsym(RTLD_DEFAULT, #name) != NULL);

#ifdef PLUGIN
void probe(void)
#else
static void probe(void)
#endif
{
    void *info;
    NAMES(PRINT_WEAK)
    if (MPI_Info_create_env)
        MPI_Info_create_env(0, NULL, &info);
}

#ifndef PLUGIN
int main(int argc, char **argv)
{
    NAMES(PRINT_FOUND)
    MPI_Init(&argc, &argv);
    NAMES(PRINT_FOUND)
    probe();
    ((void (*)(void))dlsym(dlopen(argv[1], RTLD_NOW), "probe"))();
    return MPI_Finalize();
}
#endif
