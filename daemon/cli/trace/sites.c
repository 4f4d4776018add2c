#include "cli/trace/sites.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/text.h"
#include "ingest/record.h"
#include "shim/common/calls.h"

enum {
    MAX_SITES = TW_WIRE_MAX_SITES + TW_CALL_COUNT /* each call may have an overflow site */
};

struct entry {
    struct tw_record record;  /* points into `bytes` */
    struct tw_object *object; /* of a module */
    bool resolved;
    struct tw_traced_site site;
    char bytes[];
};

static void clear_entries(struct tw_traced_sites *sites, struct tw_list *entries)
{
    for (size_t i = 0; i < entries->count; i++) {
        struct entry *entry = entries->items[i];
        if (entry && entry->object)
            tw_symbols_release_object(sites->symbols, entry->object);
        if (entry)
            tw_stack_clear(&entry->site.stack);
    }
    tw_list_clear(entries, free);
}

void tw_traced_sites_clear(struct tw_traced_sites *sites)
{
    clear_entries(sites, &sites->modules);
    clear_entries(sites, &sites->sites);
}

static struct entry *entry_at(const struct tw_list *entries, int64_t id)
{
    return id >= 0 && (uint64_t)id < entries->count ? entries->items[id] : NULL;
}

/* NULL if the id is taken, or without memory. */
static void **claim(struct tw_list *entries, uint32_t id)
{
    while (entries->count <= id)
        if (tw_list_append(entries, NULL) != 0)
            return NULL;
    return entries->items[id] ? NULL : &entries->items[id];
}

static void **slot_for(struct tw_traced_sites *sites, const struct tw_record *record)
{
    if (record->header.type == TW_WIRE_MODULE && record->module.id < TW_WIRE_MAX_MODULES &&
        record->module.build_id_size <= TW_WIRE_MAX_BUILD_ID)
        return claim(&sites->modules, record->module.id);
    if (record->header.type == TW_WIRE_SITE && record->site.id < MAX_SITES &&
        record->site.call < TW_CALL_COUNT)
        return claim(&sites->sites, record->site.id);
    return NULL;
}

int tw_traced_sites_add(struct tw_traced_sites *sites, const void *bytes, size_t size,
                        struct tw_error *error)
{
    struct entry *entry = calloc(1, sizeof *entry + size);
    if (!entry)
        return tw_fail(error, "more sites than there is memory for");
    memcpy(entry->bytes, bytes, size);
    bool readable = tw_record_read(entry->bytes, size, &entry->record, error) == 0;
    void **slot = readable ? slot_for(sites, &entry->record) : NULL;
    if (!slot) {
        free(entry);
        return readable ? tw_fail(error, "an impossible module or site") : -1;
    }
    *slot = entry;
    return 0;
}

static struct tw_object *object_of(struct tw_traced_sites *sites, struct entry *module)
{
    if (module && !module->object && sites->symbols)
        module->object = tw_symbols_add_object(sites->symbols, geteuid(), &module->record.module,
                                               module->record.strings, -1);
    return module ? module->object : NULL;
}

static void resolve(struct tw_traced_sites *sites, struct entry *entry)
{
    struct tw_raw_frame frames[TW_WIRE_MAX_FRAMES];
    const struct tw_record *record = &entry->record;
    const char *strings = record->strings;
    tw_record_string(&strings); /* the example */
    for (size_t i = 0; i < record->site.frame_count; i++) {
        struct tw_wire_frame frame = tw_record_frame(record, i);
        struct entry *module = entry_at(&sites->modules, frame.module);
        frames[i] =
            (struct tw_raw_frame){.object = object_of(sites, module), .offset = frame.offset};
        if (frame.module == TW_WIRE_SCRIPT) {
            frames[i].function = tw_record_string(&strings);
            frames[i].file = tw_record_string(&strings);
            frames[i].line = frame.line;
        }
        if (!sites->symbols)
            tw_stack_push(
                &entry->site.stack,
                &(struct tw_frame){.function = (char *)frames[i].function,
                                   .file = (char *)frames[i].file,
                                   .object = module ? (char *)module->record.strings : NULL,
                                   .offset = frame.offset,
                                   .line = frames[i].line});
    }
    if (sites->symbols && record->site.frame_count > 0)
        tw_symbols_resolve(sites->symbols, frames, record->site.frame_count, &entry->site.stack);
    tw_stack_site_id(&entry->site.stack, tw_calls[record->site.call].name, entry->site.id);
    entry->resolved = true;
}

struct tw_traced_site *tw_traced_sites_find(struct tw_traced_sites *sites, int64_t id)
{
    struct entry *entry = entry_at(&sites->sites, id);
    if (entry && !entry->resolved)
        resolve(sites, entry);
    return entry ? &entry->site : NULL;
}
