// A plugin leaks and is unloaded, three times over, long before the job ends.
#include <dlfcn.h>
#include <mpi.h>
#include <stdio.h>

#ifdef PLUGIN
int plugin_step(int width)
{
    MPI_Datatype row;
    MPI_Type_contiguous(width, MPI_INT, &row); // LEAK
    return MPI_Type_commit(&row);
}
#else
int main(int argc, char **argv)
{
    char path[4096];
    snprintf(path, sizeof path, "%s.so", argv[0]);
    MPI_Init(&argc, &argv);
    for (int round = 1; round <= 3; round++) {
        void *plugin = dlopen(path, RTLD_NOW);
        int (*step)(int) = plugin ? (int (*)(int))dlsym(plugin, "plugin_step") : NULL;
        if (!step || step(round) != MPI_SUCCESS)
            return 1;
        dlclose(plugin);
    }
    return MPI_Finalize();
}
#endif
