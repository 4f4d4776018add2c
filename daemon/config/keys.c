#include "config/keys.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/quantity.h"
#include "base/words.h"
#include "config/ini_file.h"
#include "config/values.h"
#include "rules/ignores.h"
#include "rules/rule.h"

enum kind {
    PATH,
    LISTEN,
    WEBHOOK,
    COMMAND,
    SWITCH,
    LEAK_SWITCH,
    COUNT,
    DAYS,
    SECONDS,
    FORMAT,
    /* The rest may be repeated. */
    RULES,
    INSTANT_RULES,
    GLOBS,
    HOSTS,
};

struct key {
    const char *name;
    enum kind kind;
    size_t field;
    const char *example; /* NULL where the cause has its own */
};

#define FIELD(name) offsetof(struct tw_settings, name)
static const struct key keys[] = {
    {"socket", PATH, FIELD(socket), "/run/typewatch/socket"},
    {"state_dir", PATH, FIELD(state_dir), "~/typewatch"},
    {"listen", LISTEN, FIELD(listen), "127.0.0.1:24897"},
    {"alert", RULES, FIELD(rules), NULL},
    {"leak", LEAK_SWITCH, FIELD(rules), "off"},
    {"fail_if", INSTANT_RULES, FIELD(fail_if), NULL},
    {"baseline", PATH, FIELD(baseline), "leaks.baseline"},
    {"ignore", GLOBS, FIELD(ignores), "libhdf5*"},
    {"webhook", WEBHOOK, FIELD(webhook), "https://chat.example.org/hooks/abc"},
    {"exec", COMMAND, FIELD(exec), NULL},
    {"token_file", PATH, FIELD(token_file), "/etc/typewatch/token"},
    {"tls_cert", PATH, FIELD(tls_cert), "/etc/typewatch/cert.pem"},
    {"tls_key", PATH, FIELD(tls_key), "/etc/typewatch/key.pem"},
    {"allow_host", HOSTS, FIELD(allow_hosts), "portal.example.org"},
    {"announce", PATH, FIELD(announce), "/shared/targets"},
    {"shared", SWITCH, FIELD(shared), "on"},
    {"keep_jobs", COUNT, FIELD(keep_jobs), "1000"},
    {"keep_days", DAYS, FIELD(keep_days), "90"},
    {"idle_seconds", SECONDS, FIELD(idle_seconds), "300"},
    {"checkpoint_seconds", SECONDS, FIELD(checkpoint_seconds), "30"},
    {"format", FORMAT, FIELD(format), NULL},
};
enum {
    KEY_COUNT = sizeof keys / sizeof *keys,
    MAX_HOSTS = 64,
};

static const struct key *find_key(const char *name)
{
    static const char *const aliases[][2] = {{"rule", "alert"}, {"allow_hosts", "allow_host"}};
    for (size_t i = 0; i < sizeof aliases / sizeof *aliases; i++)
        name = strcmp(name, aliases[i][0]) == 0 ? aliases[i][1] : name;
    for (size_t i = 0; i < KEY_COUNT; i++)
        if (strcmp(keys[i].name, name) == 0)
            return &keys[i];
    return NULL;
}

static int set_text(char **field, enum kind kind, const char *value, const char *directory,
                    struct tw_error *error)
{
    char *text = NULL;
    if (value[0]) {
        if ((kind == LISTEN && tw_value_check_listen(value, error) != 0) ||
            (kind == WEBHOOK && tw_value_check_webhook(value, error) != 0))
            return -1;
        text = kind == PATH ? tw_value_path(value, directory, error) : strdup(value);
        if (!text)
            return kind == PATH ? -1 : tw_fail(error, "out of memory");
    }
    free(*field);
    *field = text;
    return 0;
}

static int add_item(struct tw_list *list, enum kind kind, const char *value, struct tw_error *error)
{
    struct tw_rule rule;
    int checked = kind == RULES           ? tw_rule_parse(value, &rule, error)
                  : kind == INSTANT_RULES ? tw_rule_parse_instant(value, &rule, error)
                  : kind == GLOBS         ? tw_ignore_check(value, error)
                                          : tw_value_check_host(value, error);
    size_t limit = kind == GLOBS ? TW_IGNORES_MAX : kind == HOSTS ? MAX_HOSTS : TW_RULES_MAX;
    if (checked != 0)
        return -1;
    if (list->count == limit)
        return tw_fail(error, "there are more than the limit of %zu; remove some", limit);
    return tw_list_add_text(list, value) ? 0 : tw_fail(error, "out of memory");
}

/* The key's name gives the unit, which the value may also spell out. */
static int parse_amount(enum kind kind, const char *value, double *amount, struct tw_error *error)
{
    const char *letter = strpbrk(value, "smhdwSMHDW");
    if (kind != COUNT && letter) {
        if (tw_duration_parse(value, amount, error) != 0)
            return -1;
        *amount /= kind == DAYS ? 86400 : 1;
    } else if (tw_number_parse(value, amount, error) != 0) {
        return -1;
    }
    if (kind == SECONDS)
        return *amount >= 0.1 && *amount <= 1e9 ? 0 : tw_fail(error, "it must be 0.1 s or more");
    if (*amount >= 0 && *amount <= 1e9 && *amount == floor(*amount))
        return 0;
    return tw_fail(error, "it must be a whole number up to 1e9, or 0 for no limit");
}

int tw_keys_parse_seconds(const char *value, double *seconds, struct tw_error *error)
{
    return parse_amount(SECONDS, value, seconds, error);
}

static int set_value(void *field, enum kind kind, const char *value, const char *directory,
                     struct tw_error *error)
{
    bool on;
    double amount;
    switch (kind) {
    case PATH:
    case LISTEN:
    case WEBHOOK:
    case COMMAND:
        return set_text(field, kind, value, directory, error);
    case SWITCH:
        return tw_value_switch(value, field, error);
    case LEAK_SWITCH:
        if (tw_value_switch(value, &on, error) != 0)
            return -1;
        return add_item(field, RULES, on ? "any leak" : "leak off", error);
    case FORMAT:
        if (tw_number_parse(value, field, error) == 0 && *(double *)field == TW_INI_FORMAT)
            return 0;
        return tw_fail(error, "this typewatch reads format %d; for another, install a newer one",
                       TW_INI_FORMAT);
    case SECONDS:
        return parse_amount(kind, value, field, error);
    case COUNT:
    case DAYS:
        if (parse_amount(kind, value, &amount, error) != 0)
            return -1;
        *(long *)field = (long)amount;
        return 0;
    default:
        return add_item(field, kind, value, error);
    }
}

int tw_keys_set(struct tw_settings *settings, const char *name, const char *origin,
                const char *value, const char *directory, struct tw_error *error)
{
    const struct key *key = find_key(name);
    struct tw_error cause;
    if (set_value((char *)settings + key->field, key->kind, value, directory, &cause) == 0)
        return 0;
    return tw_fail(error, "%s: %s%s%s", origin, cause.text, key->example ? "; for example " : "",
                   key->example ? key->example : "");
}

enum section {
    FOR_ALL,
    FOR_RUN,
    FOR_SERVE,
    SECTION_COUNT
};

struct ini_reading {
    struct tw_settings *settings, unused;
    enum tw_settings_reader reader;
    char *directory;
    int line_of[SECTION_COUNT][KEY_COUNT];
};

static int find_section(const char *name)
{
    if (strcmp(name, "run") == 0)
        return FOR_RUN;
    if (strcmp(name, "serve") == 0)
        return FOR_SERVE;
    tw_take_word(&name, "typewatch|daemon|alerts|http|storage");
    return *name ? -1 : FOR_ALL;
}

static int refuse_unknown_key(const char *name, struct tw_error *error)
{
    char known[400];
    size_t length = 0;
    for (size_t i = 0; i < KEY_COUNT; i++)
        length += snprintf(known + length, sizeof known - length, i ? ", %s" : "%s", keys[i].name);
    /* A URL alone on a line gets here as the key "https", so no secret is quoted. */
    return tw_fail(error,
                   "unknown setting '%s'; write for example 'alert = live > 10k', with one "
                   "of %s",
                   name, known);
}

static bool applies(const struct ini_reading *reading, enum section section, const struct key *key)
{
    bool is_receiver = key->kind == WEBHOOK || key->kind == COMMAND;
    enum section own = reading->reader == TW_READER_CLIENT ? FOR_ALL
                       : reading->reader == TW_READER_RUN  ? FOR_RUN
                                                           : FOR_SERVE;
    if (section == own || key->field == FIELD(socket) || key->field == FIELD(state_dir))
        return true; /* every command must mean the same daemon */
    if (section != FOR_ALL || (is_receiver && reading->reader == TW_READER_DETACHED))
        return false;
    return key->kind >= RULES || reading->line_of[own][key - keys] == 0;
}

static int take_entry(const struct tw_ini_entry *entry, void *context, struct tw_error *error)
{
    struct ini_reading *reading = context;
    int section = find_section(entry->section);
    const struct key *key = find_key(entry->key);
    if (section < 0)
        return tw_fail(error,
                       "this is in the unknown section [%s]; use none, or [typewatch], "
                       "[daemon], [alerts], [http], [storage], [run] or [serve]",
                       entry->section);
    if (!key)
        return refuse_unknown_key(entry->key, error);
    int *earlier = &reading->line_of[section][key - keys];
    if (*earlier && key->kind < RULES)
        return tw_fail(error, "%s is also set on line %d; keep one", key->name, *earlier);
    *earlier = entry->line;
    if (key->kind == COMMAND && entry->cut && entry->value[0])
        return tw_fail(error, "exec: the ; or # is ambiguous, as it may start a comment or belong "
                              "to the command; put the command in quotes, as in exec = \"a ; b\"");
    struct tw_settings *to = applies(reading, section, key) ? reading->settings : &reading->unused;
    return tw_keys_set(to, key->name, key->name, entry->value, reading->directory, error);
}

int tw_keys_read_ini(struct tw_settings *settings, enum tw_settings_reader reader, const char *path,
                     const char *text, size_t size, struct tw_error *error)
{
    size_t length = strrchr(path, '/') - path;
    struct ini_reading reading = {
        .settings = settings, .reader = reader, .directory = strndup(path, length ? length : 1)};
    int result = tw_ini_read(path, text, size, take_entry, &reading, error);
    tw_settings_clear(&reading.unused);
    free(reading.directory);
    return result;
}
