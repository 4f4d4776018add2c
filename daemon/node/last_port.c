#include "node/last_port.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define PORT_SUFFIX ".port"

enum {
    /* A hidden tab asks nothing, so its daemon may have left as idle long before it is back. */
    VALID_SECONDS = 24 * 3600,
    RENEWAL_SECONDS = 600,
    NOTE_SIZE = TW_URL_SIZE + 8,
};

/* A socket may lie in a directory where other users can put files. */
static bool is_ours_and_newer_than(const struct tw_last_port *note, time_t seconds)
{
    struct stat status;
    return lstat(note->path.text, &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_uid == geteuid() && time(NULL) - status.st_mtime < seconds;
}

struct tw_last_port tw_last_port_read(const struct tw_settings *settings)
{
    struct tw_last_port note = {.path = tw_path("%s" PORT_SUFFIX, settings->socket)};
    snprintf(note.setting, sizeof note.setting, " %s\n",
             settings->listen_given ? settings->listen : "default");
    if (!is_ours_and_newer_than(&note, VALID_SECONDS))
        return note;
    size_t size;
    char *text = tw_file_read(note.path.text, NOTE_SIZE, &size, NULL), *rest;
    unsigned long port = text ? strtoul(text, &rest, 10) : 0;
    if (text && port <= UINT16_MAX && strcmp(rest, note.setting) == 0)
        note.port = (unsigned)port;
    free(text);
    return note;
}

void tw_last_port_write(struct tw_last_port *note, unsigned port)
{
    char text[NOTE_SIZE];
    note->port = port;
    snprintf(text, sizeof text, "%hu%s", (unsigned short)port, note->setting);
    tw_file_put(note->path.text, text, strlen(text), 0600, TW_FILE_REFRESH, NULL);
}

void tw_last_port_keep(struct tw_last_port *note)
{
    if (!is_ours_and_newer_than(note, RENEWAL_SECONDS))
        tw_last_port_write(note, note->port);
}
