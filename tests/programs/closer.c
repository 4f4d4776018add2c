/* Makes a type by each of 4,096 call paths, and closes every descriptor halfway. After a line on
 * stdin it does so again, and is killed. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "paths.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (unsigned made = 0; made < 2 * 4096; made++) {
        for (int fd = 3; made == 2048 && fd < 1024; fd++)
            close(fd);
        if (made == 4096)
            getchar();
        make_by_path(12, made);
    }
    return raise(SIGKILL);
}
