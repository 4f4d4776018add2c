#include "node/packet.h"

#include <errno.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

#include "base/descriptor.h"

enum {
    /* All that the kernel lets through. It would close the rest on our thread, which can hang. */
    MAX_DESCRIPTORS = 253
};

static void take_descriptors(struct msghdr *message, struct tw_packet *packet, bool keeps_one)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part)) {
        if (part->cmsg_level != SOL_SOCKET || part->cmsg_type != SCM_RIGHTS)
            continue;
        for (size_t at = 0; CMSG_LEN(at + sizeof(int)) <= part->cmsg_len; at += sizeof(int)) {
            int fd;
            memcpy(&fd, CMSG_DATA(part) + at, sizeof fd);
            if (keeps_one && packet->fd < 0)
                packet->fd = fd;
            else
                tw_descriptor_discard(fd);
        }
    }
}

enum tw_receipt tw_packet_receive(int socket, struct tw_packet *packet)
{
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(MAX_DESCRIPTORS * sizeof(int))];
    struct msghdr message = {.msg_iov = &(struct iovec){packet->bytes, sizeof packet->bytes},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    packet->size = 0;
    packet->fd = -1;
    ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN || errno == EINTR ? TW_RECEIVED_NOTHING : TW_RECEIVED_END;
    enum tw_receipt receipt = size == 0                       ? TW_RECEIVED_END
                              : message.msg_flags & MSG_TRUNC ? TW_RECEIVED_TOO_MUCH
                                                              : TW_RECEIVED;
    packet->size = (size_t)size;
    take_descriptors(&message, packet, receipt == TW_RECEIVED);
    return receipt;
}
