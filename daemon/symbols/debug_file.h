/* debug_file.h: finds debug data that was split off from an object. It never uses the network. */
#ifndef TW_SYMBOLS_DEBUG_FILE_H
#define TW_SYMBOLS_DEBUG_FILE_H

#include "symbols/elf_file.h"

/* Each returns NULL if there is none. What they return has been checked to be the right file. */

/* In the system's debug directory. */
struct tw_elf_file *tw_debug_file_by_build_id(const void *id, size_t size);

/* By build id, then by debug link as gdb follows it from `path`. Unless `may_open_paths`, only the
 * system's debug directory is searched. */
struct tw_elf_file *tw_debug_file_find(const struct tw_elf_file *object, const char *path,
                                       bool may_open_paths);

/* The file that dwz moved shared entries to, if it is in the system's debug directory. */
struct tw_elf_file *tw_debug_file_supplement(const char *name, const void *id, size_t size);

#endif
