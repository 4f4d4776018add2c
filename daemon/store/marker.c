#include "store/marker.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>

#include "base/clock.h"
#include "model/resource.h"

#define TIME_LIMIT_NAME "time-limit"

enum {
    VERSION = 1,
    MAX_BYTES = 4096,
};

/* Returns whether there is such a file. *marker is NULL unless it can be understood. */
static bool read_marker(struct tw_store *store, const char *id, const char *name,
                        json_object **marker)
{
    struct tw_path directory = tw_store_job_directory(store, id);
    /* NFS remembers a missing file for up to a minute, unless its directory is opened. */
    tw_file_close(open(directory.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    size_t size;
    char *text = tw_file_read(tw_path("%s/%s" TW_MARKER_SUFFIX, directory.text, name).text,
                              MAX_BYTES, &size, NULL);
    bool exists = text || errno == EFBIG;
    *marker = text ? tw_json_parse(text, size, NULL) : NULL;
    free(text);
    if (tw_json_int(*marker, "version") != VERSION) {
        json_object_put(*marker);
        *marker = NULL;
    }
    return exists;
}

/* Takes over `marker`. */
static int write_marker(struct tw_store *store, const char *id, const char *name,
                        json_object *marker, enum tw_file_put how, struct tw_error *error)
{
    struct tw_path directory = tw_store_job_directory(store, id);
    tw_json_set_int(marker, "version", VERSION);
    const char *text = tw_json_dump(marker);
    int result = -1;
    errno = ENOMEM;
    if (!text)
        tw_fail(error, "no memory left to write in %s", directory.text);
    else if (tw_file_make_directories(directory.text, 0700, error) == 0)
        result = tw_file_put(tw_path("%s/%s" TW_MARKER_SUFFIX, directory.text, name).text, text,
                             strlen(text), 0600, how, error);
    int cause = errno;
    json_object_put(marker);
    errno = cause;
    return result;
}

/* In milliseconds since 1970: the document's times are whole seconds. */
static void set_time(json_object *marker, const char *key, double time)
{
    tw_json_set_int(marker, key, llround((time + tw_clock_lead()) * 1e3));
}

static double time_of(const json_object *marker, const char *key)
{
    return (double)tw_json_int(marker, key) / 1e3 - tw_clock_lead();
}

bool tw_marker_read_signal(struct tw_store *store, const char *id, int index,
                           struct tw_signal_decision *decision)
{
    json_object *marker;
    bool exists = read_marker(store, id, tw_text_phrase("signal-%d", index).text, &marker);
    *decision = (struct tw_signal_decision){tw_json_int(marker, "number"), time_of(marker, "time"),
                                            time_of(marker, "started_before"),
                                            tw_resource_named(tw_json_string(marker, "resource")),
                                            tw_json_double(marker, "seconds_left")};
    if (decision->resource < 0 || decision->number < 0 || decision->number > INT32_MAX)
        decision->number = 0;
    json_object_put(marker);
    return exists;
}

int tw_marker_write_signal(struct tw_store *store, const char *id, int index,
                           const struct tw_signal_decision *decision, struct tw_error *error)
{
    json_object *marker = tw_json_object();
    tw_json_set_int(marker, "number", decision->number);
    set_time(marker, "time", decision->time);
    set_time(marker, "started_before", decision->started_before);
    tw_json_set_string(marker, "resource", tw_resource_name(decision->resource));
    tw_json_set_double(marker, "seconds_left", decision->seconds_left);
    return write_marker(store, id, tw_text_phrase("signal-%d", index).text, marker, TW_FILE_CREATE,
                        error);
}

double tw_marker_read_time_limit(struct tw_store *store, const char *id, const char *scheduler_id)
{
    json_object *marker;
    read_marker(store, id, TIME_LIMIT_NAME, &marker);
    double time = tw_json_is(marker, "scheduler_id", scheduler_id) ? time_of(marker, "time") : 0;
    json_object_put(marker);
    return fmax(0, time);
}

int tw_marker_write_time_limit(struct tw_store *store, const char *id, const char *scheduler_id,
                               double time_limit, struct tw_error *error)
{
    json_object *marker = tw_json_object();
    tw_json_set_string(marker, "scheduler_id", scheduler_id);
    set_time(marker, "time", time_limit);
    return write_marker(store, id, TIME_LIMIT_NAME, marker, TW_FILE_REFRESH, error);
}
