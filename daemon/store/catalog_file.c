#include "store/catalog_file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

enum {
    MOST_BYTES = 1 << 28
};

static struct tw_path path_in(const char *root)
{
    return tw_path("%s/index/catalog", root);
}

/* Whether a job is lost depends on when and where one asks. */
bool tw_catalog_file_takes(const struct tw_listed *listed)
{
    const char *state = listed->texts[TW_LISTED_STATE];
    return listed->stamp && *state && !listed->is_running && strcmp(state, "lost") != 0;
}

static void read_line(const char *line, size_t length, struct tw_list *jobs)
{
    json_object *job = tw_json_parse(line, length, NULL);
    struct tw_listed *listed = tw_listed_create(tw_json_text(job, "id"), job, "");
    if (listed) {
        listed->stamp = tw_json_int(job, "stamp");
        listed->marked = tw_json_int(job, "marked");
        listed->checked = -INFINITY;
    }
    if (listed && (!tw_catalog_file_takes(listed) || tw_list_append(jobs, listed) != 0))
        tw_listed_release(listed);
    json_object_put(job);
}

void tw_catalog_file_read(const char *root, struct tw_list *jobs)
{
    size_t size;
    char *text = tw_file_read(path_in(root).text, MOST_BYTES, &size, NULL);
    for (char *line = text, *end; line && (end = memchr(line, '\n', size - (size_t)(line - text)));
         line = end + 1)
        read_line(line, (size_t)(end - line), jobs);
    free(text);
}

void tw_catalog_file_write(const char *root, const struct tw_list *jobs)
{
    struct tw_buffer lines;
    FILE *out = tw_buffer_open(&lines);
    for (size_t i = 0; out && i < jobs->count; i++) {
        const struct tw_listed *listed = jobs->items[i];
        if (!tw_catalog_file_takes(listed))
            continue;
        json_object *job = tw_listed_to_json(listed);
        tw_json_set_int(job, "stamp", listed->stamp);
        tw_json_set_int(job, "marked", listed->marked);
        const char *line = job ? tw_json_dump(job) : NULL;
        if (line)
            fprintf(out, "%s\n", line);
        json_object_put(job);
    }
    if (tw_buffer_close(&lines) && !tw_allocation_failed())
        tw_file_put(path_in(root).text, lines.text, lines.size, 0600, TW_FILE_REFRESH, NULL);
    free(lines.text);
}
