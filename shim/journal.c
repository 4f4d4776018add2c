#include "shim/journal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/lock.h"

/* Only pages that are written take memory. */
enum {
    LARGEST = TW_WIRE_MAX_JOURNAL / 2,
    SMALLEST = 256 * 1024,
};

struct tw_journal tw_journal;

static size_t limit_of(int resource)
{
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : 0;
}

static void *map_shared(size_t size)
{
    /* Growing even a memfd past `ulimit -f` raises SIGXFSZ. */
    if (size > limit_of(RLIMIT_FSIZE))
        return MAP_FAILED;
    tw_descriptor_adopt(&tw_journal.file,
                        memfd_create("typewatch", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    int fd = tw_descriptor_get(&tw_journal.file);
    void *bytes = MAP_FAILED;
    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        tw_descriptor_close(&tw_journal.file);
    return bytes;
}

static void *map_private(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                0);
}

static void advise(void *bytes, size_t size)
{
    madvise(bytes, size, MADV_DONTDUMP);
    madvise(bytes, size, MADV_NOHUGEPAGE);
}

static bool map_largest(void *(*map)(size_t size))
{
    for (size_t size = LARGEST; size >= SMALLEST; size /= 2) {
        /* Under `ulimit -v`, address space is the job's to spend. */
        if (size > SMALLEST && size > limit_of(RLIMIT_AS) / 128)
            continue;
        void *bytes = map(size);
        if (bytes != MAP_FAILED) {
            advise(bytes, size);
            tw_journal.bytes = bytes;
            tw_journal.size = size;
            return true;
        }
    }
    return false;
}

int tw_journal_open(void)
{
    return map_largest(map_shared) || map_largest(map_private) ? 0 : -1;
}

int tw_journal_share(void)
{
    int fd = tw_descriptor_get(&tw_journal.file);
    void *bytes = fd < 0 ? map_shared(tw_journal.size) : MAP_FAILED;
    if (bytes == MAP_FAILED)
        return fd;
    advise(bytes, tw_journal.size);
    tw_lock();
    memcpy(bytes, tw_journal.bytes, tw_journal.used);
    /* UCX replaces the C library's mremap by one that loses the last argument. */
    bool moved = syscall(SYS_mremap, bytes, tw_journal.size, tw_journal.size,
                         MREMAP_MAYMOVE | MREMAP_FIXED, tw_journal.bytes) != -1;
    tw_unlock();
    if (!moved) {
        munmap(bytes, tw_journal.size);
        tw_descriptor_close(&tw_journal.file);
    }
    return tw_descriptor_get(&tw_journal.file);
}

static void *reserve(size_t size, size_t spare)
{
    /* Room for the padding, and for the zero length that ends the journal. */
    size_t needed = size + 2 * sizeof(struct tw_wire_header) + spare;
    if (size > TW_WIRE_MAX_PACKET || tw_journal.used + needed > tw_journal.size)
        return NULL;
    return tw_journal.bytes + tw_journal.used;
}

void *tw_journal_reserve(size_t size)
{
    return reserve(size, TW_JOURNAL_RESERVE);
}

void *tw_journal_reserve_essential(size_t size)
{
    return reserve(size, 0);
}

static void wake_if_asleep(void)
{
    if (tw_journal.reader_asleep && tw_journal.wake_reader) {
        tw_journal.reader_asleep = false;
        tw_journal.wake_reader();
    }
}

void tw_journal_publish(struct tw_wire_header *record, enum tw_wire_type type, size_t size)
{
    uint32_t length = (size + 7) & ~(size_t)7;
    record->type = type;
    record->handle =
        type == TW_WIRE_HELLO || type == TW_WIRE_MODULE ? TW_HANDLE_NONE : TW_HANDLE_DATATYPE;
    __atomic_store_n(&record->length, length, __ATOMIC_RELEASE);
    tw_journal.used += length;
    /* A module's file must be opened before it can be replaced. */
    if (type == TW_WIRE_MODULE)
        tw_journal.reader_asleep = true;
    wake_if_asleep();
}

__attribute__((noinline, cold)) void tw_journal_queue(struct tw_changing *changing)
{
    changing->queued = true;
    changing->next = tw_journal.changed;
    tw_journal.changed = changing;
    wake_if_asleep();
}

void tw_journal_touch_process(void)
{
    tw_journal.process_changed = true;
    wake_if_asleep();
}

void tw_journal_note_gap(enum tw_wire_gap gap)
{
    if (!(tw_journal.process->gaps & gap)) {
        tw_journal.process->gaps |= gap;
        tw_journal_touch_process();
    }
}
