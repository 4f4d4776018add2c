#include "http/server.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "http/acceptor.h"
#include "http/bind.h"

enum {
    PEM_MAX = 1 << 20
};

struct tw_http_server {
    struct tw_service service;
    struct tw_tls tls;
    struct tw_acceptor *tcp, *local;
    char *socket_path;
    struct stat socket_file; /* all zeros until it is ours */
    char address[TW_HOST_SIZE + 8], url[TW_URL_SIZE];
    unsigned port;
};

static int load_tls(struct tw_tls *tls, const struct tw_http_options *options,
                    struct tw_error *error)
{
    size_t size;
    if (!options->tls_cert || !options->tls_key) /* the settings refuse one without the other */
        return 0;
    if (MHD_is_feature_supported(MHD_FEATURE_TLS) != MHD_YES)
        return tw_fail(error,
                       "this system's libmicrohttpd has no TLS; put a proxy in front instead");
    tls->certificate = tw_file_read(options->tls_cert, PEM_MAX, &size, error);
    tls->key = tls->certificate ? tw_file_read(options->tls_key, PEM_MAX, &size, error) : NULL;
    return tls->key ? 0 : -1;
}

static int set_up_access(struct tw_http_server *server, const struct tw_http_options *options,
                         const struct tw_bound_name *name, struct tw_error *error)
{
    struct tw_access *access = &server->service.access;
    access->owner = geteuid();
    access->shared = options->shared;
    access->tls = server->tls.key != NULL;
    int result = tw_access_allow_host(access, name->host);
    for (size_t i = 0; result == 0 && options->allow_hosts && i < options->allow_hosts->count; i++)
        result = tw_access_allow_host(access, options->allow_hosts->items[i]);
    if (result != 0)
        return tw_fail(error, "out of memory");
    tw_token_name_cookie(&access->token, options->socket_path);
    return options->token_file ? tw_token_load(&access->token, options->token_file, error) : 0;
}

static int open_tcp(struct tw_http_server *server, const struct tw_http_options *options,
                    struct tw_error *error)
{
    struct tw_bind_options wishes = {options->listen, options->last_port, options->fall_back,
                                     options->token_file != NULL};
    struct tw_bound_name name;
    const struct tw_tls *tls = server->tls.key ? &server->tls : NULL;
    int fd = tw_listen_tcp(&wishes, &name, error);
    if (fd < 0)
        return -1;
    server->port = name.port;
    snprintf(server->address, sizeof server->address, "%s:%u", name.host, name.port);
    snprintf(server->url, sizeof server->url, "http%s://%s/", tls ? "s" : "", server->address);
    if (set_up_access(server, options, &name, error) != 0) {
        close(fd);
        return -1;
    }
    server->tcp = tw_acceptor_create(fd, &server->service, tls);
    if (server->tcp)
        return 0;
    if (tls)
        return tw_fail(error,
                       "cannot start TLS: %s must be a PEM certificate, and %s its PEM key, "
                       "without a passphrase",
                       options->tls_cert, options->tls_key);
    return tw_fail(error, "cannot serve %s: out of threads, descriptors or memory", server->url);
}

static int open_local(struct tw_http_server *server, struct tw_error *error)
{
    int fd = tw_listen_unix(server->socket_path, SOCK_STREAM, server->service.access.shared, error);
    if (fd < 0)
        return -1;
    struct tw_acceptor *acceptor = server->local;
    if (acceptor ? tw_acceptor_replace_socket(acceptor, fd) == 0
                 : (acceptor = tw_acceptor_create(fd, &server->service, NULL)) != NULL) {
        server->local = acceptor;
        stat(server->socket_path, &server->socket_file);
        return 0;
    }
    unlink(server->socket_path);
    return tw_fail(error, "cannot serve %s: out of threads, descriptors or memory",
                   server->socket_path);
}

struct tw_http_server *tw_http_server_create(const struct tw_http_options *options,
                                             struct tw_error *error)
{
    struct tw_http_server *server = calloc(1, sizeof *server);
    if (!server || !(server->socket_path = strdup(options->socket_path))) {
        free(server);
        tw_fail(error, "out of memory");
        return NULL;
    }
    server->service.handler = options->handler;
    server->service.context = options->context;
    if (load_tls(&server->tls, options, error) == 0 && open_tcp(server, options, error) == 0 &&
        open_local(server, error) == 0)
        return server;
    tw_http_server_destroy(server);
    return NULL;
}

void tw_http_server_destroy(struct tw_http_server *server)
{
    if (!server)
        return;
    struct stat now;
    if (stat(server->socket_path, &now) == 0 && now.st_ino == server->socket_file.st_ino &&
        now.st_dev == server->socket_file.st_dev)
        unlink(server->socket_path);
    tw_acceptor_destroy(server->tcp);
    tw_acceptor_destroy(server->local);
    tw_list_clear(&server->service.access.hosts, free);
    free(server->tls.certificate);
    free(server->tls.key);
    free(server->socket_path);
    free(server);
}

const char *tw_http_server_url(const struct tw_http_server *server)
{
    return server->url;
}

const char *tw_http_server_address(const struct tw_http_server *server)
{
    return server->address;
}

unsigned tw_http_server_port(const struct tw_http_server *server)
{
    return server->port;
}

int tw_http_server_restore_socket(struct tw_http_server *server, struct tw_error *error)
{
    struct stat now;
    if (stat(server->socket_path, &now) == 0 || errno != ENOENT)
        return 0;
    return open_local(server, error);
}

struct tw_http_counters tw_http_server_counters(struct tw_http_server *server)
{
    return (struct tw_http_counters){server->service.requests, server->service.refused};
}
