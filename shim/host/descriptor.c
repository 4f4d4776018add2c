#include "shim/host/descriptor.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* Below 64, for a threaded process that outgrows its first table waits some milliseconds. */
    OUT_OF_THE_WAY = 56
};

void tw_descriptor_adopt(struct tw_descriptor *descriptor, int fd)
{
    struct stat status;
    *descriptor = (struct tw_descriptor){0};
    if (fd < 0)
        return;
    int moved = fd < OUT_OF_THE_WAY ? fcntl(fd, F_DUPFD_CLOEXEC, OUT_OF_THE_WAY) : -1;
    if (moved >= 0) {
        close(fd);
        fd = moved;
    }
    if (fd > STDERR_FILENO && fstat(fd, &status) == 0)
        *descriptor = (struct tw_descriptor){true, fd, status.st_dev, status.st_ino};
    else
        close(fd);
}

int tw_descriptor_get(const struct tw_descriptor *descriptor)
{
    struct stat status;
    bool ours = descriptor->open && fstat(descriptor->fd, &status) == 0 &&
                status.st_dev == descriptor->device && status.st_ino == descriptor->inode;
    return ours ? descriptor->fd : -1;
}

void tw_descriptor_close(struct tw_descriptor *descriptor)
{
    int fd = tw_descriptor_get(descriptor);
    descriptor->open = false;
    if (fd >= 0)
        close(fd);
}
