#include "store/merge_cache.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json_read.h"
#include "base/json_write.h"

enum {
    ENTRIES = 16,
    MOST_BYTES = 64 << 20,
};

static struct entry {
    struct tw_merge_key key;
    char *text; /* NULL if it is free */
    size_t size;
    double until, used;
} entries[ENTRIES];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void drop(struct entry *entry)
{
    free(entry->text);
    *entry = (struct entry){0};
}

/* Also drops what has expired, and what was merged from other files of that job. */
static struct entry *look_up(struct tw_merge_key key)
{
    struct entry *found = NULL;
    double now = tw_clock_now();
    for (struct entry *entry = entries; entry < entries + ENTRIES; entry++) {
        if (entry->until < now || (entry->key.job == key.job && entry->key.files != key.files))
            drop(entry);
        else if (entry->key.job == key.job && entry->key.extent == key.extent)
            found = entry;
    }
    return found;
}

json_object *tw_merge_cache_find(struct tw_merge_key key, double *until)
{
    char *text = NULL;
    pthread_mutex_lock(&lock);
    struct entry *entry = look_up(key);
    if (entry) {
        text = strdup(entry->text);
        entry->used = tw_clock_now();
        *until = entry->until;
    }
    pthread_mutex_unlock(&lock);
    FILE *in = text ? fmemopen(text, strlen(text), "r") : NULL;
    json_object *job = in ? tw_json_read(in, NULL) : NULL;
    if (in)
        fclose(in);
    free(text);
    return job;
}

/* `size` is at most MOST_BYTES. */
static struct entry *make_room(size_t size)
{
    for (;;) {
        struct entry *vacant = NULL, *oldest = NULL;
        size_t total = size;
        for (struct entry *entry = entries; entry < entries + ENTRIES; entry++) {
            total += entry->size;
            if (!entry->text)
                vacant = entry;
            else if (!oldest || entry->used < oldest->used)
                oldest = entry;
        }
        if (!oldest || (vacant && total <= MOST_BYTES))
            return vacant;
        drop(oldest);
    }
}

void tw_merge_cache_keep(struct tw_merge_key key, json_object *job, double until)
{
    size_t size;
    char *text = tw_json_to_line(job, &size);
    if (!text || size > MOST_BYTES || tw_allocation_failed()) {
        free(text);
        return;
    }
    pthread_mutex_lock(&lock);
    struct entry *earlier = look_up(key);
    if (earlier)
        drop(earlier);
    *make_room(size) = (struct entry){key, text, size, until, tw_clock_now()};
    pthread_mutex_unlock(&lock);
}
