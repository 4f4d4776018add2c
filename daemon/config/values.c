#include "config/values.h"

#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:[]%"

char *tw_value_path(const char *value, const char *directory, struct tw_error *error)
{
    if (strcmp(value, "~") == 0 || strncmp(value, "~/", 2) == 0) {
        directory = getenv("HOME");
        value += 1 + (value[1] == '/');
    } else if (value[0] == '~' || value[0] == '$') {
        tw_fail(error, "'%s' is not expanded; write the path out, or start it with ~/", value);
        return NULL;
    }
    char *path = NULL;
    if (value[0] == '/')
        path = strdup(value);
    else if (directory && directory[0] == '/' && asprintf(&path, "%s/%s", directory, value) < 0)
        path = NULL;
    if (!path)
        tw_fail(error, "cannot tell where '%s' is; give an absolute path", value);
    return path;
}

int tw_value_switch(const char *value, bool *on, struct tw_error *error)
{
    const char *at = value;
    *on = tw_take_word(&at, "on|yes|true|1");
    if ((*on || tw_take_word(&at, "off|no|false|0")) && *tw_skip_blanks(at) == '\0')
        return 0;
    return tw_fail(error, "'%.40s' is neither on nor off", value);
}

int tw_value_check_listen(const char *value, struct tw_error *error)
{
    const char *colon = strrchr(value, ':'), *port = colon ? colon + 1 : "";
    size_t digits = strspn(port, "0123456789");
    if (colon && colon > value && value[strspn(value, HOST_CHARACTERS)] == '\0' && digits > 0 &&
        port[digits] == '\0' && strtol(port, NULL, 10) <= 65535)
        return 0;
    return tw_fail(error, "'%.80s' is not HOST:PORT with a port up to 65535", value);
}

int tw_value_check_host(const char *value, struct tw_error *error)
{
    if (value[0] && value[strspn(value, HOST_CHARACTERS)] == '\0')
        return 0;
    return tw_fail(error, "'%.80s' is not one host name", value);
}

/* libcurl has a parser to call only since 7.62. */
int tw_value_check_webhook(const char *value, struct tw_error *error)
{
    static const char pattern[] = "^https?:///?([^/?#@]*@)?"                          /* the user */
                                  "(\\[[0-9a-f:.]+(%[^]/]+)?]|[^][/?#@:\\<>{}$\"']+)" /* the host */
                                  "(:([0-9]*))?([/?#].*)?$";
    enum {
        PORT = 5
    };
    regex_t url;
    regmatch_t parts[PORT + 1];
    if (regcomp(&url, pattern, REG_EXTENDED | REG_ICASE) != 0)
        return tw_fail(error, "out of memory");
    bool good = !strpbrk(value, " \t\r\n") && regexec(&url, value, PORT + 1, parts, 0) == 0 &&
                (parts[PORT].rm_so < 0 || strtol(value + parts[PORT].rm_so, NULL, 10) <= 65535);
    regfree(&url);
    return good ? 0 : tw_fail(error, "this is not an http:// or https:// URL");
}
