#include "document/signal_rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

#include "document/vocabulary.h"

enum {
    MAX_ROWS = 32 /* the newest; a script may restart its program without end */
};

/* NULL if the decision was about none of this node's ranks. */
static json_object *row_of(const struct tw_job *job, int64_t number)
{
    const struct tw_rank_signal *any = NULL;
    struct tw_ranges reached = {0};
    int64_t count = 0;
    int32_t world_size = 0;
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (rank->signal.decision.number != number)
            continue;
        any = &rank->signal;
        world_size = MAX(world_size, any->world_size);
        count += any->is_raised;
        if (any->is_raised)
            tw_ranges_add(&reached, rank->number, rank->number);
    }
    if (!any)
        return NULL;
    json_object *row = tw_json_object();
    tw_json_set_string(row, "id", tw_text_phrase("s%" PRId64, number).text);
    tw_json_set_string(row, "signal", tw_signal_name(any->number).text);
    tw_json_set_time(row, "time", any->decision.time);
    tw_json_set_string(row, "resource", tw_resource_name(any->decision.resource));
    tw_json_set_seconds_left(row, any->decision.seconds_left);
    tw_json_set(row, "world_size", world_size > 0 ? tw_json_new_int(world_size) : NULL);
    tw_json_set_int(row, "rank_count", count);
    tw_json_set(row, "rank_ranges", tw_ranges_json(&reached));
    tw_ranges_clear(&reached);
    return row;
}

json_object *tw_signals_to_json(const struct tw_job *job)
{
    json_object *rows = tw_json_array();
    int64_t last = 0;
    for (size_t i = 0; i < job->ranks.count; i++)
        last = MAX(last, ((const struct tw_rank *)job->ranks.items[i])->signal.decision.number);
    for (int64_t number = MAX(1, last - MAX_ROWS + 1); number <= last; number++) {
        json_object *row = row_of(job, number);
        if (row)
            tw_json_append(rows, row);
    }
    return rows;
}

static void restore_row(struct tw_job *job, const json_object *row)
{
    const char *id = tw_json_text(row, "id");
    double time = tw_json_time(row, "time");
    struct tw_rank_signal signal = {
        .number = tw_signal_named(tw_json_text(row, "signal")),
        .world_size = (int32_t)tw_json_int(row, "world_size"),
        .is_raised = true,
        .decision = {.number = *id ? strtoll(id + 1, NULL, 10) : 0,
                     .time = time,
                     .resource = tw_resource_named(tw_json_string(row, "resource")),
                     .seconds_left = tw_json_double(row, "seconds_left")}};
    if (signal.decision.resource < 0 || signal.decision.number < 1 ||
        signal.decision.number > INT32_MAX)
        return;
    struct tw_ranges reached = {0};
    tw_ranges_add_text(&reached, tw_json_string(row, "rank_ranges"));
    for (size_t i = 0; i < job->ranks.count; i++) {
        struct tw_rank *rank = job->ranks.items[i];
        bool ran = rank->started < time && (!rank->ended || rank->ended >= time);
        if (ran && !rank->signal.is_raised && tw_ranges_have(&reached, rank->number))
            rank->signal = signal;
    }
    tw_ranges_clear(&reached);
}

void tw_signals_restore(struct tw_job *job, const json_object *rows)
{
    for (size_t i = 0; i < tw_json_length(rows); i++)
        restore_row(job, tw_json_at(rows, i));
}
