/* elf_file.h: one open ELF file, its headers and its symbols. Every call may wait for the file
 * system, so the daemon leaves them to its children. */
#ifndef TW_SYMBOLS_ELF_FILE_H
#define TW_SYMBOLS_ELF_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>

struct tw_elf_file {
    int fd;
    Elf *elf;
    struct stat status; /* when it was opened */
};

/* NULL with errno set; ENOEXEC if it is no regular file in ELF format. `adopt` takes over `fd`. */
struct tw_elf_file *tw_elf_file_open(const char *path);
struct tw_elf_file *tw_elf_file_adopt(int fd);
void tw_elf_file_close(struct tw_elf_file *file); /* takes NULL */

/* Changes whenever the file is written to or replaced. */
uint64_t tw_elf_file_stamp(const struct stat *status);
bool tw_elf_file_has_changed(const struct tw_elf_file *file);

/* Returns the size, 0 if it has none. */
size_t tw_elf_file_build_id(const struct tw_elf_file *file, const void **id);

bool tw_elf_file_has_debug_data(const struct tw_elf_file *file);

/* Whether it needs a library whose name matches `pattern`, an extended glob. */
bool tw_elf_file_needs(const struct tw_elf_file *file, const char *pattern);

/* The path of its dynamic loader, or NULL if it is statically linked or a library. */
const char *tw_elf_file_loader(const struct tw_elf_file *file);

/* A cursor over what SHT_SYMTAB or SHT_DYNSYM defines; empty if the file has no such table. */
struct tw_elf_symbols {
    Elf *elf;
    Elf_Data *data;
    size_t strings;
    int next;
};
struct tw_elf_symbols tw_elf_file_symbols(const struct tw_elf_file *file, unsigned table);
const char *tw_elf_symbols_next(struct tw_elf_symbols *symbols, GElf_Sym *symbol); /* its name */

#endif
