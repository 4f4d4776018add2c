/* Preloaded, makes a process believe that it is on the node that $NODE_NAME names. */
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int gethostname(char *name, size_t len)
{
    snprintf(name, len, "%s", getenv("NODE_NAME"));
    return 0;
}
