/* file.h: one job document in a file. Damaged, foreign and newer ones are refused by name. */
#ifndef TW_STORE_FILE_H
#define TW_STORE_FILE_H

#include <stdio.h>

#include "base/json.h"

enum {
    TW_REPORT_MAX_BYTES = 1 << 30
};

/* `name` is what errors call the text. On failure errno is EINVAL, or ENOMEM. `spare` is as for
 * tw_json_read_into. */
json_object *tw_report_parse(FILE *in, json_object *spare, const char *name,
                             struct tw_error *error);

json_object *tw_report_read(const char *path, struct tw_error *error);
json_object *tw_report_read_into(const char *path, json_object *spare, struct tw_error *error);

/* Several nodes' files, or just one, as one document. */
json_object *tw_report_read_merged(char *const paths[], size_t count, struct tw_error *error);

#endif
