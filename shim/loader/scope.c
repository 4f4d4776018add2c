#include "shim/loader/scope.h"

#include <stdatomic.h>
#include <stddef.h>

#include "shim/host/reader.h"

/* glibc keeps, in the link map of the executable and of each object that dlopen was given, the
 * objects that are searched for it. The executable's are the global ones. No header declares these
 * fields. They have had this shape for decades, but a table before them grows. */
struct private_fields {
    const ElfW(Phdr) * segments;
    ElfW(Addr) entry;
    ElfW(Half) segment_count, dynamic_count;
    const struct link_map *const *searched;
    unsigned searched_count;
};

enum {
    FARTHEST_FIELDS = 1024 /* bytes into a link map; they are at 704 in glibc 2.36 */
};

static atomic_size_t fields_offset; /* 0 if they were not found */

struct visit {
    void (*visit)(void *);
    void *data;
    struct tw_loader_counts counts;
};

/* The objects of one search, in order. dlopen may be changing them, so each is checked. */
struct cursor {
    struct tw_reader reader;
    uintptr_t at, end;
    const struct link_map *unlisted; /* goes through all objects, where the lists are not known */
};

const struct link_map *tw_loader_first(void)
{
    return _r_debug.r_map;
}

static void locate_fields(const struct dl_phdr_info *executable)
{
    uintptr_t map = (uintptr_t)tw_loader_first(), first;
    struct tw_reader reader = {0};
    for (size_t offset = sizeof(struct link_map); offset < FARTHEST_FIELDS; offset += sizeof map) {
        const struct private_fields *fields = (const void *)(map + offset);
        if (!tw_is_readable(map + offset, sizeof *fields))
            return;
        if (fields->segments == executable->dlpi_phdr &&
            fields->segment_count == executable->dlpi_phnum &&
            tw_reader_read(&reader, (uintptr_t)fields->searched, &first) && first == map) {
            fields_offset = offset;
            return;
        }
    }
}

static int visit_once(struct dl_phdr_info *executable, size_t size, void *data)
{
    struct visit *visit = data;
    (void)size;
    visit->counts = (struct tw_loader_counts){executable->dlpi_adds, executable->dlpi_subs};
    if (!visit->visit)
        return 1;
    if (!fields_offset)
        locate_fields(executable);
    visit->visit(visit->data);
    return 1;
}

struct tw_loader_counts tw_loader_visit(void (*visit)(void *), void *data)
{
    struct visit request = {.visit = visit, .data = data};
    dl_iterate_phdr(visit_once, &request);
    return request.counts;
}

const struct link_map *tw_loader_self(void)
{
    const struct link_map *object = tw_loader_first();
    while (object && object->l_ld != _DYNAMIC)
        object = object->l_next;
    return object;
}

_Atomic(const struct link_map *) tw_loader_for_requests;

bool tw_loader_is_own(const struct link_map *object)
{
    return object && (object->l_ld == _DYNAMIC || object == tw_loader_for_requests);
}

const struct link_map *tw_loader_wrapping(const char *name)
{
    const struct link_map *second = tw_loader_for_requests;
    return second && tw_object_symbol(second, name) ? second : tw_loader_self();
}

static bool was_loaded_before(const struct link_map *object, const struct link_map *other)
{
    while (object && object != other)
        object = object->l_next;
    return object != NULL;
}

bool tw_loader_has(const void *object)
{
    return was_loaded_before(tw_loader_first(), object);
}

static struct cursor search_of(const struct link_map *root)
{
    if (!fields_offset)
        return (struct cursor){.unlisted = root == tw_loader_first() ? root : NULL};
    const struct private_fields *fields = (const void *)((uintptr_t)root + fields_offset);
    /* dlopen sets a list before its length, so in this order the count is never too large. */
    size_t count = __atomic_load_n(&fields->searched_count, __ATOMIC_ACQUIRE);
    uintptr_t list = (uintptr_t)__atomic_load_n(&fields->searched, __ATOMIC_RELAXED);
    return (struct cursor){.at = list, .end = list ? list + count * sizeof list : 0};
}

/* The next entry, which must not be followed unless tw_loader_has it. NULL at the end. */
static const struct link_map *next_entry(struct cursor *cursor)
{
    const struct link_map *unlisted = cursor->unlisted;
    uintptr_t entry;
    if (unlisted) {
        cursor->unlisted = unlisted->l_next;
        return unlisted;
    }
    if (cursor->at >= cursor->end || !tw_reader_read(&cursor->reader, cursor->at, &entry))
        return NULL;
    cursor->at += sizeof entry;
    return (const struct link_map *)entry;
}

/* Leaves the cursor just past `object`, or at the end. */
static bool pass(struct cursor *cursor, const struct link_map *object)
{
    const struct link_map *entry;
    while ((entry = next_entry(cursor)) && entry != object)
        continue;
    return entry != NULL;
}

static struct tw_definition next_definition(struct cursor *cursor, const char *name)
{
    for (const struct link_map *object; (object = next_entry(cursor));) {
        uintptr_t address = tw_loader_has(object) ? tw_object_symbol(object, name) : 0;
        if (address)
            return (struct tw_definition){object, address};
    }
    return (struct tw_definition){0};
}

bool tw_scope_includes(const struct link_map *root, const struct link_map *object)
{
    struct cursor cursor = search_of(root);
    return pass(&cursor, object);
}

bool tw_scope_is_global(const struct link_map *object)
{
    return tw_scope_includes(tw_loader_first(), object);
}

const struct link_map *tw_scope_root(const struct link_map *object)
{
    const struct link_map *root = tw_loader_first()->l_next;
    while (root && !tw_scope_includes(root, object))
        root = root->l_next;
    return root;
}

static struct tw_definition find_locally(const struct link_map *caller, const char *name)
{
    struct tw_definition found = {0};
    for (const struct link_map *root = tw_loader_first()->l_next; root && !found.object;
         root = root->l_next) {
        if (!tw_scope_includes(root, caller))
            continue;
        struct cursor cursor = search_of(root);
        do
            found = next_definition(&cursor, name);
        while (found.object && was_loaded_before(found.object, tw_loader_wrapping(name)));
    }
    return found;
}

struct tw_definition tw_scope_find(const struct link_map *caller, const char *name)
{
    struct cursor cursor = search_of(tw_loader_first());
    pass(&cursor, tw_loader_wrapping(name));
    struct tw_definition global = next_definition(&cursor, name);
    /* A private caller has been bound to its own libraries before a later global one came. */
    if (!caller ||
        (global.object && (was_loaded_before(global.object, caller) || tw_scope_is_global(caller))))
        return global;
    struct tw_definition local = find_locally(caller, name);
    return local.object ? local : global;
}

bool tw_scope_is_alike_for_all(const char *name)
{
    const struct link_map *object = tw_loader_wrapping(name);
    while (object && (object = object->l_next) && !tw_object_symbol(object, name))
        continue;
    return object && object == tw_scope_find(NULL, name).object;
}

struct question {
    const char *name;
    uintptr_t address;
};

static void find_global(void *data)
{
    struct question *question = data;
    struct cursor cursor = search_of(tw_loader_first());
    question->address = next_definition(&cursor, question->name).address;
}

void *tw_loader_global_symbol(const char *name)
{
    struct question question = {.name = name};
    tw_loader_visit(find_global, &question);
    return (void *)question.address;
}
