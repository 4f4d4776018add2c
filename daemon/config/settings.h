/* settings.h: each setting from its flag, else the environment, else the INI file, else its
 * default. Rules and ignores add up instead. Everything is checked, so a wrong setting is refused
 * early. */
#ifndef TW_CONFIG_SETTINGS_H
#define TW_CONFIG_SETTINGS_H

#include <stdbool.h>

#include "base/error.h"
#include "base/list.h"

/* The INI file's [run] and [serve] sections hold for one command only. */
enum tw_settings_reader {
    TW_READER_CLIENT,
    TW_READER_RUN,
    TW_READER_SERVE,
    /* `serve --detach`: it takes a webhook or command only from [serve], since `run` calls the
     * others, and the user would hear everything twice. */
    TW_READER_DETACHED,
};

/* NULL, false or empty for what was not given. The lists hold char *. Nothing is taken over. */
struct tw_settings_flags {
    enum tw_settings_reader reader;
    const char *config, *socket, *state_dir, *listen;
    const char *webhook, *exec, *baseline;
    const char *token_file, *tls_cert, *tls_key, *announce;
    struct tw_list rules, fail_if, ignores, allow_hosts;
    bool shared;
};

/* Owns its strings, which are NULL if unset. Paths are absolute. The lists hold char *. */
struct tw_settings {
    char *config;                      /* the file that was read */
    char *socket, *state_dir, *listen; /* never NULL */
    bool listen_given;
    struct tw_list rules;   /* tw_rule_parse takes each */
    struct tw_list fail_if; /* tw_rule_parse_instant takes each */
    struct tw_list ignores;
    char *baseline;
    char *webhook, *exec;
    char *token_file, *tls_cert, *tls_key, *announce;
    struct tw_list allow_hosts;
    bool shared;
    long keep_jobs, keep_days; /* 0 for no limit */
    double idle_seconds, checkpoint_seconds;
    double format; /* the version that the file names, or 0 */
    /* Unless its text is "", why no daemon can be had with this socket and state directory. Only
     * `run` sees it, and lets the job go unwatched; for other readers the load fails. */
    struct tw_error unusable;
};

/* `flags` may be NULL. On failure `out` is left cleared. Relative paths in flags and variables are
 * taken from the working directory at the first call, so a daemon may leave it and reload. */
int tw_settings_load(struct tw_settings *out, const struct tw_settings_flags *flags,
                     struct tw_error *error);
void tw_settings_clear(struct tw_settings *settings);

#endif
