/* modules.h: the executable and the libraries that stacks pass through. Each gets its record in the
 * journal when it is first met. Any thread, without tw_lock. */
#ifndef TW_STACK_MODULES_H
#define TW_STACK_MODULES_H

#include <stdbool.h>
#include <stdint.h>

struct tw_module {
    uintptr_t start, end, bias;
    uint32_t id;    /* TW_WIRE_NONE for the shim, for code outside any file, and past the limit */
    uint16_t flags; /* enum tw_wire_module_flag */
    bool is_shim;
};

struct tw_module tw_module_at(uintptr_t address);

static inline bool tw_module_holds(const struct tw_module *module, uintptr_t address)
{
    return address >= module->start && address < module->end;
}

/* Forgets the libraries that have been unloaded, and the cached stacks if there were any. */
void tw_modules_sweep(void);

#endif
