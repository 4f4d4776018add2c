/* How each launch fared: the tally and the table. */
#include <string.h>
#include <sys/param.h>

#include "document/launch_rows.h"
#include "views/text_launches.h"
#include "views/text_parts.h"

enum {
    TABLE_NAME_WIDTH = 120
};

/* The worst first. web/js/launches.js has a copy. */
enum fate {
    LEAKED,
    LEAKING,
    HOARDED,
    DIED,
    MISUSED,
    LOST,
    TOO_SHORT,
    RUNNING,
    UNFREED,
    CLEAN,
    FATES
};

static const struct {
    const char *verdict, *after_count;
} fates[FATES] = {
    [LEAKED] = {"leaked", "leaked"},
    [LEAKING] = {"leaking", "leaking"},
    [HOARDED] = {"hoarded", "hoarded"},
    [DIED] = {"died", "died"},
    [MISUSED] = {"misuse", "with misuse"},
    [LOST] = {"lost", "lost"},
    [TOO_SHORT] = {"too short", "too short to tell"},
    [RUNNING] = {"running", "running"},
    [UNFREED] = {"unfreed", "with handles left but no leak"},
    [CLEAN] = {"clean", "clean"},
};

static enum fate fate_at(const json_object *site)
{
    static const enum fate by_judgement[] = {[TW_JUDGED_NO_LEAK] = CLEAN,
                                             [TW_JUDGED_TOO_SHORT] = TOO_SHORT,
                                             [TW_JUDGED_HOARD] = HOARDED,
                                             [TW_JUDGED_LEAK] = LEAKED};
    enum fate other = tw_json_int(site, "misuses") > 0 ? MISUSED
                      : tw_json_int(site, "live") > 0  ? UNFREED
                                                       : CLEAN;
    return tw_json_bool(site, "ignored") ? CLEAN : MIN(other, by_judgement[tw_judged_of(site)]);
}

static enum fate fate_of(const json_object *launch, const json_object *leaking)
{
    const json_object *sites = tw_json_get(launch, "sites");
    enum fate fate = tw_json_get(leaking, tw_json_text(launch, "id")) ? LEAKING
                     : tw_json_is(launch, "state", "died")            ? DIED
                     : tw_json_is(launch, "state", "lost")            ? LOST
                     : tw_json_is(launch, "state", "running")         ? RUNNING
                                                                      : CLEAN;
    for (size_t i = 0; i < tw_json_length(sites); i++)
        fate = MIN(fate, fate_at(tw_json_at(sites, i)));
    return fate;
}

/* A launch's `sites` are known only once its ranks end, but a rank that leaks says so at once. */
static void add_leaking_now(json_object *ids, const json_object *block)
{
    const json_object *ranks = tw_json_get(block, "ranks");
    for (size_t i = 0; i < tw_json_length(ranks); i++) {
        const json_object *rank = tw_json_at(ranks, i);
        if (tw_json_is(rank, "state", "running") && tw_json_bool(rank, "growing"))
            tw_json_set_bool(ids, tw_json_text(rank, "launch_id"), true);
    }
}

static double badness(const json_object *row)
{
    return -tw_json_double(row, "fate");
}

/* A new array of the launches with their "fate", the worst first. */
static json_object *launch_rows(const json_object *job)
{
    const json_object *launches = tw_json_get(job, "launches"), *block;
    json_object *rows = tw_json_array(), *leaking = tw_json_object();
    for (size_t i = 0; (block = tw_block_at(job, i).json); i++)
        add_leaking_now(leaking, block);
    for (size_t i = 0; i < tw_json_length(launches); i++)
        tw_json_set_int(tw_json_append(rows, tw_json_copy(tw_json_at(launches, i))), "fate",
                        fate_of(tw_json_at(launches, i), leaking));
    json_object_put(leaking);
    return tw_text_sorted(tw_text_sorted(rows, tw_launch_row_harm), badness);
}

/* Counts the rows from `first` on, as far as the fate `last`. */
static struct tw_phrase tally_of(const json_object *rows, size_t first, enum fate last)
{
    int64_t counts[FATES] = {0};
    struct tw_phrase words = {""};
    for (size_t i = first; i < tw_json_length(rows); i++)
        counts[tw_json_int(tw_json_at(rows, i), "fate")]++;
    for (enum fate fate = 0; fate <= last; fate++)
        if (counts[fate] > 0)
            tw_text_append(&words, tw_text_phrase("%s %s", tw_format_count(counts[fate]).text,
                                                  fates[fate].after_count)
                                       .text);
    return words;
}

struct tw_phrase tw_text_launch_tally(const json_object *job)
{
    if (!tw_job_has_launches(job))
        return (struct tw_phrase){""};
    json_object *rows = launch_rows(job);
    struct tw_phrase all = tw_text_phrase("%s in all",
                                          tw_format_count(tw_json_int(job, "launch_count")).text),
                     tally = tally_of(rows, 0, RUNNING);
    bool is_cut = tw_json_get(tw_json_get(job, "cut"), "launches");
    json_object_put(rows);
    if (*tally.text)
        tw_text_append(&all, tw_text_phrase("%s%s", is_cut ? "at least " : "", tally.text).text);
    return all;
}

static struct tw_phrase time_of(const json_object *job, const json_object *launch)
{
    double seconds = tw_json_get(launch, "seconds")
                         ? tw_json_double(launch, "seconds")
                         : tw_json_time(job, "updated") - tw_json_time(launch, "started");
    /* Many tests take less than a second. */
    if (seconds >= 0 && seconds < 10)
        return tw_text_phrase("%.2fs", seconds);
    return tw_text_phrase("%s", tw_text_span(seconds).text);
}

static struct tw_phrase left_by(const json_object *launch)
{
    struct tw_phrase amounts = tw_text_amounts(tw_json_get(launch, "live"));
    return *amounts.text ? amounts : tw_text_phrase("-");
}

void tw_text_write_launches(FILE *out, const json_object *job, size_t limit)
{
    if (!tw_job_has_launches(job))
        return;
    json_object *rows = launch_rows(job);
    size_t shown = MIN(limit, tw_json_length(rows)), width = strlen("LEFT");
    for (size_t i = 0; i < shown; i++)
        width = MAX(width, strlen(left_by(tw_json_at(rows, i)).text));
    fputs("\nLaunches, the worst first\n", out);
    tw_text_line(out, "  %-9s  %5s  %6s  %-*s  %s", "VERDICT", "RANKS", "TIME", (int)width, "LEFT",
                 "NAME");
    for (size_t i = 0; i < shown; i++) {
        const json_object *launch = tw_json_at(rows, i);
        tw_text_line(out, "  %-9s  %5lld  %6s  %-*s  %s",
                     fates[tw_json_int(launch, "fate")].verdict,
                     (long long)tw_json_int(launch, "rank_count"), time_of(job, launch).text,
                     (int)width, left_by(launch).text,
                     tw_text_short_name(tw_json_text(launch, "name"), TABLE_NAME_WIDTH).text);
    }
    int64_t rest = tw_json_int(job, "launch_count") - (int64_t)shown;
    bool is_whole = rest == (int64_t)(tw_json_length(rows) - shown);
    if (rest > 0)
        tw_text_line(out, "  and %s more%s%s", tw_format_count(rest).text, is_whole ? ": " : "",
                     is_whole ? tally_of(rows, shown, CLEAN).text : "");
    json_object_put(rows);
}
