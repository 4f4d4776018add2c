#include "shim/common/start_ticket.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "shim/common/hash.h"

/* An abstract address is no file, and is free again however its holder ends. */
int tw_start_ticket_take(const char *socket_path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    char id[TW_ID_SIZE];
    tw_hash_to_id(tw_hash_number(tw_hash_string(TW_HASH_START, socket_path), geteuid()), id);
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "typewatch-start-%s", id);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}
