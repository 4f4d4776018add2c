/* lines.h: source lines and inlined calls from one file's DWARF. */
#ifndef TW_SYMBOLS_LINES_H
#define TW_SYMBOLS_LINES_H

#include "symbols/elf_file.h"
#include "symbols/place.h"

struct tw_lines;

/* NULL if `file`, which must outlive the result, has no usable debug data. The files that the
 * data itself names (.dwo, dwz) are read only if `may_open_paths`, or from the system's place. */
struct tw_lines *tw_lines_open(const struct tw_elf_file *file, bool may_open_paths);
void tw_lines_close(struct tw_lines *lines); /* takes NULL */

/* Adds the frames of the instruction at `address`, if any are known. `symbol`, which may be NULL,
 * names the function where the data does not. */
void tw_lines_find(struct tw_lines *lines, uint64_t address, const char *symbol,
                   struct tw_place *place);

#endif
