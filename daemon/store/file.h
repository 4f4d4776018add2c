/* file.h: one job document in a file. Damaged, foreign and newer ones are refused by name. */
#ifndef TW_STORE_FILE_H
#define TW_STORE_FILE_H

#include "store/stack_cache.h"

enum {
    TW_REPORT_MAX_BYTES = 1 << 30
};

/* `name` is what errors call the text. On failure errno is EINVAL. */
json_object *tw_report_parse(const char *text, size_t size, const char *name,
                             struct tw_error *error);

json_object *tw_report_read(const char *path, struct tw_error *error);

/* The same, but quicker for one of many nodes' files. `cache` may be NULL. */
json_object *tw_report_read_next(struct tw_stack_cache *cache, const char *path,
                                 struct tw_error *error);

/* Several nodes' files, or just one, as one document. */
json_object *tw_report_read_merged(char *const paths[], size_t count, struct tw_error *error);

#endif
