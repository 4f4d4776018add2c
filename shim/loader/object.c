#include "shim/loader/object.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#include "shim/host/reader.h"

enum {
    HIDDEN_VERSION = 0x8000, /* such a definition is only for programs that ask for its version */
    SECOND_VERSION = 3,      /* the first that an object names is 2 */
};

struct tables {
    const ElfW(Sym) * symbols;
    const char *names;
    const ElfW(Half) * versions;
    const uint32_t *gnu_hash, *old_hash;
};

struct segment_search {
    uintptr_t address;
    uint32_t type;
    const char *object_name; /* the very pointer that its link map has */
    uintptr_t start, end;
    uint32_t flags;
};

static int find_segment(struct dl_phdr_info *object, size_t size, void *data)
{
    struct segment_search *search = data;
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        search->start = object->dlpi_addr + object->dlpi_phdr[i].p_vaddr;
        search->end = search->start + object->dlpi_phdr[i].p_memsz;
        search->flags = object->dlpi_phdr[i].p_flags;
        search->object_name = object->dlpi_name;
        if (object->dlpi_phdr[i].p_type == search->type && search->address >= search->start &&
            search->address < search->end)
            return 1;
    }
    return 0;
}

const struct link_map *tw_object_at(uintptr_t address)
{
    struct segment_search search = {.address = address, .type = PT_LOAD};
    const struct link_map *object = dl_iterate_phdr(find_segment, &search) ? _r_debug.r_map : NULL;
    while (object && object->l_name != search.object_name)
        object = object->l_next;
    return object;
}

static uintptr_t dynamic_value(const struct link_map *object, long tag)
{
    for (const ElfW(Dyn) *entry = object->l_ld; entry && entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == tag)
            return entry->d_un.d_val;
    return 0;
}

/* The loader adds the load bias to the section's addresses, unless it is read-only. */
static const void *dynamic_table(const struct link_map *object, long tag)
{
    uintptr_t address = dynamic_value(object, tag);
    return (const void *)(address && address < object->l_addr ? address + object->l_addr : address);
}

static struct tables tables_of(const struct link_map *object)
{
    struct tables tables = {.symbols = dynamic_table(object, DT_SYMTAB),
                            .names = dynamic_table(object, DT_STRTAB),
                            .versions = dynamic_table(object, DT_VERSYM),
                            .gnu_hash = dynamic_table(object, DT_GNU_HASH),
                            .old_hash = dynamic_table(object, DT_HASH)};
    return tables.symbols && tables.names ? tables : (struct tables){0};
}

static bool defines(const struct tables *tables, uint32_t index, const char *name)
{
    const ElfW(Sym) *symbol = &tables->symbols[index];
    return symbol->st_shndx != SHN_UNDEF && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           !(tables->versions && tables->versions[index] & HIDDEN_VERSION) &&
           strcmp(tables->names + symbol->st_name, name) == 0;
}

/* These two return the index of the name's definition, or 0. */
static uint32_t search_gnu_hash(const struct tables *tables, const char *name)
{
    uint32_t hash = 5381, bucket_count = tables->gnu_hash[0], first = tables->gnu_hash[1];
    for (const char *letter = name; *letter; letter++)
        hash = hash * 33 + (unsigned char)*letter;
    const uint32_t *buckets =
        tables->gnu_hash + 4 + tables->gnu_hash[2] * (sizeof(ElfW(Addr)) / sizeof *buckets);
    const uint32_t *hashes = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && ((hashes[index - first] ^ hash) > 1 || !defines(tables, index, name)))
        index = hashes[index - first] & 1 ? 0 : index + 1;
    return index;
}

static uint32_t search_old_hash(const struct tables *tables, const char *name)
{
    uint32_t hash = 0, bucket_count = tables->old_hash[0];
    for (const char *letter = name; *letter; letter++) {
        hash = hash * 16 + (unsigned char)*letter;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t *buckets = tables->old_hash + 2, *chains = buckets + bucket_count;
    uint32_t index = bucket_count ? buckets[hash % bucket_count] : 0;
    while (index && !defines(tables, index, name))
        index = chains[index];
    return index;
}

static uint32_t search_hash(const struct tables *tables, const char *name)
{
    return tables->gnu_hash   ? search_gnu_hash(tables, name)
           : tables->old_hash ? search_old_hash(tables, name)
                              : 0;
}

uintptr_t tw_object_symbol(const struct link_map *object, const char *name)
{
    struct tables tables = tables_of(object);
    uint32_t index = search_hash(&tables, name);
    if (!index)
        return 0;
    uintptr_t address = object->l_addr + tables.symbols[index].st_value;
    if (ELF64_ST_TYPE(tables.symbols[index].st_info) == STT_GNU_IFUNC)
        return ((uintptr_t(*)(unsigned long))address)(getauxval(AT_HWCAP));
    return address;
}

bool tw_object_show_symbol(const struct link_map *object, const char *name, bool is_shown)
{
    struct tables tables = tables_of(object);
    ElfW(Half) *versions = (ElfW(Half) *)tables.versions;
    ElfW(Half) wanted = is_shown ? VER_NDX_GLOBAL : HIDDEN_VERSION | SECOND_VERSION;
    tables.versions = NULL;
    uint32_t index = versions ? search_hash(&tables, name) : 0;
    if (!index || versions[index] == wanted)
        return index || !is_shown;
    struct segment_search search = {.address = (uintptr_t)&versions[index], .type = PT_LOAD};
    void *page = (void *)(search.address & -(uintptr_t)getpagesize());
    if (!dl_iterate_phdr(find_segment, &search))
        return false;
    /* Some linkers put the table on a page with code. */
    int protection =
        PROT_READ | (search.flags & PF_X ? PROT_EXEC : 0) | (search.flags & PF_W ? PROT_WRITE : 0);
    if (mprotect(page, 1, protection | PROT_WRITE) != 0)
        return false;
    __atomic_store_n(&versions[index], wanted, __ATOMIC_RELAXED);
    mprotect(page, 1, protection);
    return true;
}

static bool starts_with(const char *text, const char *prefix)
{
    return *text == *prefix && strncmp(text, prefix, strlen(prefix)) == 0;
}

bool tw_object_imports(const struct link_map *object, const char *prefix)
{
    struct tables tables = tables_of(object);
    /* The GNU table's first symbol comes after the undefined ones; the old table counts all. */
    const uint32_t *hash = tables.gnu_hash ? tables.gnu_hash : tables.old_hash;
    for (uint32_t index = 1; hash && index < hash[1]; index++)
        if (tables.symbols[index].st_shndx == SHN_UNDEF &&
            starts_with(tables.names + tables.symbols[index].st_name, prefix))
            return true;
    return false;
}

/* Only then does the loader put its resolver in the third word of this table. */
bool tw_object_is_lazy(const struct link_map *object)
{
    const uintptr_t *table = dynamic_table(object, DT_PLTGOT);
    return table && dynamic_value(object, DT_PLTRELSZ) > 0 && table[2] != 0;
}

bool tw_object_next_mpi_slot(const struct link_map *object, struct tw_slot *slot)
{
    struct tables tables = tables_of(object);
    const ElfW(Rela) *calls = dynamic_table(object, DT_JMPREL);
    const ElfW(Rela) *others = dynamic_table(object, DT_RELA);
    if (!tables.symbols)
        return false;
    if (dynamic_value(object, DT_PLTREL) != DT_RELA)
        calls = NULL;
    size_t call_count = calls ? dynamic_value(object, DT_PLTRELSZ) / sizeof *calls : 0;
    size_t other_count = others ? dynamic_value(object, DT_RELASZ) / sizeof *others : 0;
    size_t nameless = dynamic_value(object, DT_RELACOUNT); /* these come first, and are most */
    while (slot->next < call_count || slot->next - call_count + nameless < other_count) {
        size_t at = slot->next++;
        const ElfW(Rela) *entry =
            at < call_count ? &calls[at] : &others[at - call_count + nameless];
        slot->name = tables.names + tables.symbols[ELF64_R_SYM(entry->r_info)].st_name;
        slot->address = object->l_addr + entry->r_offset;
        const char *name = slot->name + (slot->name[0] == 'P');
        if ((starts_with(name, "MPI_") || starts_with(name, "MPIX_")) &&
            slot->address % sizeof(uintptr_t) == 0)
            return true;
    }
    return false;
}

const struct link_map *tw_slot_bound_to(const struct tw_slot *slot)
{
    return tw_object_at(tw_word_at(slot->address));
}

void tw_slot_bind(const struct tw_slot *slot, uintptr_t definition)
{
    const uintptr_t page_size = getpagesize(), page = slot->address & -page_size;
    struct segment_search search = {.address = slot->address, .type = PT_GNU_RELRO};
    bool is_relro = dl_iterate_phdr(find_segment, &search) && page + page_size <= search.end;
    /* The loader makes such a page read-only when it has done, which might be just now. */
    if (is_relro == tw_is_writable(slot->address) ||
        (is_relro && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0))
        return;
    __atomic_store_n((uintptr_t *)slot->address, definition, __ATOMIC_RELAXED);
    if (is_relro)
        mprotect((void *)page, page_size, PROT_READ);
}
