/* Has no MPI of its own, and does what its arguments say, in turn:
 *   open:FLAGS:FILE   FLAGS has n for RTLD_NOW, g for RTLD_GLOBAL and d for RTLD_DEEPBIND
 *   call:N:FUNCTION   in the plugin that was opened Nth, from 0
 *   close:N           wait   (for a line on stdin) */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    void *plugins[10];
    int count = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < argc; i++) {
        char *verb = strsep(&argv[i], ":"), *how = strsep(&argv[i], ":"), *name = argv[i];
        if (strcmp(verb, "open") == 0) {
            int flags = (strchr(how, 'n') ? RTLD_NOW : RTLD_LAZY) |
                        (strchr(how, 'g') ? RTLD_GLOBAL : 0) |
                        (strchr(how, 'd') ? RTLD_DEEPBIND : 0);
            if (!(plugins[count++] = dlopen(name, flags)))
                return puts(dlerror()), 2;
        } else if (strcmp(verb, "wait") == 0) {
            puts("waiting");
            getchar();
        } else if (how[0] - '0' >= count) {
            return 2;
        } else if (strcmp(verb, "close") == 0) {
            dlclose(plugins[how[0] - '0']);
        } else {
            printf("%s gave %d\n", name, ((int (*)(void))dlsym(plugins[how[0] - '0'], name))());
        }
    }
    return 0;
}
