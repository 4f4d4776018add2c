#include "store/listed.h"

#include <stdlib.h>
#include <string.h>

#include "base/words.h"

enum {
    MOST_TEXT_BYTES = 1024
};

const char *const tw_listed_levels[] = {"ok", "note", "warning", "critical", NULL};

/* The texts that stand at the top level of a document. */
static const char *const keys[] = {
    [TW_LISTED_ID] = "id",
    [TW_LISTED_NAME] = "name",
    [TW_LISTED_SCHEDULER_ID] = "scheduler_id",
    [TW_LISTED_SCHEDULER_ALIAS] = "scheduler_alias",
    [TW_LISTED_USER] = "user",
    [TW_LISTED_STATE] = "state",
    [TW_LISTED_CONDITION] = "condition",
};

struct tw_listed *tw_listed_create(const char *id, const json_object *job, const char *problem)
{
    const char *texts[TW_LISTED_TEXTS];
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        texts[i] = tw_json_text(job, keys[i]);
    texts[TW_LISTED_ID] = id;
    texts[TW_LISTED_LEVEL] = tw_json_text(tw_json_get(job, "headline"), "level");
    texts[TW_LISTED_PROBLEM] = problem;
    size_t size = sizeof(struct tw_listed);
    for (int i = 0; i < TW_LISTED_TEXTS; i++)
        size += strnlen(texts[i], MOST_TEXT_BYTES) + 1;
    struct tw_listed *listed = tw_allocated(calloc(1, size));
    if (!listed)
        return NULL;
    char *end = listed->storage;
    for (int i = 0; i < TW_LISTED_TEXTS; i++) {
        listed->texts[i] = end;
        end = (char *)mempcpy(end, texts[i], strnlen(texts[i], MOST_TEXT_BYTES)) + 1;
    }
    listed->started = tw_json_time(job, "started");
    listed->is_running = tw_json_is(job, "state", "running");
    listed->level = tw_word_index(texts[TW_LISTED_LEVEL], tw_listed_levels);
    return tw_listed_hold(listed);
}

struct tw_listed *tw_listed_hold(struct tw_listed *listed)
{
    listed->references++;
    return listed;
}

void tw_listed_release(void *item)
{
    struct tw_listed *listed = item;
    if (listed && --listed->references == 0) {
        free(listed->head);
        free(listed);
    }
}

json_object *tw_listed_to_json(const struct tw_listed *listed)
{
    json_object *job = tw_json_object();
    for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
        tw_json_set_string(job, keys[i], listed->texts[i]);
    tw_json_set_string(tw_json_set(job, "headline", tw_json_object()), "level",
                       listed->texts[TW_LISTED_LEVEL]);
    tw_json_set_time(job, "started", listed->started);
    return job;
}
