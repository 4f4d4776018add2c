#include "document/launch_rows.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/words.h"
#include "document/vocabulary.h"
#include "model/identity.h"
#include "model/launch.h"
#include "model/site.h"

/* A launch that died is worse than one that only left handles. */
#define DEATH_HARM 0x1p200

/* What a launch's ranks add up to. */
struct sum {
    int64_t rank_count, live[TW_KIND_COUNT];
    enum tw_state state;
    double started, ended;
};

static void add_rank(struct sum *sum, const struct tw_rank *rank)
{
    static const int badness[] = {
        [TW_FINISHED] = 0, [TW_LOST] = 1, [TW_DIED] = 2, [TW_RUNNING] = 3};
    bool is_first = sum->rank_count++ == 0;
    sum->state = is_first || badness[rank->state] > badness[sum->state] ? rank->state : sum->state;
    sum->started = is_first ? rank->started : fmin(sum->started, rank->started);
    sum->ended = sum->state == TW_RUNNING ? 0 : fmax(sum->ended, rank->ended);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        sum->live[kind] += tw_counts_live(rank->figures[kind].counts);
}

static int by_harm(const void *left, const void *right)
{
    const struct tw_leftover *a = *(void *const *)left, *b = *(void *const *)right;
    int order = tw_descending(tw_leftover_harm(a), tw_leftover_harm(b));
    return order ? order : strcmp(a->site->id, b->site->id);
}

static json_object *leftover_row(const struct tw_leftover *leftover)
{
    const struct tw_site *site = leftover->site;
    json_object *row = tw_json_object();
    tw_json_set_string(row, "id", site->id);
    tw_json_set_string(row, "handle", tw_kinds[tw_site_kind(site)].name);
    tw_json_set_int(row, "live", leftover->live);
    tw_json_set_int(row, "most_left", leftover->most_left);
    tw_json_set_int(row, "misuses", leftover->misuses);
    tw_json_set_double(row, "growth_per_minute", leftover->trend.growth_per_minute);
    tw_json_set_bool(row, "growing", leftover->trend.growing && !leftover->ignored);
    tw_json_set_judged(row, leftover->judged);
    tw_json_set_bool(row, "ignored", leftover->ignored);
    tw_json_set(row, "rank_ranges", tw_ranges_json(&leftover->ranks));
    return row;
}

static struct tw_leftover leftover_of(const json_object *row)
{
    return (struct tw_leftover){.live = tw_json_int(row, "live"),
                                .most_left = tw_json_int(row, "most_left"),
                                .misuses = tw_json_int(row, "misuses"),
                                .trend = tw_trend_of(row),
                                .judged = tw_judged_of(row),
                                .ignored = tw_json_bool(row, "ignored")};
}

static void add_leftovers(json_object *row, const struct tw_job_launch *launch, size_t limit)
{
    struct tw_list sorted = {0};
    for (size_t i = 0; i < launch->leftovers.count; i++)
        tw_list_append(&sorted, launch->leftovers.items[i]);
    tw_list_sort(&sorted, by_harm);
    json_object *cut = tw_json_set(row, "cut", tw_json_object());
    json_object *sites = tw_json_set(row, "sites", tw_json_array());
    for (size_t i = 0; i < MIN(limit, sorted.count); i++)
        tw_json_share(tw_json_append(sites, leftover_row(sorted.items[i])),
                      i > 0 ? tw_json_at(sites, i - 1) : NULL);
    if (sorted.count > limit)
        tw_json_set_int(cut, "sites", (int64_t)sorted.count);
    tw_list_clear(&sorted, NULL);
}

static json_object *launch_row(const struct tw_job_launch *launch, const struct sum *sum,
                               enum tw_extent extent)
{
    json_object *row = tw_json_object();
    tw_json_set_string(row, "id", launch->id);
    tw_json_set_string(row, "name", launch->name);
    tw_json_set(row, "command", tw_words_to_json(&launch->command));
    tw_json_set_int(row, "rank_count", sum->rank_count);
    tw_json_set_string(row, "state", tw_state_names[sum->state]);
    tw_json_set_time(row, "started", sum->started);
    tw_json_set_time(row, "ended", sum->ended);
    tw_json_set_double(row, "seconds", sum->ended ? sum->ended - sum->started : NAN);
    json_object *live = tw_json_set(row, "live", tw_json_object());
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (sum->live[kind] > 0)
            tw_json_set_int(live, tw_kinds[kind].name, sum->live[kind]);
    add_leftovers(row, launch, (size_t)tw_field_kept(tw_launch_fields, "sites", extent));
    return row;
}

static double with_state(double harm, enum tw_state state)
{
    /* One that runs may be leaking now, and is never cut in favour of one that only left some. */
    return fmax(harm, state == TW_DIED || state == TW_RUNNING ? DEATH_HARM : 0);
}

static void add_rows(const struct tw_job *job, json_object *document, size_t limit,
                     enum tw_extent extent)
{
    size_t count = job->launches.count;
    json_object *rows = tw_json_set(document, "launches", tw_json_array());
    struct sum *sums = tw_allocated(calloc(count + 1, sizeof *sums));
    double *harms = sums ? tw_allocated(calloc(count + 1, sizeof *harms)) : NULL;
    for (size_t i = 0; harms && i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (rank->launch)
            add_rank(&sums[rank->launch->index], rank);
    }
    for (size_t i = 0; harms && i < count; i++) {
        const struct tw_job_launch *launch = job->launches.items[i];
        harms[i] = with_state(0, sums[i].state);
        for (size_t j = 0; j < launch->leftovers.count; j++)
            harms[i] = fmax(harms[i], tw_leftover_harm(launch->leftovers.items[j]));
    }
    bool *kept = harms ? tw_cut_choose(harms, count, limit, TW_EXTENT_CUT) : NULL;
    for (size_t i = 0; kept && i < count; i++)
        if (kept[i] || count <= limit)
            tw_json_append(rows, launch_row(job->launches.items[i], &sums[i], extent));
    if (count > limit)
        tw_json_set_int(tw_json_get(document, "cut"), "launches", (int64_t)count);
    free(kept);
    free(harms);
    free(sums);
}

void tw_launches_to_document(const struct tw_job *job, json_object *document, enum tw_extent extent)
{
    json_object *programs = tw_json_object();
    for (size_t i = 0; i < job->launches.count; i++) {
        const struct tw_job_launch *launch = job->launches.items[i];
        tw_json_set_bool(programs, tw_identity_program(&launch->command), true);
    }
    tw_json_set_int(document, "launch_count", (int64_t)job->launches.count);
    tw_json_set_int(document, "program_count", programs ? json_object_object_length(programs) : 0);
    json_object_put(programs);
    int64_t kept = tw_field_kept(tw_job_fields, "launches", extent);
    if (kept != TW_NO_LIST)
        add_rows(job, document, MIN((size_t)kept, job->launches.count), extent);
}

static void restore_leftover(struct tw_job *job, struct tw_job_launch *launch,
                             const json_object *row)
{
    struct tw_site *site = tw_site_find(job, tw_json_text(row, "id"));
    struct tw_leftover *leftover = site ? tw_leftover_obtain(job, launch, site) : NULL;
    if (!leftover)
        return;
    struct tw_leftover stored = leftover_of(row);
    stored.key = leftover->key;
    stored.launch = launch;
    stored.site = site;
    stored.trend.growing = stored.judged >= TW_JUDGED_HOARD;
    stored.ranks = leftover->ranks;
    tw_ranges_add_text(&stored.ranks, tw_json_string(row, "rank_ranges"));
    *leftover = stored;
    tw_leftover_tell_site(leftover, site);
}

void tw_launches_restore(struct tw_job *job, const json_object *document)
{
    const json_object *rows = tw_json_get(document, "launches"),
                      *ranks = tw_json_get(document, "ranks");
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i), *sites = tw_json_get(row, "sites");
        struct tw_list command = tw_words_of(tw_json_get(row, "command"));
        struct tw_job_launch *launch =
            tw_launch_obtain(job, tw_json_text(row, "id"), tw_json_text(row, "name"), &command);
        tw_list_clear(&command, free);
        for (size_t j = 0; launch && j < tw_json_length(sites); j++)
            restore_leftover(job, launch, tw_json_at(sites, j));
    }
    for (size_t i = 0; i < job->findings.count; i++) {
        struct tw_finding *finding = job->findings.items[i];
        finding->launch = tw_site_worst_launch(finding->site);
    }
    for (size_t i = 0; i < job->ranks.count; i++)
        ((struct tw_rank *)job->ranks.items[i])->launch =
            tw_launch_find(job, tw_json_text(tw_json_at(ranks, i), "launch_id"));
}

void tw_json_set_launch(json_object *row, const struct tw_job_launch *launch)
{
    tw_json_set_string(row, "launch", launch ? launch->name : NULL);
}

bool tw_job_has_launches(const json_object *job)
{
    return tw_json_int(job, "launch_count") > 1;
}

const char *tw_launch_judged(const json_object *job, const char *site_id, enum tw_judged judged)
{
    const json_object *launches = tw_json_get(job, "launches");
    for (size_t i = 0; i < tw_json_length(launches); i++)
        if (tw_judged_of(tw_block_site(tw_json_at(launches, i), site_id)) == judged)
            return tw_json_string(tw_json_at(launches, i), "name");
    return NULL;
}

struct tw_phrase tw_text_launch(const char *name)
{
    const size_t width = 100;
    return tw_text_phrase("'%s'", tw_text_clip(name, width).text);
}

double tw_leftover_row_harm(const json_object *row)
{
    struct tw_leftover leftover = leftover_of(row);
    return tw_leftover_harm(&leftover);
}

double tw_launch_row_harm(const json_object *launch)
{
    const json_object *sites = tw_json_get(launch, "sites");
    double harm = 0;
    for (size_t i = 0; i < tw_json_length(sites); i++)
        harm = fmax(harm, tw_leftover_row_harm(tw_json_at(sites, i)));
    int state = tw_word_index(tw_json_text(launch, "state"), tw_state_names);
    return with_state(harm, state < 0 ? TW_FINISHED : (enum tw_state)state);
}
