/* file.h: whole files and directories. Errors name the path and the cause. Whatever reads here
 * starts again, a few times, if a shared file system answers ESTALE. */
#ifndef TW_BASE_FILE_H
#define TW_BASE_FILE_H

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/list.h"

/* Returned by value, for use inside one call: stat(tw_path("%s/jobs", root).text, ...) */
struct tw_path {
    char text[PATH_MAX];
};
struct tw_path tw_path(const char *format, ...) __attribute__((format(printf, 1, 2)));

int tw_file_stat(const char *path, struct stat *status);

/* Makes `entries` a list of malloc'd struct dirent, with their names and types. On failure it is
 * empty, never a part, and errno is set. */
int tw_file_list(const char *directory, struct tw_list *entries);

/* Returns malloc'd bytes with a terminator after them. Refuses more than `limit` bytes. */
char *tw_file_read(const char *path, size_t limit, size_t *size, struct tw_error *error);

/* Reads or writes a file that is too large to hold in memory. It returns -1 only for a lack of
 * memory: the stream's own failures are noted for it. */
typedef int tw_stream_f(FILE *stream, void *context);

/* Fails as tw_file_read does. A regular file over the limit is refused unread. `reader` may be
 * called again, with the file's beginning. */
int tw_file_scan(const char *path, size_t limit, tw_stream_f *reader, void *context,
                 struct tw_error *error);

enum tw_file_put {
    TW_FILE_CREATE,  /* fails with EEXIST if there is a file, even one that comes meanwhile */
    TW_FILE_REPLACE, /* waits for the disk, so that a node's crash leaves one of the two files */
    TW_FILE_REFRESH, /* does not wait: for a file that can be done without */
};

/* Readers see the old file or the new one, never a part; on failure the old one stays. */
int tw_file_put(const char *path, const void *bytes, size_t size, mode_t mode, enum tw_file_put how,
                struct tw_error *error);
int tw_file_put_from(const char *path, tw_stream_f *writer, void *context, mode_t mode,
                     enum tw_file_put how, struct tw_error *error);

/* Puts errno into words, and returns -1. */
int tw_file_fail_to_write(const char *path, struct tw_error *error);

/* mkdir -p */
int tw_file_make_directories(const char *path, mode_t mode, struct tw_error *error);

/* Takes -1, and keeps errno. */
void tw_file_close(int fd);

/* Retries short and interrupted writes. */
int tw_file_write_all(int fd, const void *bytes, size_t size);
int tw_file_write_from(int fd, tw_stream_f *writer, void *context);

#endif
