#include "symbols/debug_file.h"

#include <elfutils/libdwelf.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "shim/common/wire.h"

#define SYSTEM_DIRECTORY "/usr/lib/debug"

static bool is_in_system_directory(const char *path)
{
    return strncmp(path, SYSTEM_DIRECTORY "/", sizeof SYSTEM_DIRECTORY) == 0 &&
           !strstr(path, "/../");
}

/* The CRC-32 that a debug link holds. */
static uint32_t checksum(const struct tw_elf_file *file)
{
    uint32_t table[256];
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = (table[i] >> 1) ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    size_t size = 0;
    const unsigned char *bytes = (const unsigned char *)elf_rawfile(file->elf, &size);
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; bytes && i < size; i++)
        sum = table[(sum ^ bytes[i]) & 0xff] ^ (sum >> 8);
    return ~sum;
}

/* The build id decides; where the object has none, `sum` does. */
static struct tw_elf_file *open_matching(const char *path, const void *id, size_t size,
                                         uint32_t sum)
{
    struct tw_elf_file *file = tw_elf_file_open(path);
    if (!file)
        return NULL;
    const void *found;
    if (size ? tw_elf_file_build_id(file, &found) == size && memcmp(found, id, size) == 0
             : checksum(file) == sum)
        return file;
    tw_elf_file_close(file);
    return NULL;
}

struct tw_elf_file *tw_debug_file_by_build_id(const void *id, size_t size)
{
    if (size < 2 || size > TW_WIRE_MAX_BUILD_ID)
        return NULL;
    char digits[2 * TW_WIRE_MAX_BUILD_ID + 1], path[PATH_MAX];
    for (size_t i = 0; i < size; i++)
        snprintf(digits + 2 * i, 3, "%02x", ((const unsigned char *)id)[i]);
    snprintf(path, sizeof path, SYSTEM_DIRECTORY "/.build-id/%.2s/%s.debug", digits, digits + 2);
    return open_matching(path, id, size, 0);
}

static struct tw_elf_file *follow_link(const struct tw_elf_file *object, const char *path,
                                       bool may_open_paths)
{
    static const struct {
        const char *before, *after;
    } places[] = {{"", ""}, {"", ".debug/"}, {SYSTEM_DIRECTORY, ""}};
    GElf_Word sum;
    const char *name = dwelf_elf_gnu_debuglink(object->elf, &sum);
    const void *id = NULL;
    size_t size = tw_elf_file_build_id(object, &id);
    for (size_t i = 0; name && i < sizeof places / sizeof *places; i++) {
        char candidate[PATH_MAX];
        int length = snprintf(candidate, sizeof candidate, "%s%.*s%s%s", places[i].before,
                              (int)(tw_text_basename(path) - path), path, places[i].after, name);
        if (length >= PATH_MAX || !(may_open_paths || is_in_system_directory(candidate)))
            continue;
        struct tw_elf_file *file = open_matching(candidate, id, size, sum);
        /* A link may bear the object's own name. */
        if (file && tw_elf_file_has_debug_data(file))
            return file;
        tw_elf_file_close(file);
    }
    return NULL;
}

struct tw_elf_file *tw_debug_file_find(const struct tw_elf_file *object, const char *path,
                                       bool may_open_paths)
{
    const void *id = NULL;
    size_t size = tw_elf_file_build_id(object, &id);
    struct tw_elf_file *file = tw_debug_file_by_build_id(id, size);
    if (!file)
        file = follow_link(object, path, may_open_paths);
    char real[PATH_MAX];
    if (!file && may_open_paths && realpath(path, real) && strcmp(real, path) != 0)
        file = follow_link(object, real, true);
    return file;
}

struct tw_elf_file *tw_debug_file_supplement(const char *name, const void *id, size_t size)
{
    struct tw_elf_file *file = tw_debug_file_by_build_id(id, size);
    return file || !is_in_system_directory(name) ? file : open_matching(name, id, size, 0);
}
