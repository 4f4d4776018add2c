#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/routes.h"
#include "cli/command.h"
#include "node/announce.h"
#include "node/detach.h"
#include "node/node.h"

static struct tw_settings_flags flags;
static bool detach, is_detached;
static const struct tw_option options[] = {
    {"socket", "PATH", "where ranks and commands reach it", .value = &flags.socket},
    {"listen", "HOST:PORT", "HTTP address (127.0.0.1:24897); port 0 picks a free one",
     .value = &flags.listen},
    {"state-dir", "DIR", "where job reports are stored", .value = &flags.state_dir},
    {"config", "FILE", "INI file, read again on SIGHUP", .value = &flags.config},
    {"alert", "RULE", "alert on every job, as in 'rank any live > 10k'", .values = &flags.rules},
    {"webhook", "URL", "POST each alert there as JSON", .value = &flags.webhook},
    {"exec", "COMMAND", "run it for each alert, with JSON on stdin", .value = &flags.exec},
    {"token-file", "FILE", "let in whoever sends this token", .value = &flags.token_file},
    {"tls-cert", "FILE", "serve HTTPS with this PEM certificate", .value = &flags.tls_cert},
    {"tls-key", "FILE", "and this PEM key", .value = &flags.tls_key},
    {"allow-host", "NAME", "accept this Host, as from a proxy", .values = &flags.allow_hosts},
    {"announce", "DIR", "write a Prometheus file_sd target there", .value = &flags.announce},
    {"shared", NULL, "take the jobs of all of the node's users", .given = &flags.shared},
    {"detach", NULL, "run in the background until idle, unless one does", .given = &detach},
    {TW_DETACHED_FLAG, NULL, NULL, .given = &is_detached},
    {0},
};

static int fail(const struct tw_error *error, int status)
{
    tw_log("%s", error->text);
    if (is_detached)
        dprintf(TW_DETACHED_READY_FD, "%s", error->text);
    return status;
}

static int serve(struct tw_settings *settings)
{
    struct tw_error error;
    int lock_fd = is_detached ? TW_DETACHED_LOCK_FD : tw_rank_socket_lock(settings->socket, &error);
    struct tw_node *node =
        lock_fd < 0 ? NULL : tw_node_create(settings, &flags, lock_fd, tw_api_handle, &error);
    if (!node)
        return fail(&error, TW_EXIT_FAILURE);
    char *announcement = NULL;
    if (node->settings.announce &&
        !(announcement = tw_announce_to_prometheus(node->settings.announce, node->host,
                                                   tw_http_server_address(node->http), &error))) {
        tw_node_destroy(node);
        return fail(&error, TW_EXIT_FAILURE);
    }
    tw_log("serving on %s at %s", node->host, tw_http_server_url(node->http));
    if (is_detached)
        close(TW_DETACHED_READY_FD);
    tw_announce_to_systemd("READY=1");
    tw_log_defer();
    tw_node_run(node);
    if (announcement)
        unlink(announcement);
    free(announcement);
    tw_node_destroy(node);
    tw_log_finish();
    return 0;
}

static int run(struct tw_arguments arguments)
{
    struct tw_settings settings;
    struct tw_error error;
    flags.reader = detach ? TW_READER_DETACHED : TW_READER_SERVE;
    if (is_detached) {
        fcntl(TW_DETACHED_LOCK_FD, F_SETFD, FD_CLOEXEC);
        fcntl(TW_DETACHED_READY_FD, F_SETFD, FD_CLOEXEC);
    } else if (detach) {
        tw_detach_shed_job();
    }
    if (tw_settings_load(&settings, &flags, &error) != 0)
        return fail(&error, TW_EXIT_USAGE);
    /* The job's directory must stay free to be removed or unmounted. */
    if (is_detached && chdir("/") != 0)
        tw_log("cannot leave the working directory");
    int status = 0;
    if (is_detached || !detach)
        status = serve(&settings);
    else if (tw_detach_start(settings.socket, arguments.all, &error) != 0)
        status = fail(&error, TW_EXIT_FAILURE);
    tw_settings_clear(&settings);
    return status;
}

const struct tw_command tw_serve_command = {
    .name = "serve",
    .summary = "Run this node's daemon in the foreground",
    .details =
        "'typewatch run' starts a daemon by itself; use this to choose its settings, or for\n"
        "jobs started with LD_PRELOAD=libtypewatch.so.\n\n"
        "Examples:\n"
        "  typewatch serve --alert 'any live > 100k' --webhook https://chat.example/hook\n"
        "  typewatch serve --listen 0.0.0.0:24897 --token-file ~/token\n",
    .options = options,
    .run = run,
};
