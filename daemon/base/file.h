/* file.h: whole files and directories. Errors name the path and the cause. */
#ifndef TW_BASE_FILE_H
#define TW_BASE_FILE_H

#include <limits.h>
#include <sys/types.h>

#include "base/error.h"

/* Returned by value, for use inside one call: stat(tw_path("%s/jobs", root).text, ...) */
struct tw_path {
    char text[PATH_MAX];
};
struct tw_path tw_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Returns malloc'd bytes with a terminator after them. Refuses more than `limit` bytes. */
char *tw_file_read(const char *path, size_t limit, size_t *size, struct tw_error *error);

enum tw_file_put {
    TW_FILE_CREATE,  /* fails with EEXIST if there is a file, even one that comes meanwhile */
    TW_FILE_REPLACE, /* waits for the disk, so that a node's crash leaves one of the two files */
    TW_FILE_REFRESH, /* does not wait: for a file that can be done without */
};

/* Readers see the old file or the new one, never a part; on failure the old one stays. */
int tw_file_put(const char *path, const void *bytes, size_t size, mode_t mode, enum tw_file_put how,
                struct tw_error *error);

/* mkdir -p */
int tw_file_make_directories(const char *path, mode_t mode, struct tw_error *error);

/* Takes -1, and keeps errno. */
void tw_file_close(int fd);

/* Retries short and interrupted writes. */
int tw_file_write_all(int fd, const void *bytes, size_t size);

#endif
