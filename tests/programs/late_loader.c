/* Has no MPI of its own: runs the main function of a plugin that it opens privately. */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *plugin = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    int (*start)(int, char **) = plugin ? dlsym(plugin, "main") : NULL;
    return start ? start(argc, argv) : 2;
}
