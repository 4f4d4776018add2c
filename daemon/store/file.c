#include "store/file.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "document/document.h"
#include "merge/merge.h"

#define HOW_TO_GET_ONE "'typewatch run --report FILE' writes one"
#define HOW_TO_MEND "copy it again, or write a new one with 'typewatch report JOB --format json'"

static int check(const json_object *document, const char *name, struct tw_error *error)
{
    long long schema = tw_json_int(document, "schema");
    if (!tw_json_get(document, "schema"))
        return tw_fail(error, "%s is JSON, but not a typewatch report; " HOW_TO_GET_ONE, name);
    if (schema > TW_DOCUMENT_SCHEMA)
        return tw_fail(error,
                       "%s has schema %lld and this typewatch (" TW_VERSION
                       ") reads up to %d; open it with a newer release",
                       name, schema, TW_DOCUMENT_SCHEMA);
    const char *field = schema < 1 ? "schema" : tw_fields_find_damage(tw_job_fields, document);
    if (field)
        return tw_fail(error, "%s is damaged (its \"%s\" is missing or malformed); " HOW_TO_MEND,
                       name, field);
    return 0;
}

json_object *tw_report_parse(struct tw_stack_cache *cache, const char *text, size_t size,
                             const char *name, struct tw_error *error)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    size_t start = size >= 3 && memcmp(text, byte_order_mark, 3) == 0 ? 3 : 0;
    while (start < size && text[start] && strchr(" \t\r\n", text[start]))
        start++;
    struct tw_error cause;
    json_object *document = tw_stack_cache_parse(cache, text + start, size - start, &cause);
    if (document && check(document, name, error) == 0)
        return document;
    if (start == size)
        tw_fail(error, "%s is empty; " HOW_TO_MEND, name);
    else if (!document && text[start] != '{')
        tw_fail(error, "%s is not a typewatch report, which is JSON; " HOW_TO_GET_ONE, name);
    else if (!document)
        tw_fail(error, "%s is damaged (%s); " HOW_TO_MEND, name, cause.text);
    json_object_put(document);
    errno = EINVAL;
    return NULL;
}

json_object *tw_report_read(struct tw_stack_cache *cache, const char *path, struct tw_error *error)
{
    size_t size;
    char *text = tw_file_read(path, TW_REPORT_MAX_BYTES, &size, error);
    json_object *document = text ? tw_report_parse(cache, text, size, path, error) : NULL;
    int failure = errno;
    free(text);
    errno = failure;
    return document;
}

json_object *tw_report_read_merged(char *const paths[], size_t count, struct tw_error *error)
{
    struct tw_merge merge = {0};
    struct tw_stack_cache cache = {0};
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        json_object *document = tw_report_read(count > 1 ? &cache : NULL, paths[i], error);
        result = document ? tw_merge_add(&merge, document, paths[i], error) : -1;
    }
    tw_stack_cache_clear(&cache);
    json_object *job = tw_merge_finish(&merge);
    if (result == 0)
        return job;
    json_object_put(job);
    return NULL;
}
