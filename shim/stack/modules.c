#include "shim/stack/modules.h"

#include <limits.h>
#include <link.h>
#include <sys/param.h>
#include <unistd.h>

#include "shim/common/hash.h"
#include "shim/core/journal.h"
#include "shim/core/lock.h"
#include "shim/guest.h"
#include "shim/loader/scope.h"
#include "shim/mpi/library.h"
#include "shim/stack/cache.h"
#include "shim/stack/maps.h"

struct known {
    struct tw_module module;
    uint64_t load;     /* tells this load from any other */
    uint64_t identity; /* tells this file from any other; 0 if it has no build id */
    uint64_t unloads;  /* the loader's count when it was last seen loaded */
    bool loaded;
};

/* Under tw_lock. An index is a module's id. */
static struct known known[TW_WIRE_MAX_MODULES];
static uint32_t known_count;
static uint64_t swept_unloads;
static struct known shim[2]; /* it and the library for requests have no record, and so no id */

struct sighting {
    uintptr_t address;
    bool first;
    struct known found;
    struct tw_wire_module record;
    char path[PATH_MAX];
};

static size_t padded(size_t size)
{
    return (size + 3) & ~(size_t)3;
}

static size_t find_build_id(const struct dl_phdr_info *object, const void **id)
{
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        const char *at = (const char *)(object->dlpi_addr + segment->p_vaddr);
        const char *end = at + (segment->p_type == PT_NOTE ? segment->p_memsz : 0);
        while (end - at >= (ptrdiff_t)sizeof(ElfW(Nhdr))) {
            const ElfW(Nhdr) *note = (const void *)at;
            const char *name = (const char *)(note + 1);
            *id = name + padded(note->n_namesz);
            at = (const char *)*id + padded(note->n_descsz);
            if (at <= end && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 &&
                memcmp(name, "GNU", 4) == 0 && note->n_descsz <= TW_WIRE_MAX_BUILD_ID)
                return note->n_descsz;
        }
    }
    *id = "";
    return 0;
}

static uint64_t load_of(const struct dl_phdr_info *object)
{
    const void *id;
    size_t size = find_build_id(object, &id);
    uint64_t hash = tw_hash_number(tw_hash_bytes(TW_HASH_START, id, size), object->dlpi_addr);
    return tw_hash_string(hash, object->dlpi_name);
}

static struct tw_module extent_of(const struct dl_phdr_info *object)
{
    struct tw_module module = {.start = UINTPTR_MAX, .bias = object->dlpi_addr, .id = TW_WIRE_NONE};
    for (const ElfW(Phdr) *segment = object->dlpi_phdr;
         segment < object->dlpi_phdr + object->dlpi_phnum; segment++) {
        uintptr_t start = module.bias + segment->p_vaddr, end = start + segment->p_memsz;
        if (segment->p_type == PT_LOAD) {
            module.start = MIN(start, module.start);
            module.end = MAX(end, module.end);
        } else if (segment->p_type == PT_GNU_EH_FRAME) {
            module.unwind_index = (const void *)start;
        }
    }
    return module;
}

/* Open MPI keeps MPI-IO in plugins, which make datatypes of their own. */
bool tw_module_is_mpi_plugin(const char *path)
{
    const char *name = basename(path);
    return tw_mpi.abi == TW_ABI_OPEN_MPI &&
           (strncmp(name, "mca_", 4) == 0 || strncmp(name, "libmca_common_", 14) == 0);
}

static int describe(struct dl_phdr_info *object, size_t size, void *data)
{
    struct sighting *sighting = data;
    struct tw_module module = extent_of(object);
    bool is_main = sighting->first;
    (void)size;
    sighting->first = false;
    if (!tw_module_holds(&module, sighting->address))
        return 0;
    const struct link_map *second = tw_loader_for_requests;
    module.is_shim = !is_main && (tw_module_holds(&module, (uintptr_t)&known_count) ||
                                  (second && tw_module_holds(&module, (uintptr_t)second->l_ld)));
    if (is_main)
        module.flags = TW_MODULE_MAIN;
    else if (tw_module_holds(&module, tw_mpi.code) || tw_module_is_mpi_plugin(object->dlpi_name))
        module.flags = TW_MODULE_MPI;
    const void *id;
    sighting->record =
        (struct tw_wire_module){.flags = module.flags, .build_id_size = find_build_id(object, &id)};
    memcpy(sighting->record.build_id, id, sighting->record.build_id_size);
    sighting->found = (struct known){module, load_of(object), 0, object->dlpi_subs, true};
    snprintf(sighting->path, sizeof sighting->path, "%s", object->dlpi_name);
    return 1;
}

/* The loader's name may be relative to a directory that the program has left, or empty. */
static void locate_file(struct sighting *sighting)
{
    struct tw_wire_module *record = &sighting->record;
    if (!tw_maps_find(sighting->address, sighting->path, sizeof sighting->path, &record->inode) &&
        record->flags & TW_MODULE_MAIN) {
        ssize_t length = readlink(TW_OWN_EXECUTABLE, sighting->path, sizeof sighting->path - 1);
        sighting->path[length > 0 ? length : 0] = '\0';
    }
    if (record->build_id_size)
        sighting->found.identity =
            tw_hash_string(tw_hash_bytes(TW_HASH_START, record, sizeof *record), sighting->path);
    record->loaded_ns = tw_nanoseconds(CLOCK_REALTIME);
}

static const struct known *find_loaded(uintptr_t address)
{
    for (size_t i = 0; i < sizeof shim / sizeof *shim; i++)
        if (tw_module_holds(&shim[i].module, address))
            return &shim[i];
    for (uint32_t id = 0; id < known_count; id++)
        if (known[id].loaded && tw_module_holds(&known[id].module, address))
            return &known[id];
    return NULL;
}

static uint32_t publish(struct sighting *sighting)
{
    size_t path_size = strlen(sighting->path) + 1, size = sizeof sighting->record + path_size;
    struct tw_wire_module *record =
        known_count < TW_WIRE_MAX_MODULES ? tw_journal_reserve(size) : NULL;
    if (!record) {
        tw_journal_note_gap(TW_GAP_SITE_LIMIT);
        return TW_WIRE_NONE;
    }
    *record = sighting->record;
    record->id = known_count++;
    memcpy(record + 1, sighting->path, path_size);
    tw_journal_publish(&record->header, TW_WIRE_MODULE, 0, size);
    return record->id;
}

/* A plugin that is loaded again and again keeps its id, and so its sites. */
static struct tw_module enter(struct sighting *sighting)
{
    const struct known *meanwhile = find_loaded(sighting->address);
    if (meanwhile)
        return meanwhile->module;
    struct known *found = &sighting->found;
    uint32_t id = found->identity ? 0 : known_count;
    while (id < known_count && (known[id].loaded || known[id].identity != found->identity))
        id++;
    found->module.id = id < known_count ? id : publish(sighting);
    if (found->module.id != TW_WIRE_NONE)
        known[id] = *found;
    return found->module;
}

static __attribute__((noinline)) struct tw_module discover(uintptr_t address)
{
    struct sighting sighting = {.address = address, .first = true};
    if (!dl_iterate_phdr(describe, &sighting))
        return (struct tw_module){.id = TW_WIRE_NONE};
    bool is_shim = sighting.found.module.is_shim;
    if (!is_shim)
        locate_file(&sighting);
    bool is_second = !tw_module_holds(&sighting.found.module, (uintptr_t)&known_count);
    tw_lock();
    struct tw_module module =
        is_shim ? (shim[is_second] = sighting.found).module : enter(&sighting);
    tw_unlock();
    return module;
}

struct tw_module tw_module_at(uintptr_t address)
{
    tw_lock();
    const struct known *found = find_loaded(address);
    struct tw_module module = found ? found->module : (struct tw_module){0};
    tw_unlock();
    return found ? module : discover(address);
}

void tw_module_report_bypass(const char *path)
{
    struct sighting sighting = {.record.flags = TW_MODULE_BYPASSES};
    uint64_t identity = tw_hash_string(TW_HASH_START, path);
    snprintf(sighting.path, sizeof sighting.path, "%s", path);
    tw_lock();
    uint32_t id = 0;
    while (id < known_count && known[id].identity != identity)
        id++;
    if (id == known_count && publish(&sighting) != TW_WIRE_NONE)
        known[id].identity = identity;
    tw_journal_note_gap(TW_GAP_BYPASSED);
    tw_unlock();
}

/* The loader holds its list still meanwhile, so every call of one sweep sees the same count. */
static int mark_loaded(struct dl_phdr_info *object, size_t size, void *data)
{
    uint64_t *unloads = data, load = load_of(object);
    (void)size;
    tw_lock();
    bool news = object->dlpi_subs > swept_unloads;
    for (uint32_t id = 0; news && id < known_count; id++)
        if (known[id].load == load)
            known[id].unloads = object->dlpi_subs;
    tw_unlock();
    *unloads = news ? object->dlpi_subs : 0;
    return !news;
}

void tw_modules_sweep(void)
{
    uint64_t unloads = 0;
    dl_iterate_phdr(mark_loaded, &unloads);
    if (unloads == 0)
        return;
    tw_lock();
    bool gone = known_count == TW_WIRE_MAX_MODULES; /* then stacks hold unknown ones too */
    for (uint32_t id = 0; id < known_count; id++)
        if (known[id].loaded && known[id].unloads < unloads) {
            known[id].loaded = false;
            gone = true;
        }
    if (gone)
        tw_stack_cache_invalidate();
    swept_unloads = MAX(unloads, swept_unloads);
    tw_unlock();
}
