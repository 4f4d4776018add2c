/* hello.h: the first two records of the journal, which say who this process is. */
#ifndef TW_SHIM_HELLO_H
#define TW_SHIM_HELLO_H

/* Into a journal that has just been opened. `mpi` is the library's version. */
void tw_hello_publish(const char *mpi);

#endif
