/* file.h: one job document in a file. Damaged, foreign and newer ones are refused by name. */
#ifndef TW_STORE_FILE_H
#define TW_STORE_FILE_H

#include "store/stack_cache.h"

enum {
    TW_REPORT_MAX_BYTES = 1 << 30
};

/* `name` is what errors call the text. On failure errno is EINVAL. */
json_object *tw_report_parse(struct tw_stack_cache *cache, const char *text, size_t size,
                             const char *name, struct tw_error *error);

/* `cache` makes it quicker for one of many nodes' files, and may be NULL. */
json_object *tw_report_read(struct tw_stack_cache *cache, const char *path, struct tw_error *error);

/* Several nodes' files, or just one, as one document. */
json_object *tw_report_read_merged(char *const paths[], size_t count, struct tw_error *error);

#endif
