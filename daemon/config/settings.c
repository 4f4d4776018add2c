#include "config/settings.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "config/ini_file.h"
#include "config/keys.h"
#include "config/values.h"
#include "shim/common/environment.h"
#include "shim/common/paths.h"

#define DEFAULT_LISTEN "127.0.0.1:24897"

static char first_directory[PATH_MAX];

static void note_first_directory(void)
{
    if (!getcwd(first_directory, sizeof first_directory))
        first_directory[0] = '\0';
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] ? value : NULL;
}

static char *default_config(void)
{
    const char *xdg = variable("XDG_CONFIG_HOME");
    if (xdg && xdg[0] == '/')
        return tw_value_path("typewatch/typewatch.ini", xdg, NULL);
    return tw_value_path("~/.config/typewatch/typewatch.ini", NULL, NULL);
}

static int read_config(struct tw_settings *out, const struct tw_settings_flags *flags,
                       struct tw_error *error)
{
    const char *named = flags->config ? flags->config : variable(TW_ENV_CONFIG);
    char *path = named ? tw_value_path(named, first_directory, error) : default_config();
    if (!named && (!path || access(path, F_OK) != 0)) {
        free(path);
        return 0;
    }
    out->config = path;
    size_t size;
    char *text = path ? tw_file_read(path, TW_INI_MAX_BYTES, &size, error) : NULL;
    if (!text)
        return tw_fail(error, "%s; name an INI file with --config or " TW_ENV_CONFIG,
                       error ? error->text : "");
    int result = tw_keys_read_ini(out, flags->reader, path, text, size, error);
    free(text);
    return result;
}

static int read_flags_and_variables(struct tw_settings *out, const struct tw_settings_flags *flags,
                                    struct tw_error *error)
{
    const struct {
        const char *key, *flag, *value, *variable;
    } texts[] = {
        {"socket", "--socket", flags->socket, TW_ENV_SOCKET},
        {"state_dir", "--state-dir", flags->state_dir, TW_ENV_STATE_DIR},
        {"listen", "--listen", flags->listen, TW_ENV_LISTEN},
        {"webhook", "--webhook", flags->webhook, NULL},
        {"exec", "--exec", flags->exec, NULL},
        {"baseline", "--baseline", flags->baseline, NULL},
        {"token_file", "--token-file", flags->token_file, NULL},
        {"tls_cert", "--tls-cert", flags->tls_cert, NULL},
        {"tls_key", "--tls-key", flags->tls_key, NULL},
        {"announce", "--announce", flags->announce, NULL},
    };
    const struct {
        const char *key, *flag;
        const struct tw_list *values;
    } lists[] = {
        {"alert", "--alert", &flags->rules},
        {"fail_if", "--fail-if", &flags->fail_if},
        {"ignore", "--ignore", &flags->ignores},
        {"allow_host", "--allow-host", &flags->allow_hosts},
    };
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        bool by_variable = !texts[i].value && texts[i].variable;
        const char *origin = by_variable ? texts[i].variable : texts[i].flag;
        const char *value = by_variable ? variable(texts[i].variable) : texts[i].value;
        if (value && tw_keys_set(out, texts[i].key, origin, value, first_directory, error) != 0)
            return -1;
    }
    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        for (size_t j = 0; j < lists[i].values->count; j++)
            if (tw_keys_set(out, lists[i].key, lists[i].flag, lists[i].values->items[j],
                            first_directory, error) != 0)
                return -1;
    out->shared |= flags->shared;
    return 0;
}

static bool keep_or_copy(char **field, const char *text)
{
    return *field || (*field = strdup(text));
}

static int fill_in_defaults(struct tw_settings *out, struct tw_error *error)
{
    char state_dir[PATH_MAX] = "", socket[TW_SOCKET_PATH_MAX + 1] = "";
    if (!out->state_dir && tw_default_state_dir(state_dir, sizeof state_dir) != 0)
        tw_fail(&out->unusable, "there is no home for the state directory; set " TW_ENV_STATE_DIR);
    else if (!out->socket &&
             tw_default_socket(out->state_dir ? out->state_dir : state_dir, socket) != 0)
        tw_fail(&out->unusable,
                "cannot make a private directory for the socket under /tmp: %s; set " TW_ENV_SOCKET,
                strerror(errno));
    else if (out->socket && strlen(out->socket) > TW_SOCKET_PATH_MAX)
        tw_fail(&out->unusable,
                "the socket path %.200s is too long: %zu bytes, where the limit is %d; "
                "choose a shorter one, as under /tmp",
                out->socket, strlen(out->socket), TW_SOCKET_PATH_MAX);
    out->listen_given = out->listen != NULL;
    bool filled = keep_or_copy(&out->state_dir, state_dir) && keep_or_copy(&out->socket, socket) &&
                  keep_or_copy(&out->listen, DEFAULT_LISTEN);
    return filled ? 0 : tw_fail(error, "out of memory");
}

static int check_together(const struct tw_settings *settings, enum tw_settings_reader reader,
                          struct tw_error *error)
{
    if (settings->unusable.text[0] && reader != TW_READER_RUN)
        return tw_fail(error, "%s", settings->unusable.text);
    if (!settings->tls_cert != !settings->tls_key)
        return tw_fail(error, "TLS needs both a certificate and a key; set tls_cert and tls_key");
    return 0;
}

int tw_settings_load(struct tw_settings *out, const struct tw_settings_flags *flags,
                     struct tw_error *error)
{
    static const struct tw_settings_flags no_flags;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, note_first_directory);
    flags = flags ? flags : &no_flags;
    *out = (struct tw_settings){
        .keep_jobs = 1000, .keep_days = 90, .idle_seconds = 300, .checkpoint_seconds = 30};
    if (read_config(out, flags, error) == 0 && read_flags_and_variables(out, flags, error) == 0 &&
        fill_in_defaults(out, error) == 0 && check_together(out, flags->reader, error) == 0)
        return 0;
    tw_settings_clear(out);
    return -1;
}

void tw_settings_clear(struct tw_settings *settings)
{
    char *texts[] = {settings->config,     settings->socket,   settings->state_dir,
                     settings->listen,     settings->webhook,  settings->exec,
                     settings->token_file, settings->tls_cert, settings->tls_key,
                     settings->announce,   settings->baseline};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        free(texts[i]);
    tw_list_clear(&settings->rules, free);
    tw_list_clear(&settings->fail_if, free);
    tw_list_clear(&settings->ignores, free);
    tw_list_clear(&settings->allow_hosts, free);
    *settings = (struct tw_settings){0};
}
