/* hello.h: the first two records of the journal, which say who this process is. */
#ifndef TW_SHIM_HELLO_H
#define TW_SHIM_HELLO_H

#include <stdint.h>

#include "shim/common/paths.h"

struct tw_identity {
    char job[TW_JOB_ID_MAX + 1];
    uint64_t start_ticks;
};

/* Into a journal that has just been opened. `mpi` is the library's version. */
void tw_hello_publish(const char *mpi, struct tw_identity *identity);

#endif
