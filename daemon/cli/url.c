#include <stdio.h>

#include "base/phrase.h"
#include "cli/command.h"
#include "config/settings.h"
#include "http/client.h"

enum {
    PATIENCE_SECONDS = 5
};

static int run(struct tw_arguments arguments)
{
    (void)arguments;
    struct tw_settings settings;
    struct tw_error error;
    json_object *status = NULL;
    if (tw_settings_load(&settings, NULL, &error) == 0)
        tw_http_get(settings.socket, "/api/v1/status", PATIENCE_SECONDS, &status, &error);
    tw_settings_clear(&settings);
    if (!status)
        return TW_COMMAND_FAIL(TW_EXIT_FAILURE, "%s", error.text);
    tw_text_line(stdout, "%s", tw_json_text(status, "url"));
    json_object_put(status);
    return 0;
}

const struct tw_command tw_url_command = {
    .name = "url",
    .summary = "Print the address of this node's dashboard and API",
    .details = "It fails if no daemon answers.\n\n"
               "Example:\n"
               "  curl \"$(typewatch url)api/v1/status\"\n",
    .run = run,
};
