#include "cli/doctor/diagnosis.h"

#include <dlfcn.h>
#include <errno.h>
#include <libgen.h>
#include <microhttpd.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "client/locate.h"
#include "config/settings.h"
#include "http/client.h"
#include "shim/common/environment.h"
#include "shim/common/kinds.h"

enum {
    PATIENCE_SECONDS = 5
};

static void check_requests(struct tw_diagnosis *diagnosis, const char *shim)
{
    char path[PATH_MAX];
    diagnosis->topic = "requests";
    if (!tw_locate_preloaded(TW_REQUESTS_NAME, path))
        snprintf(path, sizeof path, "%s", tw_locate_requests(shim).text);
    if (!(tw_kinds_asked_for(getenv(TW_ENV_WATCH), NULL) & TW_KIND_BIT(TW_KIND_REQUEST)))
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "not watched; --watch all would preload %s%s",
                    path, strchr(path, '/') && access(path, R_OK) != 0 ? ", which is missing" : "");
    else if (!dlopen(path, RTLD_NOW | RTLD_LOCAL))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM,
                    "install " TW_REQUESTS_NAME " beside the " TW_SHIM_NAME " that it came with",
                    TW_ENV_WATCH " asks for them, but their library cannot be loaded: %s",
                    dlerror());
    else
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s", path);
}

static void check_shim(struct tw_diagnosis *diagnosis)
{
    char path[PATH_MAX];
    struct tw_error error;
    diagnosis->topic = "shim";
    /* `run` leaves a shim that is already in LD_PRELOAD in place of its own. */
    bool preloaded = tw_locate_preloaded(TW_SHIM_NAME, path);
    unsigned before = diagnosis->problems;
    if (!preloaded && tw_locate_shim(path, &error) != 0)
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, NULL, "%s", error.text);
    else if (!dlopen(path, RTLD_NOW | RTLD_LOCAL))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM,
                    preloaded ? "take it out of LD_PRELOAD; 'typewatch run' adds the right one"
                              : "build typewatch on this system, and install it again",
                    "cannot be loaded: %s", dlerror());
    else
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s%s", path,
                    preloaded ? ", from LD_PRELOAD" : "");
    bool is_loaded = diagnosis->problems == before;

    if (tw_is_disabled())
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "unset " TW_ENV_DISABLE,
                    TW_ENV_DISABLE " is set, so the shim only forwards");
    if (is_loaded)
        check_requests(diagnosis, path);
}

/* Whether `directory` can be written in, or made. Sets errno if not. */
static bool can_make(const char *directory)
{
    char copy[PATH_MAX], *path = copy;
    struct stat status;
    snprintf(copy, sizeof copy, "%s", directory);
    while (stat(path, &status) != 0) {
        if (errno != ENOENT || !strchr(path, '/'))
            return false;
        path = dirname(path);
    }
    errno = ENOTDIR;
    return S_ISDIR(status.st_mode) && access(path, W_OK | X_OK) == 0;
}

static void check_state(struct tw_diagnosis *diagnosis, const char *directory)
{
    diagnosis->topic = "state";
    if (can_make(directory))
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s", directory);
    else
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM,
                    "set " TW_ENV_STATE_DIR " to a directory of your own",
                    "reports cannot be stored in %s: %s", directory, strerror(errno));
}

/* Returns whether a daemon is, or can be, behind it. */
static bool check_socket(struct tw_diagnosis *diagnosis, const char *socket, bool is_served)
{
    static const char remedy[] = "unset " TW_ENV_SOCKET ", or name a path in a directory of yours";
    struct stat status;
    unsigned before = diagnosis->problems;
    diagnosis->topic = "socket";
    struct tw_path copy = tw_path("%s", socket);
    bool exists = stat(socket, &status) == 0;
    if (exists && !S_ISSOCK(status.st_mode))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, remedy, "%s is not a socket", socket);
    else if (is_served && !exists)
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "'typewatch stop', then start the daemon again",
                    "%s was removed under its daemon", socket);
    else if (is_served ? access(socket, W_OK) != 0 : !can_make(dirname(copy.text)))
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, remedy, "%s cannot be %s: %s", socket,
                    is_served ? "used" : "made", strerror(errno));
    else
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s", socket);
    return diagnosis->problems == before;
}

static void describe_daemon(struct tw_diagnosis *diagnosis, const json_object *status)
{
    tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "pid %lld at %s; jobs running: %lld",
                (long long)tw_json_int(status, "pid"), tw_json_text(status, "url"),
                (long long)tw_json_int(status, "jobs_running"));
    if (!tw_json_is(status, "version", TW_VERSION))
        tw_diagnose(diagnosis, TW_GRADE_NOTE, "'typewatch stop' it once its jobs have ended",
                    "it is version %s, and this program is " TW_VERSION,
                    tw_json_text(status, "version"));
}

static void check_daemon(struct tw_diagnosis *diagnosis, const char *socket)
{
    struct tw_error error;
    json_object *status = NULL;
    int outcome = tw_http_get(socket, "/api/v1/status", PATIENCE_SECONDS, &status, &error);
    bool usable = check_socket(diagnosis, socket, outcome != TW_HTTP_NO_DAEMON);
    diagnosis->topic = "daemon";
    if (outcome == MHD_HTTP_OK)
        describe_daemon(diagnosis, status);
    else if (outcome == TW_HTTP_UNTRUSTED)
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "unset " TW_ENV_SOCKET " to use one of your own",
                    "%s", error.text);
    else if (outcome == TW_HTTP_FROZEN)
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, "continue it, or end it", "%s", error.text);
    else if (outcome != TW_HTTP_NO_DAEMON)
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM,
                    "end it: its pid is in the .lock file beside the socket", "%s", error.text);
    else if (usable)
        tw_diagnose(diagnosis, TW_GRADE_NOTE,
                    "'typewatch run' starts one; plain LD_PRELOAD needs 'typewatch serve' first",
                    "none runs on this node");
    json_object_put(status);
}

void tw_doctor_check_setup(struct tw_diagnosis *diagnosis)
{
    check_shim(diagnosis);
    struct tw_settings settings;
    struct tw_error error;
    diagnosis->topic = "settings";
    int loaded =
        tw_settings_load(&settings, &(struct tw_settings_flags){.reader = TW_READER_RUN}, &error);
    if (loaded != 0 || settings.unusable.text[0]) {
        tw_diagnose(diagnosis, TW_GRADE_PROBLEM, NULL, "%s",
                    loaded != 0 ? error.text : settings.unusable.text);
    } else {
        tw_diagnose(diagnosis, TW_GRADE_OK, NULL, "%s",
                    settings.config ? settings.config : "no settings file");
        check_state(diagnosis, settings.state_dir);
        check_daemon(diagnosis, settings.socket);
    }
    tw_settings_clear(&settings);
}
