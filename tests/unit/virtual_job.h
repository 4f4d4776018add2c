/* A job and its judge on a virtual clock, fed as the daemon would feed them. */
#ifndef TW_TESTS_VIRTUAL_JOB_H
#define TW_TESTS_VIRTUAL_JOB_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "alerts/judge.h"
#include "document/document.h"
#include "document/restore.h"
#include "document/resume.h"
#include "model/rank.h"
#include "model/site.h"

#define EPOCH 1.8e9

struct virtual_job {
    struct tw_job *job;
    struct tw_judge *judge;
    double time; /* since the start */
    int fired, resolved;
    double fired_at, resolved_at; /* the last of each */
    json_object *last;            /* the last alert that was announced */
};

static inline void hear(const struct tw_alert *alert, void *context)
{
    struct virtual_job *run = context;
    bool fires = alert->state == TW_ALERT_FIRING;
    ++*(fires ? &run->fired : &run->resolved);
    *(fires ? &run->fired_at : &run->resolved_at) = run->time;
    json_object_put(run->last);
    run->last = tw_alert_to_json(alert);
}

/* Site N is site_N (app.c:100+N). */
static inline struct tw_site *site_of(struct virtual_job *run, int number, enum tw_call call)
{
    char function[32];
    struct tw_stack stack = {0};
    snprintf(function, sizeof function, "site_%d", number);
    tw_stack_push(&stack, &(struct tw_frame){function, "/src/app.c", "/bin/app", 0,
                                             100 + (uint32_t)number, true});
    return tw_site_obtain(run->job, call, &stack);
}

static inline struct tw_site *site_at(struct virtual_job *run, int number)
{
    return site_of(run, number, TW_CALL_Type_vector);
}

/* Gives every rank one more site, and returns its number. */
static inline int add_site(struct virtual_job *run, enum tw_call call)
{
    int number = 0;
    for (size_t i = 0; i < run->job->ranks.count; i++) {
        struct tw_rank *rank = run->job->ranks.items[i];
        number = (int)rank->tallies.count;
        tw_tally_place(tw_rank_add_tally(rank, call), site_of(run, number, call));
    }
    return number;
}

static inline struct tw_rank *add_rank(struct virtual_job *run, int sites)
{
    size_t index = run->job->ranks.count;
    struct tw_rank *rank = tw_rank_add(run->job, 1000 + index, 1, 1, EPOCH + run->time);
    rank->number = (int32_t)index;
    for (int site = 0; site < sites; site++)
        tw_tally_place(tw_rank_add_tally(rank, TW_CALL_Type_vector), site_at(run, site));
    return rank;
}

static inline void start_job(struct virtual_job *run, int ranks, int sites)
{
    *run = (struct virtual_job){.job = tw_job_create("job1", 0, "user", "n1", EPOCH)};
    run->job->watched = TW_DEFAULT_KINDS;
    run->judge = tw_judge_create(run->job, hear, run);
    while (ranks-- > 0)
        add_rank(run, sites);
}

static inline void clear_job(struct virtual_job *run)
{
    tw_judge_destroy(run->judge);
    tw_job_destroy(run->job);
    json_object_put(run->last);
}

/* One batch, in which the count went as low as `low`. */
static inline void report(struct virtual_job *run, int number, int site, int64_t low, int64_t live)
{
    struct tw_rank *rank = run->job->ranks.items[number];
    struct tw_tally *tally = rank->tallies.items[site];
    struct tw_usage usage = tally->usage;
    int64_t before = tw_counts_live(usage.counts);
    low = low < before ? low : before;
    low = low < live ? low : live;
    usage.counts.freed += before - low;
    usage.counts.created += live - low;
    usage.bytes = live * tally->bytes_each;
    tw_tally_set(tally, usage, live > tally->peak ? live : tally->peak, low);
    tw_rank_close_batch(rank);
}

static inline void set_live(struct virtual_job *run, int rank, int site, int64_t live)
{
    report(run, rank, site, live, live);
}

static inline void tick(struct virtual_job *run, double seconds)
{
    run->time += seconds;
    tw_job_tick(run->job, EPOCH + run->time);
    tw_judge_tick(run->judge, EPOCH + run->time);
}

static inline void pass_seconds(struct virtual_job *run, int seconds)
{
    while (seconds-- > 0)
        tick(run, 1);
}

static inline void end_rank(struct virtual_job *run, int number)
{
    struct tw_rank *rank = run->job->ranks.items[number];
    tw_rank_set_state(rank, TW_FINISHED, EPOCH + run->time);
    tw_judge_retire_rank(run->judge, rank);
    tw_rank_retire(rank);
}

static inline void end_job(struct virtual_job *run)
{
    tw_job_tick(run->job, EPOCH + run->time);
    tw_job_end(run->job, EPOCH + run->time);
    tw_judge_end(run->judge, EPOCH + run->time);
}

static inline json_object *document_of(const struct virtual_job *run)
{
    return tw_document_build(run->job, TW_EXTENT_WHOLE, tw_judge_alerts(run->judge),
                             EPOCH + run->time);
}

/* Another daemon takes up a checkpoint, `seconds` after it was written. */
static inline void restart_after(struct virtual_job *run, double seconds)
{
    json_object *document = document_of(run);
    tw_resume_write(run->job, document);
    double time = run->time;
    clear_job(run);
    start_job(run, 0, 0);
    run->time = time + seconds;
    tw_job_restore(run->job, document);
    tw_judge_restore(run->judge, document, EPOCH + run->time);
    json_object_put(document);
}

#endif
