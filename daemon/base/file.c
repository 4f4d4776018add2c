#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    STREAM_BYTES = 64 << 10,
    STALE_ATTEMPTS = 5,
};

struct tw_path tw_path(const char *format, ...)
{
    struct tw_path path;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path.text, sizeof path.text, format, arguments);
    va_end(arguments);
    return path;
}

void tw_file_close(int fd)
{
    int saved = errno;
    if (fd >= 0)
        close(fd);
    errno = saved;
}

/* After a failure. On NFS, a file that another node has replaced is stale until it is opened anew.
 */
static bool may_try_again(int *attempts)
{
    return errno == ESTALE && ++*attempts < STALE_ATTEMPTS;
}

int tw_file_stat(const char *path, struct stat *status)
{
    for (int attempts = 0; stat(path, status) != 0;)
        if (!may_try_again(&attempts))
            return -1;
    return 0;
}

static int list_once(const char *directory, struct tw_list *entries)
{
    DIR *listing = opendir(directory);
    if (!listing)
        return -1;
    for (struct dirent *entry, *copy; (errno = 0, entry = readdir(listing));) {
        if (!(copy = tw_list_add(entries, sizeof *copy))) {
            errno = ENOMEM;
            break;
        }
        copy->d_type = entry->d_type;
        snprintf(copy->d_name, sizeof copy->d_name, "%s", entry->d_name);
    }
    int failure = errno;
    closedir(listing);
    if (failure)
        tw_list_clear(entries, free);
    errno = failure;
    return failure ? -1 : 0;
}

int tw_file_list(const char *directory, struct tw_list *entries)
{
    *entries = (struct tw_list){0};
    for (int attempts = 0; list_once(directory, entries) != 0;)
        if (!may_try_again(&attempts))
            return -1;
    return 0;
}

static size_t known_size(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
}

static char *read_all(int fd, size_t limit, size_t *size)
{
    size_t known = known_size(fd), capacity = 0;
    char *bytes = NULL;
    errno = EFBIG;
    for (*size = 0; known <= limit && *size <= limit; errno = EFBIG) {
        if (*size == capacity) {
            capacity = capacity ? 2 * capacity : known + 4096;
            char *larger = tw_allocated(realloc(bytes, capacity + 1));
            if (!larger)
                break;
            bytes = larger;
        }
        ssize_t got = read(fd, bytes + *size, capacity - *size);
        if (got == 0) {
            bytes[*size] = '\0';
            return bytes;
        }
        if (got < 0 && errno != EINTR)
            break;
        *size += got > 0 ? (size_t)got : 0;
    }
    free(bytes);
    return NULL;
}

static int fail_to_read(const char *path, size_t limit, struct tw_error *error)
{
    return errno == EFBIG ? tw_fail(error, "%s is larger than the limit of %zu bytes", path, limit)
                          : tw_fail(error, "cannot read %s: %s", path, strerror(errno));
}

char *tw_file_read(const char *path, size_t limit, size_t *size, struct tw_error *error)
{
    char *bytes;
    int attempts = 0;
    do {
        int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
        bytes = fd < 0 ? NULL : read_all(fd, limit, size);
        tw_file_close(fd);
    } while (!bytes && may_try_again(&attempts));
    if (!bytes)
        fail_to_read(path, limit, error);
    return bytes;
}

/* Under a stream. stdio itself knows no limit, and keeps no errno. */
struct channel {
    int fd, failure;
    size_t room;
};

static ssize_t read_channel(void *cookie, char *bytes, size_t size)
{
    struct channel *channel = cookie;
    ssize_t got = channel->failure ? 0 : TEMP_FAILURE_RETRY(read(channel->fd, bytes, size));
    if (got < 0 || (size_t)got > channel->room) {
        channel->failure = got < 0 ? errno : EFBIG;
        return 0;
    }
    channel->room -= got;
    return got;
}

static ssize_t write_channel(void *cookie, const char *bytes, size_t size)
{
    struct channel *channel = cookie;
    if (!channel->failure && tw_file_write_all(channel->fd, bytes, size) != 0)
        channel->failure = errno;
    return (ssize_t)size;
}

/* Returns an errno. */
static int use_channel(struct channel *channel, const char *mode, tw_stream_f *use, void *context)
{
    char *buffer = tw_allocated(malloc(STREAM_BYTES));
    cookie_io_functions_t functions = {.read = read_channel, .write = write_channel};
    FILE *stream = buffer ? tw_allocated(fopencookie(channel, mode, functions)) : NULL;
    int failure = ENOMEM;
    if (stream) {
        setvbuf(stream, buffer, _IOFBF, STREAM_BYTES);
        failure = use(stream, context) == 0 ? 0 : ENOMEM;
        fclose(stream);
    }
    free(buffer);
    return channel->failure ? channel->failure : failure;
}

int tw_file_scan(const char *path, size_t limit, tw_stream_f *reader, void *context,
                 struct tw_error *error)
{
    int attempts = 0;
    do {
        struct channel channel = {open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY), 0, limit};
        errno = channel.fd < 0                   ? errno
                : known_size(channel.fd) > limit ? EFBIG
                                                 : use_channel(&channel, "r", reader, context);
        tw_file_close(channel.fd);
    } while (may_try_again(&attempts));
    return errno ? fail_to_read(path, limit, error) : 0;
}

int tw_file_write_from(int fd, tw_stream_f *writer, void *context)
{
    errno = use_channel(&(struct channel){.fd = fd}, "w", writer, context);
    return errno ? -1 : 0;
}

int tw_file_write_all(int fd, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t wrote = write(fd, (const char *)bytes + done, size - done);
        if (wrote < 0 && errno != EINTR)
            return -1;
        done += wrote > 0 ? (size_t)wrote : 0;
    }
    return 0;
}

/* Network file systems have no exclusive rename, and a few others have no links. */
static int rename_exclusively(const char *draft, const char *path)
{
    struct stat status;
    /* NFS may report a failure for a link that it has made. */
    if (link(draft, path) == 0 || (stat(draft, &status) == 0 && status.st_nlink > 1)) {
        unlink(draft);
        return 0;
    }
    if (lstat(path, &status) != 0)
        return rename(draft, path);
    errno = EEXIST;
    return -1;
}

static int write_bytes(FILE *out, void *bytes)
{
    fwrite(((struct iovec *)bytes)->iov_base, 1, ((struct iovec *)bytes)->iov_len, out);
    return 0;
}

int tw_file_put(const char *path, const void *bytes, size_t size, mode_t mode, enum tw_file_put how,
                struct tw_error *error)
{
    return tw_file_put_from(path, write_bytes, &(struct iovec){(void *)bytes, size}, mode, how,
                            error);
}

int tw_file_put_from(const char *path, tw_stream_f *writer, void *context, mode_t mode,
                     enum tw_file_put how, struct tw_error *error)
{
    /* Two containers on one host may have the same thread ids. */
    char draft[PATH_MAX + 64];
    snprintf(draft, sizeof draft, "%s.%ld.%.0f.tmp", path, syscall(SYS_gettid),
             tw_clock_now() * 1e6);
    int fd = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    int failure = fd < 0 || tw_file_write_from(fd, writer, context) != 0 ? errno : 0;
    if (!failure && how == TW_FILE_REPLACE && fdatasync(fd) != 0 && errno != EINVAL)
        failure = errno;
    /* Network file systems report a full disk only when the file is closed. */
    if (fd >= 0 && close(fd) != 0 && !failure)
        failure = errno;
    if (!failure && (how == TW_FILE_CREATE ? rename_exclusively : rename)(draft, path) != 0)
        failure = errno;
    if (!failure)
        return 0;
    unlink(draft);
    errno = failure;
    return tw_file_fail_to_write(path, error);
}

int tw_file_fail_to_write(const char *path, struct tw_error *error)
{
    return errno == ENOMEM ? tw_fail(error, "no memory left to write %s", path)
                           : tw_fail(error, "cannot write %s: %s", path, strerror(errno));
}

int tw_file_make_directories(const char *path, mode_t mode, struct tw_error *error)
{
    char part[PATH_MAX];
    struct stat status;
    if (tw_file_stat(path, &status) == 0 && S_ISDIR(status.st_mode))
        return 0;
    size_t length = strlen(path);
    int failure = length == 0 ? ENOENT : length >= sizeof part ? ENAMETOOLONG : 0;
    for (size_t end = 1; !failure && end <= length; end++) {
        if (end < length && path[end] != '/')
            continue;
        snprintf(part, sizeof part, "%.*s", (int)end, path);
        int refusal = mkdir(part, mode) == 0 ? 0 : errno;
        if (refusal && (tw_file_stat(part, &status) != 0 || !S_ISDIR(status.st_mode)))
            failure = refusal == EEXIST ? ENOTDIR : refusal;
    }
    errno = failure;
    return failure ? tw_fail(error, "cannot make directory %s: %s", path, strerror(failure)) : 0;
}
