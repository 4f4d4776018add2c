#include "store/file.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/json_read.h"
#include "document/document.h"
#include "store/node_files.h"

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

/* Returns the first byte of the text proper, and leaves it unread. */
static int skip_preamble(FILE *in)
{
    const char *mark = "\xef\xbb\xbf"; /* of the byte order */
    int first = getc(in), matched = 0;
    for (; mark[matched] && first == (unsigned char)mark[matched]; matched++)
        first = getc(in);
    if (matched > 0 && mark[matched])
        first = (unsigned char)*mark;
    while (first > 0 && strchr(" \t\r\n", first))
        first = getc(in);
    return ungetc(first, in);
}

json_object *tw_report_parse(FILE *in, json_object *spare, const char *name, struct tw_error *error)
{
    struct tw_error cause;
    int first = skip_preamble(in);
    json_object *document = tw_json_read_into(in, spare, &cause);
    if (!document && errno == ENOMEM) {
        tw_fail(error, "cannot read %s: %s", name, strerror(errno));
        return NULL;
    }
    if (document && check(document, name, error) == 0)
        return document;
    if (first == EOF)
        tw_fail(error, "%s is empty; " HOW_TO_MEND, name);
    else if (!document && first != '{')
        tw_fail(error, "%s is not a typewatch report, which is JSON; " HOW_TO_GET_ONE, name);
    else if (!document)
        tw_fail(error, "%s is damaged (%s); " HOW_TO_MEND, name, cause.text);
    json_object_put(document);
    errno = EINVAL;
    return NULL;
}

struct reading {
    const char *path;
    struct tw_error *error;
    json_object *document; /* at first the spare one */
};

static int parse(FILE *in, void *context)
{
    struct reading *reading = context;
    reading->document = tw_report_parse(in, reading->document, reading->path, reading->error);
    return !reading->document && errno == ENOMEM ? -1 : 0;
}

json_object *tw_report_read_into(const char *path, json_object *spare, struct tw_error *error)
{
    struct reading reading = {path, error, spare};
    int failure = tw_file_scan(path, TW_REPORT_MAX_BYTES, parse, &reading, error) == 0 ? 0 : errno;
    if (failure)
        json_object_put(reading.document);
    errno = failure ? failure : EINVAL;
    return failure ? NULL : reading.document;
}

json_object *tw_report_read(const char *path, struct tw_error *error)
{
    return tw_report_read_into(path, NULL, error);
}

static json_object *read_file(const char *path, json_object *spare, const void *context,
                              struct tw_error *error)
{
    (void)context;
    return tw_report_read_into(path, spare, error);
}

json_object *tw_report_read_merged(char *const paths[], size_t count, struct tw_error *error)
{
    struct tw_merge merge = {0};
    struct tw_node_files files = {paths, count, read_file, .may_use_threads = true,
                                  .stops_at_failure = true};
    int failure = tw_node_files_add(&files, &merge, error);
    json_object *job = tw_merge_finish(&merge);
    if (!failure)
        return job;
    json_object_put(job);
    return NULL;
}
