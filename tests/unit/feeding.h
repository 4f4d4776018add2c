/* feeding.h: a job fed without a daemon, for the tests and fuzz targets of ingest. It stands in for
 * the symbol service, so that answers come when the test says and no child process is needed. */
#ifndef TW_TESTS_FEEDING_H
#define TW_TESTS_FEEDING_H

#include <stdlib.h>
#include <string.h>

#include "alerts/judge.h"
#include "base/text.h"
#include "document/document.h"
#include "document/restore.h"
#include "document/resume.h"
#include "ingest/feed.h"
#include "model/rank.h"

#define START 1700000000.0

struct tw_symbols {
    struct tw_list answers;
};

struct answer {
    void *ticket;
    struct tw_stack stack;
};

// NOLINTBEGIN(misc-definitions-in-headers): each test program includes this once.
struct tw_object *tw_symbols_add_object(struct tw_symbols *symbols, uid_t owner,
                                        const struct tw_wire_module *module, const char *path,
                                        int fd)
{
    (void)symbols, (void)owner, (void)module, (void)fd;
    return (struct tw_object *)tw_text_clean(path, TW_WIRE_MAX_NAME);
}

void tw_symbols_release_object(struct tw_symbols *symbols, struct tw_object *object)
{
    (void)symbols;
    free(object);
}

int tw_symbols_request(struct tw_symbols *symbols, const struct tw_raw_frame *frames, size_t count,
                       void *ticket)
{
    struct answer *answer = calloc(1, sizeof *answer);
    answer->ticket = ticket;
    for (const struct tw_raw_frame *raw = frames; raw < frames + count; raw++) {
        struct tw_frame frame = {.function = tw_text_clean(raw->function, TW_WIRE_MAX_NAME),
                                 .file = tw_text_clean(raw->file, TW_WIRE_MAX_NAME),
                                 .object = (char *)raw->object,
                                 .offset = raw->offset,
                                 .line = raw->line};
        tw_stack_push(&answer->stack, &frame);
        free(frame.function);
        free(frame.file);
    }
    return tw_list_append(&symbols->answers, answer);
}

bool tw_symbols_next(struct tw_symbols *symbols, void **ticket, struct tw_stack *out)
{
    if (symbols->answers.count == 0)
        return false;
    struct answer *answer = symbols->answers.items[0];
    tw_list_remove(&symbols->answers, answer);
    *ticket = answer->ticket;
    *out = answer->stack;
    free(answer);
    return true;
}
// NOLINTEND(misc-definitions-in-headers)

enum {
    RIG_RANKS = 2
};

struct rig {
    struct tw_allowance allowance;
    struct tw_symbols symbols;
    struct tw_job *job;
    struct tw_judge *judge;
    struct tw_places *places;
    struct tw_feed feeds[RIG_RANKS];
    double now;
};

/* Starts from `checkpoint` unless that is NULL. The ranks have the pids 1, 2 and so on. */
static inline void rig_open(struct rig *rig, const json_object *checkpoint)
{
    *rig = (struct rig){.allowance = {.most_bytes = 16 << 20, .most_descriptors = 8},
                        .job = tw_job_create("job", 0, "user", "host", START),
                        .now = START};
    rig->job->allowance = &rig->allowance;
    rig->judge = tw_judge_create(rig->job, NULL, NULL);
    rig->places = tw_places_create(rig->job, &rig->symbols);
    if (checkpoint) {
        tw_job_restore(rig->job, checkpoint);
        tw_judge_restore(rig->judge, checkpoint, START);
    }
    for (uint32_t pid = 1; pid <= RIG_RANKS; pid++) {
        struct tw_rank *rank = tw_rank_find(rig->job, pid, 7, 9);
        rank = rank ? rank : tw_rank_add(rig->job, pid, 7, 9, START);
        rig->feeds[pid - 1] = (struct tw_feed){.rank = rank, .places = rig->places};
    }
}

/* Answers all requests for symbols, and lets a second pass. */
static inline void rig_tick(struct rig *rig)
{
    tw_places_collect(&rig->symbols);
    tw_job_tick(rig->job, ++rig->now);
    tw_judge_tick(rig->judge, rig->now);
}

static inline void rig_end_rank(struct rig *rig, struct tw_rank *rank)
{
    tw_places_collect(&rig->symbols);
    tw_rank_close_batch(rank);
    tw_rank_set_state(rank, TW_FINISHED, rig->now);
    tw_judge_retire_rank(rig->judge, rank);
    tw_rank_retire(rank);
}

/* As it is read back from its file. Aborts unless that is strict JSON. */
static inline json_object *rig_checkpoint(const struct rig *rig)
{
    json_object *document =
        tw_document_build(rig->job, TW_EXTENT_WHOLE, tw_judge_alerts(rig->judge), rig->now);
    tw_resume_write(rig->job, document);
    const char *text = tw_json_dump(document);
    json_object *copy = tw_json_parse(text, strlen(text), NULL);
    json_object_put(document);
    if (!copy)
        abort();
    return copy;
}

/* Aborts unless the job gives back all that it took of the allowance. */
static inline void rig_close(struct rig *rig)
{
    for (size_t i = 0; i < RIG_RANKS; i++)
        tw_feed_clear(&rig->feeds[i]);
    tw_places_destroy(rig->places);
    tw_judge_destroy(rig->judge);
    tw_job_destroy(rig->job);
    tw_places_collect(&rig->symbols);
    tw_list_clear(&rig->symbols.answers, NULL);
    if (rig->allowance.bytes != 0 || rig->allowance.descriptors != 0)
        abort();
}

/* Once all symbols are known and all batches closed, the sites must add up to the job. */
static inline bool rig_adds_up(const struct rig *rig)
{
    const struct tw_list *lists[] = {&rig->job->sites, &rig->job->call_paths};
    uint64_t created = 0, freed = 0;
    for (size_t list = 0; list < 2; list++) {
        for (size_t i = 0; i < lists[list]->count; i++) {
            const struct tw_site *site = lists[list]->items[i];
            created += (uint64_t)site->usage.counts.created;
            freed += (uint64_t)site->usage.counts.freed;
        }
    }
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        created -= (uint64_t)rig->job->kinds[kind].counts.created;
        freed -= (uint64_t)rig->job->kinds[kind].counts.freed;
    }
    return created == 0 && freed == 0;
}

#endif
