#include "cli/task_epilog.h"

#include <stdlib.h>
#include <string.h>

#include "config/settings.h"
#include "http/client.h"
#include "shim/common/environment.h"

enum {
    PATIENCE_SECONDS = 4 /* Slurm's own is 5 */
};

static bool variable_is(const char *name, const char *value)
{
    const char *text = getenv(name);
    return text && strcmp(text, value) == 0;
}

int tw_task_epilog_request(void)
{
    const char *program = getenv(TW_ENV_SPAWN);
    return program ? setenv("SLURM_TASK_EPILOG", program, 0) : 0;
}

bool tw_task_epilog_serve(void)
{
    if (!variable_is("SLURM_SCRIPT_CONTEXT", "epilog_task"))
        return false;
    /* A node's epilogs run one after another, so only one of them may wait. */
    const char *id = getenv(TW_ENV_JOB);
    if (!id || !variable_is("SLURM_LOCALID", "0"))
        return true;
    struct tw_settings settings;
    struct tw_error error;
    if (tw_settings_load(&settings, NULL, &error) == 0) {
        json_object *body = json_object_new_object();
        tw_json_set_string(body, "id", id);
        tw_http_post(settings.socket, "/control/settle", body, PATIENCE_SECONDS, NULL, NULL);
        json_object_put(body);
    }
    tw_settings_clear(&settings);
    return true;
}
