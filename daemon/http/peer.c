#include "http/peer.h"

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim/common/hash.h"

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* An IPv4 address is held as IPv4, even where a dual-stack socket shows it mapped. */
struct endpoint {
    int family;
    uint32_t words[4];
    uint16_t port; /* in network order, like the words */
};

static struct endpoint endpoint_of(const struct sockaddr *any)
{
    struct endpoint end = {.family = any->sa_family};
    if (end.family == AF_INET) {
        const struct sockaddr_in *v4 = (const void *)any;
        end.words[0] = v4->sin_addr.s_addr;
        end.port = v4->sin_port;
    } else if (end.family == AF_INET6) {
        const struct sockaddr_in6 *v6 = (const void *)any;
        bool mapped = IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr);
        memcpy(end.words, v6->sin6_addr.s6_addr + (mapped ? 12 : 0), mapped ? 4 : 16);
        end.family = mapped ? AF_INET : AF_INET6;
        end.port = v6->sin6_port;
    }
    return end;
}

bool tw_address_is_loopback(const struct sockaddr *address)
{
    struct endpoint end = endpoint_of(address);
    if (end.family == AF_INET)
        return ntohl(end.words[0]) >> 24 == IN_LOOPBACKNET;
    return end.family == AF_INET6 && memcmp(end.words, &in6addr_loopback, sizeof end.words) == 0;
}

/* A socket that its process has closed is listed as root's, so it must never count. */
static uid_t owner_if_open(unsigned long state, unsigned long inode, uid_t uid)
{
    return state == TCP_ESTABLISHED && inode != 0 ? uid : TW_HTTP_NO_UID;
}

static bool ask_netlink(const struct endpoint *client, const struct endpoint *server, uid_t *uid)
{
    struct {
        struct nlmsghdr header;
        struct inet_diag_req_v2 body;
    } question = {
        {.nlmsg_len = sizeof question,
         .nlmsg_type = SOCK_DIAG_BY_FAMILY,
         .nlmsg_flags = NLM_F_REQUEST},
        {.sdiag_family = client->family,
         .sdiag_protocol = IPPROTO_TCP,
         .id = {.idiag_sport = client->port,
                .idiag_dport = server->port,
                .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}},
    };
    memcpy(question.body.id.idiag_src, client->words, sizeof client->words);
    memcpy(question.body.id.idiag_dst, server->words, sizeof server->words);
    struct {
        struct nlmsghdr header;
        struct inet_diag_msg body;
    } answer;
    int fd = socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (fd < 0)
        return false;
    /* Connected to the kernel, the socket takes messages from nobody else. */
    struct sockaddr_nl kernel = {.nl_family = AF_NETLINK};
    bool answered = connect(fd, (struct sockaddr *)&kernel, sizeof kernel) == 0 &&
                    send(fd, &question, sizeof question, 0) == sizeof question &&
                    recv(fd, &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
                    answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
    close(fd);
    if (answered)
        *uid =
            owner_if_open(answer.body.idiag_state, answer.body.idiag_inode, answer.body.idiag_uid);
    return answered;
}

static void spell_as_proc(char text[40], const struct endpoint *end, bool as_v6)
{
    uint32_t mapped[4] = {0, 0, htonl(0xffff), end->words[0]};
    const uint32_t *words = as_v6 && end->family == AF_INET ? mapped : end->words;
    for (int i = 0; i < (as_v6 ? 4 : 1); i++)
        text += sprintf(text, "%08X", words[i]);
    sprintf(text, ":%04X", ntohs(end->port));
}

/* The same table as text, for kernels without tcp_diag and sandboxes without netlink. */
static uid_t search_proc(const struct endpoint *client, const struct endpoint *server, bool as_v6)
{
    char from[40], to[40], wanted[96], line[256];
    spell_as_proc(from, client, as_v6);
    spell_as_proc(to, server, as_v6);
    int length = snprintf(wanted, sizeof wanted, ": %s %s ", from, to);
    FILE *table = fopen(as_v6 ? "/proc/net/tcp6" : "/proc/net/tcp", "re");
    uid_t uid = TW_HTTP_NO_UID;
    while (table && uid == TW_HTTP_NO_UID && fgets(line, sizeof line, table)) {
        const char *match = strstr(line, wanted);
        char state[4], owner[12], inode[24];
        if (match &&
            sscanf(match + length, "%3s %*s %*s %*s %11s %*s %23s", state, owner, inode) == 3)
            uid = owner_if_open(strtoul(state, NULL, 16), strtoul(inode, NULL, 10),
                                strtoul(owner, NULL, 10));
    }
    if (table)
        fclose(table);
    return uid;
}

static uid_t loopback_uid(const struct endpoint *client, const struct endpoint *server)
{
    uid_t uid = TW_HTTP_NO_UID;
    if (ask_netlink(client, server, &uid))
        return uid;
    if (client->family == AF_INET)
        uid = search_proc(client, server, false);
    return uid != TW_HTTP_NO_UID ? uid : search_proc(client, server, true);
}

struct tw_peer tw_peer_identify(int fd)
{
    struct tw_peer peer = {.uid = TW_HTTP_NO_UID, .client_id = TW_HTTP_NO_UID};
    union address near = {0}, far = {0};
    socklen_t near_size = sizeof near, far_size = sizeof far;
    if (getsockname(fd, &near.any, &near_size) != 0 || getpeername(fd, &far.any, &far_size) != 0)
        return peer;
    struct endpoint client = endpoint_of(&far.any), server = endpoint_of(&near.any);
    peer.by_socket = server.family == AF_UNIX;
    peer.by_loopback = tw_address_is_loopback(&far.any);

    struct ucred credentials;
    socklen_t size = sizeof credentials;
    if (peer.by_socket && getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &credentials, &size) == 0) {
        peer.uid = credentials.uid;
        peer.pid = credentials.pid;
    } else if (peer.by_loopback) {
        peer.uid = loopback_uid(&client, &server);
    }
    bool local = peer.by_socket || peer.by_loopback;
    peer.client_id =
        local ? peer.uid : tw_hash_bytes(TW_HASH_START, client.words, sizeof client.words);
    return peer;
}
