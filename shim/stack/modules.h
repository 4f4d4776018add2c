/* modules.h: the executable and the libraries that stacks pass through. Each gets its record in the
 * journal when it is first met. Any thread, on a work stack and without tw_lock. */
#ifndef TW_STACK_MODULES_H
#define TW_STACK_MODULES_H

#include <stdbool.h>
#include <stdint.h>

struct tw_module {
    uintptr_t start, end, bias;
    const void *unwind_index; /* its .eh_frame_hdr, or NULL */
    uint32_t id;    /* TW_WIRE_NONE for the shim, for code outside any file, and past the limit */
    uint16_t flags; /* enum tw_wire_module_flag */
    bool is_shim;
};

/* Its `end` is 0 for code outside any file. */
struct tw_module tw_module_at(uintptr_t address);

static inline bool tw_module_holds(const struct tw_module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

/* Forgets the libraries that have been unloaded, and the cached stacks if there were any. */
void tw_modules_sweep(void);

/* Whether a file with this path is one of the watched MPI library's plugins. */
bool tw_module_is_mpi_plugin(const char *path);

/* Tells the daemon, once for each path, that this library's calls do not come to the shim. */
void tw_module_report_bypass(const char *path);

#endif
