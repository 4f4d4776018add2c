#include "symbols/object.h"

#include <limits.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/descriptor.h"
#include "base/file.h"
#include "base/text.h"
#include "shim/common/hash.h"

/* For this long, later ranks share an object's failure instead of each waiting for their own. */
#define RETRY_SECONDS 60.0

static void destroy(struct tw_object *object)
{
    tw_file_close(object->parked);
    free(object->path);
    free(object->shown_path);
    free(object);
}

void tw_objects_clear(struct tw_objects *objects)
{
    for (size_t i = 0; i < TW_OBJECT_BUCKETS; i++)
        for (struct tw_object *object = LIST_FIRST(&objects->buckets[i]), *next; object;
             object = next) {
            next = LIST_NEXT(object, in_bucket);
            destroy(object);
        }
    pthread_mutex_destroy(&objects->lock);
}

/* Only a build id proves that two ranks loaded the same code. Without one each rank has its own
 * object, and they meet in the cache once a child has examined the file. */
static bool can_share(const struct tw_object *object, uid_t owner,
                      const struct tw_wire_module *module, const char *path)
{
    const struct tw_wire_module *known = &object->module;
    return module->build_id_size && object->owner == owner && known->inode == module->inode &&
           known->flags == module->flags && known->build_id_size == module->build_id_size &&
           memcmp(known->build_id, module->build_id, known->build_id_size) == 0 &&
           strcmp(object->path, path) == 0 &&
           (object->gave_up == 0 || tw_clock_now() < object->gave_up + RETRY_SECONDS);
}

static struct tw_object *create(uid_t owner, const struct tw_wire_module *module, const char *path)
{
    struct tw_object *object = calloc(1, sizeof *object);
    if (!object)
        return NULL;
    object->owner = owner;
    object->module = *module;
    if (module->build_id_size > TW_WIRE_MAX_BUILD_ID)
        object->module.build_id_size = TW_WIRE_MAX_BUILD_ID;
    object->parked = -1;
    object->path = strndup(path, PATH_MAX - 1);
    object->shown_path = tw_text_clean(path, PATH_MAX - 1);
    TAILQ_INIT(&object->waiting);
    if (!object->path || !object->shown_path) {
        destroy(object);
        return NULL;
    }
    object->origin = tw_origin_of_object(object->path, module->flags);
    return object;
}

struct tw_object *tw_objects_add(struct tw_objects *objects, uid_t owner,
                                 const struct tw_wire_module *module, const char *path, int fd)
{
    size_t bucket = tw_hash_string(TW_HASH_START, path) % TW_OBJECT_BUCKETS;
    pthread_mutex_lock(&objects->lock);
    struct tw_object *object = LIST_FIRST(&objects->buckets[bucket]);
    while (object && !can_share(object, owner, module, path))
        object = LIST_NEXT(object, in_bucket);
    if (!object && (object = create(owner, module, path))) {
        object->serial = ++objects->last_serial;
        LIST_INSERT_HEAD(&objects->buckets[bucket], object, in_bucket);
    }
    if (object) {
        object->references++;
        bool is_read = object->origin != TW_ORIGIN_MPI && object->origin != TW_ORIGIN_MPI4PY;
        if (fd >= 0 && is_read && object->parked < 0)
            object->parked = tw_descriptor_park(fd);
    }
    pthread_mutex_unlock(&objects->lock);
    return object;
}

void tw_objects_hold(struct tw_objects *objects, struct tw_object *object)
{
    if (!object)
        return;
    pthread_mutex_lock(&objects->lock);
    object->references++;
    pthread_mutex_unlock(&objects->lock);
}

void tw_objects_release(struct tw_objects *objects, struct tw_object *object)
{
    if (!object)
        return;
    pthread_mutex_lock(&objects->lock);
    bool last = --object->references == 0;
    if (last)
        LIST_REMOVE(object, in_bucket);
    pthread_mutex_unlock(&objects->lock);
    if (last)
        destroy(object);
}

bool tw_object_same_file(const struct tw_object *a, const struct tw_object *b)
{
    return a->owner == b->owner && a->module.inode == b->module.inode &&
           strcmp(a->path, b->path) == 0;
}
