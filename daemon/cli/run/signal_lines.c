#include "cli/run/signal_lines.h"

#include <stdlib.h>
#include <sys/param.h>

#include "base/clock.h"
#include "model/ranges.h"

enum {
    CONFIRM_SECONDS = 15 /* for other nodes to store what their ranks have said */
};

/* "" if all were reached. */
static struct tw_phrase missed_ranks(const json_object *row)
{
    struct tw_ranges reached = {0};
    int64_t world_size = MAX(0, MIN(tw_json_int(row, "world_size"), INT32_MAX));
    if (tw_json_int(row, "rank_count") == 0)
        return tw_text_phrase("any rank");
    tw_ranges_add_text(&reached, tw_json_string(row, "rank_ranges"));
    struct tw_ranges missed = tw_ranges_missing(&reached, (int32_t)world_size);
    char *numbers = tw_ranges_format(&missed);
    struct tw_phrase words = tw_text_ranks(numbers);
    free(numbers);
    tw_ranges_clear(&missed);
    tw_ranges_clear(&reached);
    return words;
}

static void print_line(const json_object *row, const char *missed, bool is_correction)
{
    const char *name = tw_json_text(row, "signal");
    struct tw_phrase reached = tw_text_ranks(tw_json_text(row, "rank_ranges"));
    struct tw_phrase left = tw_text_phrase(
        "%s of %s are left", tw_text_about_span(tw_json_double(row, "seconds_left")).text,
        tw_json_text(row, "resource"));
    if (is_correction)
        tw_log("%s has reached every rank after all", name);
    else if (!*missed)
        tw_log("sent %s: %s", name, left.text);
    else if (*reached.text)
        tw_log("warning: %s reached %s, but not %s: %s", name, reached.text, missed, left.text);
    else
        tw_log("warning: %s did not reach %s: %s", name, missed, left.text);
}

void tw_signal_lines_print(struct tw_signal_lines *lines, const json_object *job, bool is_last)
{
    const json_object *rows = tw_json_get(job, "signals");
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        const char *id = tw_json_text(row, "id");
        double time = tw_json_time(row, "time");
        if (time <= lines->since || tw_json_bool(lines->told, id))
            continue;
        struct tw_phrase missed = missed_ranks(row);
        bool was_told = tw_json_get(lines->told, id);
        if (*missed.text && (was_told || (!is_last && tw_clock_now() < time + CONFIRM_SECONDS)))
            continue;
        print_line(row, missed.text, was_told);
        lines->told = lines->told ? lines->told : tw_json_object();
        tw_json_set_bool(lines->told, id, !*missed.text);
    }
}

void tw_signal_lines_clear(struct tw_signal_lines *lines)
{
    json_object_put(lines->told);
    lines->told = NULL;
}
