// A correct program: a plugin that binds straight to MPI makes types, and its host frees them.
// Their values are those of types that the host has freed before.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef PLUGIN
int make_cell(MPI_Datatype *cell)
{
    return MPI_Type_contiguous(3, MPI_INT, cell) || MPI_Type_commit(cell);
}
#else
int main(int argc, char **argv)
{
    char path[4096];
    MPI_Datatype cell, copy;
    MPI_Init(&argc, &argv);
    snprintf(path, sizeof path, "%s.so", argv[0]);
    void *plugin = dlopen(path, RTLD_LAZY | RTLD_DEEPBIND);
    int (*make)(MPI_Datatype *) = (int (*)(MPI_Datatype *))dlsym(plugin, "make_cell");
    MPI_Type_dup(MPI_INT, &cell);
    MPI_Type_free(&cell);
    for (int round = 0; round < 20; round++)
        if (make(&cell) || MPI_Type_dup(cell, &copy) || MPI_Type_free(&cell) ||
            MPI_Type_free(&copy))
            return 1;
    return MPI_Finalize();
}
#endif
