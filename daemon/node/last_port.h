/* last_port.h: the note in SOCKET.port by which a restarted daemon takes its forerunner's port, so
 * that open pages and tunnels find it. The note counts for a day after a daemon last ran, and only
 * while the `listen` setting is the same. Only the holder of the socket's lock may use it. */
#ifndef TW_NODE_LAST_PORT_H
#define TW_NODE_LAST_PORT_H

#include "base/file.h"
#include "config/settings.h"
#include "http/bind.h"

struct tw_last_port {
    struct tw_path path;
    char setting[TW_URL_SIZE];
    unsigned port; /* 0 if there is none to take again */
};

struct tw_last_port tw_last_port_read(const struct tw_settings *settings);

/* Notes the port that the daemon got. A failure is ignored, since it only costs the next daemon
 * its address. */
void tw_last_port_write(struct tw_last_port *note, unsigned port);

/* Writes the note again if it is gone or getting old. One lstat() otherwise. */
void tw_last_port_keep(struct tw_last_port *note);

#endif
