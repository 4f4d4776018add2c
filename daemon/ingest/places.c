#include "ingest/places.h"

#include <limits.h>
#include <search.h>
#include <stdlib.h>

#include "base/descriptor.h"
#include "base/text.h"
#include "model/rank.h"
#include "model/site.h"

enum {
    /* Unrolled loops and rebuilt programs give one site several stacks of addresses. */
    MAX_PLACES = 4 * TW_JOB_MAX_SITES,
    MAX_OBJECTS = 4 * TW_WIRE_MAX_MODULES,
};

/* One stack of addresses. It is also the ticket of its request. */
struct place {
    uint64_t key;
    struct tw_places *places; /* NULL if the job went before the answer came */
    enum tw_call call;
    bool truncated, answered;
    int64_t request_cost;
    char *example;
    struct tw_site *site;
    struct tw_list waiting; /* struct tw_tally */
};

struct tw_places {
    struct tw_job *job;
    struct tw_symbols *symbols;
    struct tw_list objects;
    void *by_key; /* a tsearch tree of struct place */
    size_t count, unanswered;
    int64_t descriptors; /* that the objects may hold */
};

struct tw_places *tw_places_create(struct tw_job *job, struct tw_symbols *symbols)
{
    struct tw_places *places = malloc(sizeof *places);
    if (places)
        *places = (struct tw_places){.job = job, .symbols = symbols};
    return places;
}

static void free_place(struct place *place)
{
    tw_list_clear(&place->waiting, NULL);
    free(place->example);
    free(place);
}

static void abandon_place(void *item)
{
    struct place *place = item;
    if (place->answered)
        free_place(place);
    else
        place->places = NULL;
}

static void count_descriptors(struct tw_places *places, int64_t change)
{
    places->descriptors += change;
    if (places->job->allowance)
        places->job->allowance->descriptors += change;
}

void tw_places_destroy(struct tw_places *places)
{
    if (!places)
        return;
    tdestroy(places->by_key, abandon_place);
    for (size_t i = 0; i < places->objects.count; i++)
        tw_symbols_release_object(places->symbols, places->objects.items[i]);
    tw_list_clear(&places->objects, NULL);
    count_descriptors(places, -places->descriptors);
    free(places);
}

struct tw_object *tw_places_object(struct tw_places *places, const struct tw_wire_module *module,
                                   const char *path, int fd)
{
    const struct tw_allowance *allowance = places->job->allowance;
    /* Ranks come first: without its descriptor, a module at worst has no source lines. */
    if (allowance && allowance->descriptors >= allowance->most_descriptors) {
        tw_descriptor_discard(fd);
        fd = -1;
    }
    struct tw_object *object =
        tw_symbols_add_object(places->symbols, places->job->owner, module, path, fd);
    if (!object)
        return NULL;
    bool known = false;
    for (size_t i = 0; i < places->objects.count && !known; i++)
        known = places->objects.items[i] == object;
    if (!known && places->objects.count < MAX_OBJECTS &&
        tw_list_append(&places->objects, object) == 0) {
        count_descriptors(places, 1); /* if none came now, another rank may bring it */
        tw_job_charge(places->job, TW_COST_ENTRY + TW_TEXT_COPIES * strnlen(path, PATH_MAX));
        return object;
    }
    tw_symbols_release_object(places->symbols, object);
    return known ? object : NULL;
}

static uint64_t key_of(enum tw_call call, const struct tw_raw_site *site)
{
    uint64_t key = tw_hash_number(TW_HASH_START, call);
    for (size_t i = 0; i < site->depth; i++) {
        const struct tw_raw_frame *frame = &site->frames[i];
        key = tw_hash_number(tw_hash_number(key, (uintptr_t)frame->object), frame->offset);
        if (frame->function)
            key = tw_hash_string(tw_hash_string(tw_hash_number(key, frame->line), frame->function),
                                 frame->file);
    }
    return key;
}

static int64_t cost_of_request(const struct tw_raw_site *site)
{
    size_t cost = 0;
    for (size_t i = 0; i < site->depth; i++) {
        const struct tw_raw_frame *frame = &site->frames[i];
        cost +=
            TW_COST_SHARE + (frame->function ? strlen(frame->function) + strlen(frame->file) : 0);
    }
    return (int64_t)cost;
}

static struct place *ask(struct tw_places *places, uint64_t key, enum tw_call call,
                         const struct tw_raw_site *site)
{
    bool fits = places->count < MAX_PLACES && !tw_job_is_over_soft_limit(places->job);
    struct place *place = fits ? malloc(sizeof *place) : NULL;
    if (!place)
        return NULL;
    *place = (struct place){
        .key = key,
        .places = places,
        .call = call,
        .truncated = site->truncated,
        .request_cost = cost_of_request(site),
        .example = site->example[0] ? tw_text_clean(site->example, TW_WIRE_MAX_NAME) : NULL};
    if (!tsearch(place, &places->by_key, tw_compare_keys) ||
        tw_symbols_request(places->symbols, site->frames, site->depth, place)) {
        tdelete(place, &places->by_key, tw_compare_keys);
        free_place(place);
        return NULL;
    }
    tw_job_charge(places->job, TW_COST_SHARE + place->request_cost);
    places->count++;
    places->unanswered++;
    return place;
}

void tw_places_seek(struct tw_places *places, struct tw_tally *tally,
                    const struct tw_raw_site *site)
{
    uint64_t key = key_of(tally->call, site);
    struct place **found = tfind(&key, &places->by_key, tw_compare_keys);
    struct place *place = found ? *found : ask(places, key, tally->call, site);
    if (place && place->answered)
        tw_tally_place(tally, place->site);
    else if (!place || tw_list_append(&place->waiting, tally) != 0)
        tw_tally_place(tally, tw_site_obtain(places->job, tally->call, NULL));
}

bool tw_places_busy(const struct tw_places *places)
{
    return places->unanswered > 0;
}

static void answer(struct place *place, struct tw_stack *stack)
{
    tw_job_charge(place->places->job, -place->request_cost);
    struct tw_site *site = tw_site_obtain(place->places->job, place->call, stack);
    if (site && !site->overflow) {
        site->truncated |= place->truncated;
        if (!site->example) {
            site->example = place->example;
            place->example = NULL;
        }
    }
    for (size_t i = 0; i < place->waiting.count; i++)
        tw_tally_place(place->waiting.items[i], site);
    tw_list_clear(&place->waiting, NULL);
    place->site = site;
    place->answered = true;
    place->places->unanswered--;
}

void tw_places_collect(struct tw_symbols *symbols)
{
    void *ticket;
    for (struct tw_stack stack = {0}; tw_symbols_next(symbols, &ticket, &stack);
         tw_stack_clear(&stack)) {
        struct place *place = ticket;
        if (place->places)
            answer(place, &stack);
        else
            free_place(place);
    }
}
