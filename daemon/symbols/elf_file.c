#include "symbols/elf_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim/common/hash.h"

struct tw_elf_file *tw_elf_file_open(const char *path)
{
    /* O_NONBLOCK, lest a FIFO at that path wait for a writer. */
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    return fd < 0 ? NULL : tw_elf_file_adopt(fd);
}

struct tw_elf_file *tw_elf_file_adopt(int fd)
{
    struct tw_elf_file *file = calloc(1, sizeof *file);
    if (!file) {
        close(fd);
        return NULL;
    }
    file->fd = fd;
    elf_version(EV_CURRENT);
    if (fstat(fd, &file->status) == 0 && S_ISREG(file->status.st_mode))
        file->elf = elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL);
    if (file->elf && elf_kind(file->elf) == ELF_K_ELF)
        return file;
    tw_elf_file_close(file);
    errno = ENOEXEC;
    return NULL;
}

void tw_elf_file_close(struct tw_elf_file *file)
{
    if (!file)
        return;
    elf_end(file->elf);
    close(file->fd);
    free(file);
}

uint64_t tw_elf_file_stamp(const struct stat *status)
{
    const uint64_t facts[] = {status->st_dev,          status->st_ino,
                              status->st_size,         status->st_mtim.tv_sec,
                              status->st_mtim.tv_nsec, status->st_ctim.tv_sec,
                              status->st_ctim.tv_nsec};
    uint64_t hash = TW_HASH_START;
    for (size_t i = 0; i < sizeof facts / sizeof *facts; i++)
        hash = tw_hash_number(hash, facts[i]);
    return hash;
}

bool tw_elf_file_has_changed(const struct tw_elf_file *file)
{
    struct stat now;
    return fstat(file->fd, &now) != 0 ||
           tw_elf_file_stamp(&now) != tw_elf_file_stamp(&file->status);
}

size_t tw_elf_file_build_id(const struct tw_elf_file *file, const void **id)
{
    ssize_t size = dwelf_elf_gnu_build_id(file->elf, id);
    return size > 0 ? (size_t)size : 0;
}

static Elf_Scn *next_section(Elf *elf, Elf_Scn *section, unsigned type, GElf_Shdr *header)
{
    while ((section = elf_nextscn(elf, section)))
        if (gelf_getshdr(section, header) && header->sh_type == type)
            break;
    return section;
}

bool tw_elf_file_has_debug_data(const struct tw_elf_file *file)
{
    size_t names;
    if (elf_getshdrstrndx(file->elf, &names) != 0)
        return false;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = next_section(file->elf, section, SHT_PROGBITS, &header));) {
        const char *name = elf_strptr(file->elf, names, header.sh_name);
        if (name && (strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0))
            return true;
    }
    return false;
}

bool tw_elf_file_needs(const struct tw_elf_file *file, const char *pattern)
{
    GElf_Shdr header;
    Elf_Scn *section = next_section(file->elf, NULL, SHT_DYNAMIC, &header);
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Dyn entry;
    for (int i = 0; data && gelf_getdyn(data, i, &entry) && entry.d_tag != DT_NULL; i++) {
        char *name = entry.d_tag == DT_NEEDED
                         ? elf_strptr(file->elf, header.sh_link, entry.d_un.d_val)
                         : NULL;
        if (name && fnmatch(pattern, name, FNM_EXTMATCH) == 0)
            return true;
    }
    return false;
}

const char *tw_elf_file_loader(const struct tw_elf_file *file)
{
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(file->elf, i, &header); i++) {
        if (header.p_type != PT_INTERP)
            continue;
        Elf_Data *data =
            elf_getdata_rawchunk(file->elf, (int64_t)header.p_offset, header.p_filesz, ELF_T_BYTE);
        if (data && data->d_size && memchr(data->d_buf, '\0', data->d_size))
            return data->d_buf;
    }
    return NULL;
}

struct tw_elf_symbols tw_elf_file_symbols(const struct tw_elf_file *file, unsigned table)
{
    GElf_Shdr header;
    Elf_Scn *section = file ? next_section(file->elf, NULL, table, &header) : NULL;
    if (!section)
        return (struct tw_elf_symbols){0};
    return (struct tw_elf_symbols){
        .elf = file->elf, .data = elf_getdata(section, NULL), .strings = header.sh_link};
}

const char *tw_elf_symbols_next(struct tw_elf_symbols *symbols, GElf_Sym *symbol)
{
    while (symbols->data && gelf_getsym(symbols->data, symbols->next++, symbol)) {
        const char *name = elf_strptr(symbols->elf, symbols->strings, symbol->st_name);
        if (name && *name && symbol->st_shndx != SHN_UNDEF)
            return name;
    }
    return NULL;
}
