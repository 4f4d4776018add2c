#include "node/announce.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

char *tw_announce_to_prometheus(const char *directory, const char *host, const char *address,
                                struct tw_error *error)
{
    json_object *groups = tw_json_array();
    json_object *group = tw_json_append(groups, tw_json_object());
    tw_json_append(tw_json_set(group, "targets", tw_json_array()), tw_json_new_string(address));
    tw_json_set_string(tw_json_set(group, "labels", tw_json_object()), "node", host);
    const char *text = tw_json_dump(groups);
    char *path = NULL;
    struct tw_error cause = {"no memory left"};
    /* Named by its owner, not its port, so that a restart replaces what a crash left. */
    if (!text || asprintf(&path, "%s/%s-%u.json", directory, tw_text_basename(host), geteuid()) < 0)
        path = NULL;
    /* Prometheus runs as another user, whatever our umask. */
    if (!path || tw_file_make_directories(directory, 0755, &cause) != 0 ||
        tw_file_put(path, text, strlen(text), 0644, TW_FILE_REPLACE, &cause) != 0 ||
        chmod(path, 0644) != 0) {
        tw_fail(error, "%s; choose another directory with --announce", cause.text);
        free(path);
        path = NULL;
    }
    json_object_put(groups);
    return path;
}

void tw_announce_to_systemd(const char *state)
{
    const char *name = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    size_t length = name ? strlen(name) : 0;
    if (length == 0 || length >= sizeof address.sun_path)
        return;
    memcpy(address.sun_path, name, length + 1);
    if (name[0] == '@')
        address.sun_path[0] = '\0';
    int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return;
    sendto(fd, state, strlen(state), MSG_NOSIGNAL, (struct sockaddr *)&address,
           offsetof(struct sockaddr_un, sun_path) + length);
    close(fd);
}
