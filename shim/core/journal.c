#include "shim/core/journal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "shim/core/lock.h"
#include "shim/host/memory.h"

/* Only pages that are written take memory, but mlockall locks all that is mapped. So the journal is
 * mapped a little at first, and again at twice the size whenever that is full. The earlier views
 * stay, since records are changed through them. */
enum {
    LARGEST = TW_WIRE_MAX_JOURNAL / 2,
    FIRST_VIEW = 256 * 1024,
    MAX_VIEWS = 9,
    READ_WRITE = PROT_READ | PROT_WRITE,
};

_Static_assert(FIRST_VIEW % (64 * 1024) == 0, "a view is whole pages, of up to 64 KiB");
_Static_assert(FIRST_VIEW << (MAX_VIEWS - 1) == LARGEST, "the last view shows everything");

struct tw_journal tw_journal;

static char *views[MAX_VIEWS];
static size_t view_count, file_size;

static size_t view_size(size_t index)
{
    return (size_t)FIRST_VIEW << index;
}

static struct tw_descriptor create_file(size_t size)
{
    struct tw_descriptor file = {0};
    /* `ulimit -f` holds for a memfd too. */
    if (size <= tw_resource_limit(RLIMIT_FSIZE))
        tw_descriptor_adopt(&file, memfd_create("typewatch", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (file.open && (ftruncate(file.fd, (off_t)size) != 0 ||
                      fcntl(file.fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) != 0))
        tw_descriptor_close(&file);
    return file;
}

static char *advise(char *bytes, size_t size)
{
    if (bytes) {
        syscall(SYS_madvise, bytes, size, (long)MADV_DONTDUMP);
        syscall(SYS_madvise, bytes, size, (long)MADV_NOHUGEPAGE);
    }
    return bytes;
}

static char *map_file(const struct tw_descriptor *file, size_t size)
{
    int fd = tw_descriptor_get(file);
    return fd < 0 ? NULL : advise(tw_mmap(NULL, size, READ_WRITE, MAP_SHARED, fd), size);
}

static char *open_shareable(size_t size)
{
    tw_journal.file = create_file(size);
    char *bytes = map_file(&tw_journal.file, FIRST_VIEW);
    if (!bytes)
        tw_descriptor_close(&tw_journal.file);
    return bytes;
}

/* Shared memory keeps its size when most of it is unmapped. */
static char *open_anonymous(size_t size)
{
    char *bytes = tw_mmap(NULL, size, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1);
    if (!bytes)
        return NULL;
    tw_unmap(bytes + FIRST_VIEW, size - FIRST_VIEW);
    if (mprotect(bytes, FIRST_VIEW, READ_WRITE) == 0)
        return advise(bytes, FIRST_VIEW);
    tw_unmap(bytes, FIRST_VIEW);
    return NULL;
}

static bool add_view(char *bytes)
{
    if (bytes)
        tw_journal.bytes = views[view_count++] = bytes;
    return bytes != NULL;
}

static bool open_largest(char *(*open_one)(size_t size))
{
    for (file_size = LARGEST; file_size >= FIRST_VIEW; file_size /= 2)
        /* Under `ulimit -v`, address space is the job's to spend. */
        if ((file_size == FIRST_VIEW || file_size <= tw_resource_limit(RLIMIT_AS) / 128) &&
            add_view(open_one(file_size)))
            return true;
    return false;
}

int tw_journal_open(void)
{
    return open_largest(open_shareable) || open_largest(open_anonymous) ? 0 : -1;
}

static bool widen(void)
{
    size_t size = view_size(view_count);
    if (size > file_size)
        return false;
    int saved_errno = errno;
    char *bytes = map_file(&tw_journal.file, size);
    errno = saved_errno;
    /* An old size of 0 maps the same memory again, and needs no descriptor. */
    return add_view(bytes ? bytes : tw_mremap(tw_journal.bytes, 0, size, MREMAP_MAYMOVE, NULL));
}

/* All of the new views are made first, so that a lack of memory leaves the old ones in place. */
static bool move_to(const struct tw_descriptor *file)
{
    char *fresh[MAX_VIEWS];
    size_t made = 0, moved = 0;
    while (made < view_count && (fresh[made] = map_file(file, view_size(made))))
        made++;
    if (made > 0 && made == view_count) {
        memcpy(fresh[made - 1], tw_journal.bytes, tw_journal.used);
        while (moved < made && tw_mremap(fresh[moved], view_size(moved), view_size(moved),
                                         MREMAP_MAYMOVE | MREMAP_FIXED, views[moved]))
            moved++;
    }
    for (size_t i = moved; i < made; i++)
        tw_unmap(fresh[i], view_size(i));
    if (moved > 0 && moved < made)
        tw_journal_note_gap(TW_GAP_NO_MEMORY);
    return moved > 0;
}

int tw_journal_share(void)
{
    int fd = tw_descriptor_get(&tw_journal.file);
    struct tw_descriptor file = fd < 0 ? create_file(file_size) : (struct tw_descriptor){0};
    if (!file.open)
        return fd;
    tw_lock();
    bool moved = move_to(&file);
    if (moved)
        tw_journal.file = file;
    tw_unlock();
    if (!moved)
        tw_descriptor_close(&file);
    return tw_descriptor_get(&file);
}

static void *reserve(size_t size, size_t spare)
{
    /* Room for the padding, and for the zero length that ends the journal. */
    size_t needed = size + 2 * sizeof(struct tw_wire_header) + spare;
    if (size > TW_WIRE_MAX_PACKET ||
        (tw_journal.used + needed > view_size(view_count - 1) && !widen()))
        return NULL;
    return tw_journal.bytes + tw_journal.used;
}

void *tw_journal_reserve(size_t size)
{
    return reserve(size, (size_t)TW_CALL_COUNT * TW_JOURNAL_ESSENTIAL);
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

void tw_journal_publish(struct tw_wire_header *record, enum tw_wire_type type, enum tw_kind kind,
                        size_t size)
{
    uint32_t length = (size + 7) & ~(size_t)7;
    record->type = type;
    record->handle = type == TW_WIRE_HELLO || type == TW_WIRE_MODULE ? 0 : TW_WIRE_HANDLE(kind);
    /* Pairs with the fence in the daemon's tw_feed_journal, which may be reading just now. */
    __atomic_store_n(&record->length, length, __ATOMIC_RELEASE);
    tw_journal.used += length;
    /* A module's file must be opened before it can be replaced. */
    if (type == TW_WIRE_MODULE)
        tw_journal.reader_asleep = true;
    wake_if_asleep();
}

void tw_journal_open_kind(enum tw_kind kind)
{
    struct tw_wire_kind *record = tw_journal_reserve(sizeof *record);
    tw_journal.kinds[kind] = (struct tw_journal_kind){.peak = &record->peak,
                                                      .low = &record->low,
                                                      .record = record,
                                                      .changing.record = &record->header};
    tw_journal_publish(&record->header, TW_WIRE_KIND, kind, sizeof *record);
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

void tw_journal_note_kind_gaps(uint32_t kinds, enum tw_wire_kind_gap gap)
{
    for (; kinds; kinds &= kinds - 1) {
        struct tw_journal_kind *own = &tw_journal.kinds[__builtin_ctz(kinds)];
        tw_lock();
        if (own->record && !(own->record->gaps & gap)) {
            own->record->gaps |= gap;
            tw_journal_touch(&own->changing);
        }
        tw_unlock();
    }
}
