#include "shim/host/memory.h"

#include <sys/mman.h>

#include "shim/guest.h"

void *tw_mmap(void *address, size_t size, int protection, int flags, int fd)
{
    int saved_errno = errno;
    long bytes = syscall(SYS_mmap, address, size, (long)protection, (long)flags, (long)fd, 0L);
    errno = saved_errno;
    return bytes == -1 ? NULL : (void *)bytes;
}

void *tw_mremap(void *bytes, size_t old_size, size_t size, int flags, void *address)
{
    int saved_errno = errno;
    long moved = syscall(SYS_mremap, bytes, old_size, size, (long)flags, address);
    errno = saved_errno;
    return moved == -1 ? NULL : (void *)moved;
}

void *tw_map(size_t size)
{
    return tw_mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
}

void *tw_remap(void *bytes, size_t old_size, size_t size)
{
    return bytes ? tw_mremap(bytes, old_size, size, MREMAP_MAYMOVE, NULL) : tw_map(size);
}

void tw_unmap(void *bytes, size_t size)
{
    int saved_errno = errno;
    syscall(SYS_munmap, bytes, size);
    errno = saved_errno;
}
