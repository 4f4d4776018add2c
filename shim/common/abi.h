/* abi.h: which binary interface an MPI library has. The shim and `doctor` must agree on it. */
#ifndef TW_COMMON_ABI_H
#define TW_COMMON_ABI_H

/* These numbers are in traces. */
enum tw_abi {
    TW_ABI_UNKNOWN,
    TW_ABI_MPICH,
    TW_ABI_OPEN_MPI,
    TW_ABI_STANDARD,
};

/* `find` gives a symbol of the loaded library, or NULL; this may call one. `version` is the first
 * line of the library's version, or "". */
enum tw_abi tw_abi_identify(void *(*find)(const char *name), const char *version);

#endif
