#include "shim/host/reader.h"

#include <linux/futex.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/param.h>

enum {
    WORD = sizeof(uintptr_t),
    PAGES_A_QUESTION = 128,
};

_Thread_local struct tw_thread_stack tw_thread_stack;

static _Thread_local struct {
    uintptr_t floor; /* a frame below this is on another stack */
    bool was_sought;
} own;

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)getpagesize();
}

void tw_thread_stack_find(void)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    if (own.was_sought)
        return;
    own.was_sought = true;
    if (syscall(SYS_gettid) == getpid()) {
        /* The kernel leaves these bytes above the main thread's first frame. */
        tw_thread_stack.end = getauxval(AT_RANDOM) & -(uintptr_t)WORD;
    } else if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        if (pthread_attr_getstack(&attributes, &bottom, &size) == 0) {
            own.floor = (uintptr_t)bottom;
            tw_thread_stack.end = own.floor + size;
        }
        pthread_attr_destroy(&attributes);
    }
    tw_thread_stack.start = tw_thread_stack.end;
}

/* The main thread's stack has no fixed size, but the kernel keeps a gap below it. */
static bool is_mapped_throughout(uintptr_t start, uintptr_t end)
{
    unsigned char resident[PAGES_A_QUESTION];
    const uintptr_t most = sizeof resident * getpagesize();
    int saved_errno = errno;
    for (start = page_of(start), end = page_of(end); end > start;) {
        uintptr_t size = MIN(end - start, most);
        if (mincore((void *)(end - size), size, resident) != 0)
            break;
        end -= size;
    }
    errno = saved_errno;
    return end <= start;
}

static __attribute__((noinline)) void extend_to(uintptr_t frame)
{
    if (is_mapped_throughout(frame, tw_thread_stack.start))
        tw_thread_stack.start = frame;
    else
        own.floor = frame + 1;
}

static struct tw_reader reader_of(uintptr_t start, uintptr_t end)
{
    return (struct tw_reader){start, end - start - (WORD - 1)};
}

static bool is_on_thread_stack(uintptr_t address)
{
    return address >= tw_thread_stack.start && address < (tw_thread_stack.end & -(uintptr_t)WORD);
}

struct tw_reader tw_reader_at(const void *frame)
{
    uintptr_t address = (uintptr_t)frame;
    if (TW_UNLIKELY(address < tw_thread_stack.start) && address >= own.floor)
        extend_to(address);
    if (TW_LIKELY(is_on_thread_stack(address)))
        return reader_of(tw_thread_stack.start, tw_thread_stack.end);
    return reader_of(page_of(address), page_of(address) + getpagesize());
}

/* A futex is the one thing that every sandbox allows and that makes the kernel touch a word. Asked
 * to wake nobody, it fails with EFAULT where we would have got a signal. */
static bool kernel_can(int operation, uintptr_t read, uintptr_t written, int argument)
{
    int saved_errno = errno;
    bool can = syscall(SYS_futex, read, (long)operation, 0L, 0L, written, (long)argument) >= 0 ||
               errno == EAGAIN;
    errno = saved_errno;
    return can;
}

static bool can_read(uintptr_t address)
{
    static int nobody_waits;
    return kernel_can(FUTEX_CMP_REQUEUE_PRIVATE, address & -(uintptr_t)sizeof(int),
                      (uintptr_t)&nobody_waits, 0);
}

__attribute__((noinline)) struct tw_reader tw_reader_around(uintptr_t address)
{
    if (address % WORD != 0)
        return (struct tw_reader){0};
    if (is_on_thread_stack(address))
        return reader_of(tw_thread_stack.start, tw_thread_stack.end);
    return can_read(address) ? reader_of(page_of(address), page_of(address) + getpagesize())
                             : (struct tw_reader){0};
}

bool tw_is_readable(uintptr_t address, size_t size)
{
    for (uintptr_t at = address; at - address < size; at = page_of(at) + getpagesize())
        if (!is_on_thread_stack(at) && !can_read(at))
            return false;
    return true;
}

bool tw_is_writable(uintptr_t address)
{
    static int nobody_waits;
    return kernel_can(FUTEX_WAKE_OP_PRIVATE, (uintptr_t)&nobody_waits, address,
                      FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0));
}
