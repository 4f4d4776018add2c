/* Loads, calls and unloads each plugin that its arguments name. */
#include <dlfcn.h>
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        int (*step)(int) = plugin ? (int (*)(int))dlsym(plugin, "plugin_step") : NULL;
        if (!step || step(i) != MPI_SUCCESS || dlclose(plugin) != 0)
            return 1;
    }
    return MPI_Finalize();
}
