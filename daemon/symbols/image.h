/* image.h: an object's file with its debug data, as a `typewatch symbolize` child holds it. */
#ifndef TW_SYMBOLS_IMAGE_H
#define TW_SYMBOLS_IMAGE_H

#include "symbols/elf_file.h"
#include "symbols/place.h"

struct tw_image;

/* Takes over `file`, also when it returns NULL for want of memory. */
struct tw_image *tw_image_open(struct tw_elf_file *file, const struct tw_query *query);
void tw_image_close(struct tw_image *image); /* takes NULL */

/* Whether it was opened from a file in this state, and will do for `query`. */
bool tw_image_serves(struct tw_image *image, const struct stat *status,
                     const struct tw_query *query);

/* Whether it is, beyond doubt, the file that the rank loaded. */
bool tw_image_was_loaded(const struct tw_image *image, const struct tw_wire_module *module);

/* Whether one of its files was written to since they were opened: then nothing read is valid. */
bool tw_image_has_changed(const struct tw_image *image);

void tw_image_describe(struct tw_image *image, uint64_t offset, struct tw_place *place);

#endif
