#include "symbols/protocol.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/descriptor.h"
#include "base/file.h"
#include "symbols/debug_file.h"
#include "symbols/image.h"

enum {
    MAX_IMAGES = 16,
    MAX_ATTEMPTS = 3 /* at a file that changes while it is read */
};

/* `images` has MAX_IMAGES places, of which the most recently used comes first. */
static struct tw_image *move_to_front(struct tw_image **images, size_t index)
{
    struct tw_image *image = images[index];
    memmove(images + 1, images, index * sizeof *images);
    return images[0] = image;
}

/* Takes over `file`, which may be NULL. Returns its image if that is what the rank loaded. */
static struct tw_image *image_of(struct tw_image **images, struct tw_elf_file *file,
                                 const struct tw_query *query)
{
    if (!file)
        return NULL;
    size_t index = 0;
    while (index < MAX_IMAGES &&
           !(images[index] && tw_image_serves(images[index], &file->status, query)))
        index++;
    if (index < MAX_IMAGES) {
        tw_elf_file_close(file);
    } else {
        tw_image_close(images[--index]);
        images[index] = tw_image_open(file, query);
    }
    struct tw_image *image = move_to_front(images, index);
    return image && tw_image_was_loaded(image, &query->module) ? image : NULL;
}

static struct tw_image *find_image(struct tw_image **images, const struct tw_query *query,
                                   int parked)
{
    struct tw_image *image = NULL;
    int fd = parked < 0 ? -1 : tw_descriptor_unpark(parked);
    if (fd >= 0)
        image = image_of(images, tw_elf_file_adopt(fd), query);
    if (!image && query->may_open_paths)
        image = image_of(images, tw_elf_file_open(query->path), query);
    if (!image)
        image = image_of(
            images, tw_debug_file_by_build_id(query->module.build_id, query->module.build_id_size),
            query);
    return image;
}

static struct tw_place *look_up(struct tw_image **images, const struct tw_query *query, int parked)
{
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        struct tw_image *image = find_image(images, query, parked);
        struct tw_place *place = image ? tw_place_create() : NULL;
        if (!place)
            break;
        tw_image_describe(image, query->offset, place);
        if (!tw_image_has_changed(image))
            return place;
        tw_place_release(place);
    }
    return NULL;
}

static int answer(int socket, const struct tw_place *place)
{
    json_object *json = place ? tw_place_to_json(place) : NULL;
    const char *text = json ? tw_json_dump(json) : NULL;
    if (!text || strlen(text) > TW_SYMBOLS_MAX_ANSWER)
        text = "{}";
    int result = tw_descriptor_send(socket, text, strlen(text), -1);
    json_object_put(json);
    return result;
}

int tw_service_run(int socket, struct tw_error *error)
{
    if (answer(socket, NULL) != 0)
        return tw_fail(error, "symbolize: no daemon is on stdin (%s); only typewatch runs this",
                       strerror(errno));
    struct tw_image *images[MAX_IMAGES] = {0};
    struct tw_query query;
    int parked, result = 0;
    while (result == 0 &&
           tw_descriptor_receive(socket, &query, sizeof query, 0, &parked) == sizeof query) {
        query.path[sizeof query.path - 1] = '\0';
        struct tw_place *place = look_up(images, &query, parked);
        tw_file_close(parked);
        result = answer(socket, place);
        tw_place_release(place);
    }
    for (size_t i = 0; i < MAX_IMAGES; i++)
        tw_image_close(images[i]);
    return 0;
}
