#include "http/bind.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "http/peer.h"
#include "shim/common/environment.h"

enum {
    UNIX_BACKLOG = 4096 /* all of a node's ranks come at once */
};

/* Returns the port's digits inside `address`, or NULL. An empty host means every address. */
static const char *split(const char *address, char host[TW_HOST_SIZE - 2])
{
    const char *colon = strrchr(address, ':');
    if (!colon)
        return NULL;
    const char *port = colon + 1;
    size_t digits = strspn(port, "0123456789"), length = colon - address;
    if (digits == 0 || digits > 5 || port[digits] || strtol(port, NULL, 10) > 65535)
        return NULL;
    bool bracketed = length > 2 && address[0] == '[' && colon[-1] == ']';
    if (length >= TW_HOST_SIZE - 2 || (!bracketed && memchr(address, ':', length)))
        return NULL;
    if (length == 0)
        snprintf(host, TW_HOST_SIZE - 2, "0.0.0.0");
    else
        snprintf(host, TW_HOST_SIZE - 2, "%.*s", (int)length - 2 * bracketed, address + bracketed);
    return port;
}

static in_port_t *port_of(struct sockaddr *address)
{
    return address->sa_family == AF_INET ? &((struct sockaddr_in *)address)->sin_port
                                         : &((struct sockaddr_in6 *)address)->sin6_port;
}

static bool is_wildcard(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ((const struct sockaddr_in *)address)->sin_addr.s_addr == htonl(INADDR_ANY);
    return IN6_IS_ADDR_UNSPECIFIED(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

/* Leaves in `choice` the port that it got. */
static int open_tcp(struct addrinfo *choice, unsigned port)
{
    *port_of(choice->ai_addr) = htons(port);
    int fd = socket(choice->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0), yes = 1;
    /* Without SO_REUSEADDR a restarted daemon would wait a minute for its own old connections. */
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
        bind(fd, choice->ai_addr, choice->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0 ||
        getsockname(fd, choice->ai_addr, &choice->ai_addrlen) != 0) {
        tw_file_close(fd);
        return -1;
    }
    return fd;
}

/* "localhost" means 127.0.0.1 to every client, and ::1 only to some. */
static struct addrinfo *prefer_ipv4(struct addrinfo *choices)
{
    for (struct addrinfo *choice = choices; choice; choice = choice->ai_next)
        if (choice->ai_family == AF_INET)
            return choice;
    return choices;
}

static const char *remedy(int failure)
{
    switch (failure) {
    case EADDRINUSE:
        return "; choose another port with --listen or TYPEWATCH_LISTEN (port 0 picks a free one)";
    case EACCES:
        return "; only root may take a port below 1024";
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
        return "; name an address of this node, such as 127.0.0.1";
    default:
        return "";
    }
}

static int listen_on(struct addrinfo *choice, const struct tw_bind_options *options,
                     struct tw_error *error)
{
    if (!options->beyond_loopback && !tw_address_is_loopback(choice->ai_addr))
        return tw_fail(error,
                       "%s is not a loopback address, so it needs a token: add --token-file FILE, "
                       "or listen on 127.0.0.1 and use `ssh -L`",
                       options->address);
    unsigned named_port = ntohs(*port_of(choice->ai_addr));
    int fd = options->last_port ? open_tcp(choice, options->last_port) : -1;
    if (fd < 0)
        fd = open_tcp(choice, named_port);
    if (fd < 0 && errno == EADDRINUSE && options->fall_back)
        fd = open_tcp(choice, 0);
    if (fd < 0)
        tw_fail(error, "cannot listen on %s: %s%s", options->address, strerror(errno),
                remedy(errno));
    return fd;
}

int tw_listen_tcp(const struct tw_bind_options *options, struct tw_bound_name *name,
                  struct tw_error *error)
{
    char host[TW_HOST_SIZE - 2];
    const char *port = split(options->address, host);
    if (!port)
        return tw_fail(error, "cannot listen on '%s': write HOST:PORT, such as 127.0.0.1:24897",
                       options->address);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *choices;
    int failure = getaddrinfo(host, port, &hints, &choices);
    if (failure)
        return tw_fail(error, "cannot listen on %s: %s%s", options->address, gai_strerror(failure),
                       remedy(EADDRNOTAVAIL));
    struct addrinfo *choice = prefer_ipv4(choices);
    int fd = listen_on(choice, options, error);
    *name = (struct tw_bound_name){.port = ntohs(*port_of(choice->ai_addr))};
    if (is_wildcard(choice->ai_addr))
        gethostname(name->host, sizeof name->host - 1);
    else
        snprintf(name->host, sizeof name->host, strchr(host, ':') ? "[%s]" : "%s", host);
    freeaddrinfo(choices);
    return fd;
}

int tw_listen_unix(const char *path, int type, bool for_everyone, struct tw_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct stat status;
    if (strlen(path) >= sizeof address.sun_path)
        return tw_fail(error, "%s is too long for a socket; choose a shorter path", path);
    memcpy(address.sun_path, path, strlen(path));
    if (lstat(path, &status) == 0 && !S_ISSOCK(status.st_mode))
        return tw_fail(error, "%s exists and is not a socket; remove it, or choose another socket",
                       path);
    unlink(path);
    int fd = socket(AF_UNIX, type | SOCK_CLOEXEC, 0);
    /* Nobody can connect before listen(), so the mode is right from the first caller on. */
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        chmod(path, for_everyone ? 0666 : 0600) != 0 || listen(fd, UNIX_BACKLOG) != 0) {
        tw_file_close(fd);
        return tw_fail(error, "cannot listen on %s: %s; choose another socket with " TW_ENV_SOCKET,
                       path, strerror(errno));
    }
    return fd;
}
