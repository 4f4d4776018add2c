#include "cli/run/welcome.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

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

void tw_welcome(const struct tw_plan *plan, const char *url)
{
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, sizeof host - 1);
    tw_log("watching on %s at %s", host, url);
    const char *address = strstr(url, "://"), *port = strrchr(url, ':');
    if (!plan->launch.scheduler_id[0] || !address || port == address)
        return;
    address += strlen("://");
    const char *jump = submit_host(host), *user = plain_variable("USER");
    char login[LOGIN_NAME_MAX + 2] = "", via[LOGIN_NAME_MAX + HOST_NAME_MAX + 8] = "";
    if (user)
        snprintf(login, sizeof login, "%s@", user);
    if (jump)
        snprintf(via, sizeof via, "-J %s%s ", login, jump);
    tw_log("to open it on your own machine: ssh -L %.*s:%.*s -N %s%s%s",
           (int)strcspn(port + 1, "/"), port + 1, (int)strcspn(address, "/"), address, via, login,
           host);
}
