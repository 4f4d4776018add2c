#include "symbols/image.h"

#include <stdlib.h>

#include "base/list.h"
#include "shim/common/hash.h"
#include "symbols/debug_file.h"
#include "symbols/lines.h"
#include "symbols/names.h"
#include "symbols/origin.h"
#include "symbols/spans.h"

#define FORTRAN_LIBRARIES "lib*@(fort|flang|ifcore|mpifh)*"

struct tw_image {
    struct tw_elf_file *file, *debug_file;
    struct tw_lines *lines;
    struct tw_spans functions; /* the values index `names` */
    struct tw_list names;
    uint64_t identity, searched_for; /* the last query's serial */
    unsigned exports;
    bool may_open_paths, names_only, fortran;
};

static void index_functions(struct tw_image *image)
{
    struct tw_elf_symbols symbols = tw_elf_file_symbols(image->file, SHT_SYMTAB);
    if (!symbols.data)
        symbols = tw_elf_file_symbols(image->debug_file, SHT_SYMTAB);
    if (!symbols.data)
        symbols = tw_elf_file_symbols(image->file, SHT_DYNSYM);
    GElf_Sym symbol;
    for (const char *name; (name = tw_elf_symbols_next(&symbols, &symbol));)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC &&
            tw_list_append(&image->names, (void *)name) == 0)
            tw_spans_add(&image->functions, symbol.st_value, symbol.st_value + symbol.st_size,
                         image->names.count - 1);
    tw_spans_sort(&image->functions);
}

static unsigned find_exports(const struct tw_elf_file *file)
{
    unsigned exports = 0;
    struct tw_elf_symbols symbols = tw_elf_file_symbols(file, SHT_DYNSYM);
    GElf_Sym symbol;
    for (const char *name; (name = tw_elf_symbols_next(&symbols, &symbol));)
        if (tw_origin_is_wrapper(name))
            exports |= *name == 'P' || *name == 'p' ? TW_EXPORTS_PMPI : TW_EXPORTS_MPI;
    return exports;
}

static uint64_t identify(const struct tw_image *image)
{
    uint64_t hash = tw_elf_file_stamp(&image->file->status);
    if (image->debug_file)
        hash = tw_hash_number(hash, tw_elf_file_stamp(&image->debug_file->status));
    hash = tw_hash_number(hash, image->may_open_paths << 1 | image->names_only);
    return (hash ^ hash >> 52) % (UINT64_C(1) << 52) + 1; /* exact in JSON, and never 0 */
}

struct tw_image *tw_image_open(struct tw_elf_file *file, const struct tw_query *query)
{
    struct tw_image *image = calloc(1, sizeof *image);
    if (!image) {
        tw_elf_file_close(file);
        return NULL;
    }
    *image = (struct tw_image){.file = file,
                               .searched_for = query->serial,
                               .exports = find_exports(file),
                               .may_open_paths = query->may_open_paths,
                               .names_only = query->names_only,
                               .fortran = tw_elf_file_needs(file, FORTRAN_LIBRARIES)};
    if (!query->names_only) {
        if (!tw_elf_file_has_debug_data(file))
            image->debug_file = tw_debug_file_find(file, query->path, query->may_open_paths);
        image->lines =
            tw_lines_open(image->debug_file ? image->debug_file : file, query->may_open_paths);
    }
    index_functions(image);
    image->identity = identify(image);
    return image;
}

void tw_image_close(struct tw_image *image)
{
    if (!image)
        return;
    tw_lines_close(image->lines);
    tw_spans_clear(&image->functions);
    tw_list_clear(&image->names, NULL);
    tw_elf_file_close(image->debug_file);
    tw_elf_file_close(image->file);
    free(image);
}

static bool has_gained_debug_file(struct tw_image *image, const struct tw_query *query)
{
    if (image->lines || image->debug_file || image->names_only ||
        image->searched_for == query->serial || tw_elf_file_has_debug_data(image->file))
        return false;
    image->searched_for = query->serial;
    struct tw_elf_file *found = tw_debug_file_find(image->file, query->path, query->may_open_paths);
    bool gained = found != NULL;
    tw_elf_file_close(found);
    return gained;
}

bool tw_image_serves(struct tw_image *image, const struct stat *status,
                     const struct tw_query *query)
{
    return tw_elf_file_stamp(status) == tw_elf_file_stamp(&image->file->status) &&
           image->may_open_paths == query->may_open_paths &&
           image->names_only == query->names_only &&
           !(image->debug_file && tw_elf_file_has_changed(image->debug_file)) &&
           !has_gained_debug_file(image, query);
}

static uint64_t nanoseconds(struct timespec time)
{
    return (uint64_t)time.tv_sec * 1000000000 + time.tv_nsec;
}

bool tw_image_was_loaded(const struct tw_image *image, const struct tw_wire_module *module)
{
    const void *id;
    size_t size = tw_elf_file_build_id(image->file, &id);
    if (size > TW_WIRE_MAX_BUILD_ID)
        size = module->build_id_size ? TW_WIRE_MAX_BUILD_ID : 0;
    if (size || module->build_id_size)
        return size == module->build_id_size && memcmp(id, module->build_id, size) == 0;

    /* `cp -p` writes and leaves an old mtime, so ctime counts too, but for an unlinked file: there
     * it tells of the unlinking, which is how a linker makes room for a new file. */
    const struct stat *status = &image->file->status;
    return status->st_ino == module->inode && nanoseconds(status->st_mtim) <= module->loaded_ns &&
           (status->st_nlink == 0 || nanoseconds(status->st_ctim) <= module->loaded_ns);
}

bool tw_image_has_changed(const struct tw_image *image)
{
    return tw_elf_file_has_changed(image->file) ||
           (image->debug_file && tw_elf_file_has_changed(image->debug_file));
}

static bool is_main(const char *symbol)
{
    return strcmp(symbol, "main") == 0 || strcmp(symbol, "MAIN__") == 0 ||
           strcmp(symbol, "_QQmain") == 0;
}

void tw_image_describe(struct tw_image *image, uint64_t offset, struct tw_place *place)
{
    uint64_t address = offset - 1; /* in the call, not after it */
    const struct tw_span *span = tw_spans_find(&image->functions, address);
    const char *symbol = span ? image->names.items[span->value] : NULL;
    char *function = symbol ? tw_name_from_symbol(symbol, image->fortran) : NULL;
    place->identity = image->identity;
    place->exports = image->exports;
    if (image->lines)
        tw_lines_find(image->lines, address, function, place);
    if (place->depth == 0)
        tw_place_add(place, function, NULL, 0, tw_origin_marks(function, NULL));
    if (place->depth && symbol && is_main(symbol))
        place->frames[place->depth - 1].marks |= TW_MARK_MAIN;
    free(function);
}
