/* part.h: one daemon's file among those of a job. It is HOST.json unless that name is taken:
 * by another daemon on the same host, or by a file that this release cannot read. Then it is
 * HOST~ID.json, and the parts add up when they are read. No file is ever replaced unread. */
#ifndef TW_STORE_PART_H
#define TW_STORE_PART_H

#include <sys/stat.h>

#include "base/json.h"
#include "shim/common/hash.h"

#define TW_DOCUMENT_SUFFIX ".json"
#define TW_SUMMARY_SUFFIX ".summary" /* so that *.json names each part once */

struct tw_part_name {
    char text[240]; /* without a suffix */
};

struct tw_part {
    /* The daemon's id, a dash and a number of its own; "" in files from before there were parts. */
    char id[2 * TW_ID_SIZE];
    struct tw_part_name name; /* "" until it is known */
    struct stat file;         /* as it was last read or written */
    bool has_missed_counts;   /* an earlier file could not be read, or had to give way */
};

/* A daemon's id is the same after a restart, and differs for a daemon on another socket. */
void tw_part_daemon_id(const char *socket, char id[TW_ID_SIZE]);

/* A part that is not stored yet. */
struct tw_part tw_part_create(const char *daemon_id);

/* The name that a host's first part has. */
struct tw_part_name tw_part_first_name(const char *host);

/* The row of `hosts`, and the id, in a node's own document. */
json_object *tw_part_host(const json_object *document);
const char *tw_part_id_of(const json_object *document);
void tw_part_set_id(const struct tw_part *part, json_object *document);

/* Finds what the daemon of a new `part` has stored in a job's directory before, makes `part` stand
 * for that, and returns its document, with `resume`. NULL if there is none. `error` is set along
 * with has_missed_counts. */
json_object *tw_part_take_up(struct tw_part *part, const char *directory, const char *host,
                             struct tw_error *error);

/* Writes a node's own document, and its summary. */
int tw_part_write(struct tw_part *part, const char *directory, json_object *document,
                  struct tw_error *error);

#endif
