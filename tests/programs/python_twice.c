/* Embeds Python, and starts it again for each script: python_twice LIBRARY SCRIPT... */
#include <dlfcn.h>
#include <mpi.h>

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    void *python = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (!python)
        return 2;
    void (*start)(void) = dlsym(python, "Py_Initialize"),
         (*end)(void) = dlsym(python, "Py_Finalize");
    int (*run)(const char *) = dlsym(python, "PyRun_SimpleString");
    for (int i = 2; i < argc; i++) {
        start();
        if (run(argv[i]) != 0)
            return 1;
        end();
    }
    return MPI_Finalize();
}
