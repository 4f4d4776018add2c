#include "shim/trace/file.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shim/common/environment.h"
#include "shim/guest.h"
#include "shim/host/work_stack.h"
#include "shim/trace/limit.h"

enum {
    SMALLEST_STEP = 16 * 1024,
    LARGEST_STEP = 1024 * 1024,
    NAME_TRIES = 100,
    POPULATE_WRITE = 23, /* MADV_POPULATE_WRITE, which older headers lack */
};

static uint64_t lesser(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Writing zeros reserves space on any file system, and leaves the pages ready for the window.
 * Returns 0, or the errno that stopped it short of `size`. */
static int reserve(struct tw_trace_file *file, uint64_t size)
{
    static char zeros[64 * 1024];
    int fd = tw_descriptor_get(&file->descriptor);
    while (file->reserved < size) {
        size_t piece = lesser(sizeof zeros - file->reserved % sizeof zeros, size - file->reserved);
        ssize_t written = pwrite(fd, zeros, piece, (off_t)file->reserved);
        if (written > 0)
            file->reserved += written;
        else if (written == 0 || errno != EINTR)
            return written == 0 ? ENOSPC : errno;
    }
    return 0;
}

static void *map(const struct tw_trace_file *file, uint64_t offset, size_t size)
{
    void *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED,
                       tw_descriptor_get(&file->descriptor), (off_t)offset);
    if (bytes == MAP_FAILED)
        return NULL;
    madvise(bytes, size, MADV_DONTFORK);
    return bytes;
}

static void drop_window(struct tw_trace_file *file)
{
    if (file->window)
        munmap(file->window, file->window_size);
    file->window = file->cursor = file->end = NULL;
}

static void finish(struct tw_trace_file *file, enum tw_trace_state state)
{
    int fd = tw_descriptor_get(&file->descriptor);
    drop_window(file);
    if (ftruncate(fd, (off_t)file->header->length) == 0)
        file->reserved = file->header->length;
    fchmod(fd, file->mode);
    __atomic_store_n(&file->header->state, state, __ATOMIC_RELEASE);
}

/* Returns TW_TRACE_OPEN, or why there can be no further window. */
static enum tw_trace_state move_window(struct tw_trace_file *file)
{
    uint64_t position =
        file->window ? file->window_offset + (file->cursor - file->window) : file->header->length;
    uint64_t needed = position + sizeof file->dropped, ulimit = tw_resource_limit(RLIMIT_FSIZE);
    if (needed > lesser(file->limit, ulimit))
        return file->limit <= ulimit ? TW_TRACE_CUT_BY_LIMIT : TW_TRACE_CUT_BY_ULIMIT;
    uint64_t wanted = position + lesser(position + SMALLEST_STEP, LARGEST_STEP);
    wanted -= wanted % (SMALLEST_STEP / 4);
    int error = reserve(file, lesser(wanted, lesser(file->limit, ulimit)));
    if (file->reserved < needed) {
        file->header->error = error;
        return TW_TRACE_CUT_BY_ERROR;
    }
    drop_window(file);
    file->window_offset = position - position % sysconf(_SC_PAGESIZE);
    file->window_size = file->reserved - file->window_offset;
    if (!(file->window = map(file, file->window_offset, file->window_size))) {
        file->header->error = errno;
        return TW_TRACE_CUT_BY_ERROR;
    }
    /* EFAULT stands for the SIGBUS that a store would get. Linux before 5.14 says EINVAL. */
    if (madvise(file->window, file->window_size, POPULATE_WRITE) != 0 && errno == EFAULT) {
        file->header->error = ENOSPC;
        return TW_TRACE_CUT_BY_ERROR;
    }
    file->cursor = file->window + (position - file->window_offset);
    file->end = file->window + file->window_size;
    return TW_TRACE_OPEN;
}

static void move_or_cut(void *data)
{
    struct tw_trace_file *file = data;
    enum tw_trace_state state = move_window(file);
    if (state != TW_TRACE_OPEN) {
        finish(file, state);
        file->cut = true;
    }
}

void tw_trace_file_advance(struct tw_trace_file *file)
{
    if (!file->cut)
        tw_work_stack_run(move_or_cut, file);
    if (file->cut) {
        file->cursor = file->dropped;
        file->end = file->dropped + sizeof file->dropped;
    }
}

static void finish_as_closed(void *file)
{
    finish(file, TW_TRACE_CLOSED);
}

void tw_trace_file_close(struct tw_trace_file *file)
{
    if (!file->cut)
        tw_work_stack_run(finish_as_closed, file);
}

/* A directory on a node's own disk exists only where `run` made it. */
static void make_directories(const char *directory)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/", directory);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

static int open_new(const char *directory, const struct tw_trace_header *header,
                    char path[PATH_MAX])
{
    char name[256], rank[16] = "", repeat[16] = "";
    if (header->rank >= 0)
        snprintf(rank, sizeof rank, "%d", header->rank);
    for (int tries = 1; tries <= NAME_TRIES; tries++) {
        snprintf(name, sizeof name, "%s.rank%s.%s.%d%s.trace", header->job, rank, header->host,
                 (int)header->pid, repeat);
        for (char *letter = name; *letter; letter++)
            if (!isalnum((unsigned char)*letter) && !strchr("._-", *letter))
                *letter = '_';
        if (snprintf(path, PATH_MAX, "%s/%s", directory, name) >= PATH_MAX)
            return -1;
        int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (fd >= 0 || (errno != EEXIST && errno != ENOENT))
            return fd;
        if (errno == ENOENT)
            make_directories(directory);
        else
            snprintf(repeat, sizeof repeat, "-%d", tries);
    }
    return -1;
}

static bool write_header(struct tw_trace_file *file, const struct tw_trace_header *header)
{
    struct stat status;
    int fd = tw_descriptor_get(&file->descriptor);
    if (fstat(fd, &status) != 0 || tw_resource_limit(RLIMIT_FSIZE) < sizeof *header ||
        pwrite(fd, header, sizeof *header, 0) != sizeof *header ||
        !(file->header = map(file, 0, sizeof *header)))
        return false;
    file->reserved = sizeof *header;
    /* Read-only for now: emptying a mapped file would kill the job with SIGBUS. */
    file->mode = status.st_mode & 0777;
    fchmod(fd, file->mode & 0444);
    return true;
}

void tw_trace_file_create(struct tw_trace_file *file, const char *directory,
                          const struct tw_trace_header *header)
{
    char path[PATH_MAX];
    file->limit = tw_trace_limit_parse(tw_getenv(TW_ENV_TRACE_LIMIT));
    int fd = file->limit ? open_new(directory, header, path) : -1;
    tw_descriptor_adopt(&file->descriptor, fd);
    if (fd >= 0 && write_header(file, header))
        return;
    if (fd >= 0)
        unlink(path);
    tw_descriptor_close(&file->descriptor);
    file->cut = true;
}
