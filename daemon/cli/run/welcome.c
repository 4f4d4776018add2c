#include "cli/run/welcome.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* No character of a job's id needs escaping in a URL. */
#define JOB_FRAGMENT "#job=%s"

/* Users paste this line into a shell, so a strange name is left out. */
static const char *plain_variable(const char *name)
{
    static const char plain[] = "._-0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
    const char *value = getenv(name);
    return value && value[0] && value[0] != '-' && !value[strspn(value, plain)] ? value : NULL;
}

static const char *submit_host(const char *host)
{
    static const char *const names[] = {"SLURM_SUBMIT_HOST", "PBS_O_HOST", "LSB_SUB_HOST"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        const char *value = plain_variable(names[i]);
        if (value)
            return strcmp(value, host) == 0 ? NULL : value;
    }
    return NULL;
}

static void advise_tunnel(const struct tw_plan *plan, const char *host, const char *url)
{
    const char *scheme_end = strstr(url, "://"), *colon = strrchr(url, ':');
    if (!scheme_end || colon == scheme_end)
        return;
    const char *address = scheme_end + strlen("://"), *port = colon + 1;
    const char *jump = submit_host(host), *user = plain_variable("USER");
    char login[LOGIN_NAME_MAX + 2] = "", via[LOGIN_NAME_MAX + HOST_NAME_MAX + 8] = "";
    if (user)
        snprintf(login, sizeof login, "%s@", user);
    if (jump)
        snprintf(via, sizeof via, "-J %s%s ", login, jump);
    tw_log("to open it on your own machine: ssh -L %.*s:%.*s -N %s%s%s", (int)strcspn(port, "/"),
           port, (int)strcspn(address, "/"), address, via, login, host);
    tw_log("and then go to %.*slocalhost:%s" JOB_FRAGMENT, (int)(address - url), url, port,
           plan->id);
}

void tw_welcome(struct tw_welcome *welcome, const struct tw_plan *plan, const char *url)
{
    if (!welcome->is_wanted || !url[0] || strcmp(url, welcome->url) == 0)
        return;
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    tw_log("%swatching on %s at %s" JOB_FRAGMENT,
           welcome->url[0] ? "the daemon was restarted at a new address; now " : "", host, url,
           plan->id);
    if (plan->launch.scheduler_id[0])
        advise_tunnel(plan, host, url);
    snprintf(welcome->url, sizeof welcome->url, "%s", url);
}
