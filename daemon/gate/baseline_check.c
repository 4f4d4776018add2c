#include "gate/baseline_check.h"

#include <search.h>
#include <stdlib.h>
#include <sys/param.h>

#include "alerts/ignore_document.h"
#include "document/vocabulary.h"
#include "model/kind_words.h"

enum {
    SAID_FAILURES = 20,
    SAID_SITES = 5,
    SAID_STALE = 10,
};

struct check {
    const struct tw_baseline *baseline;
    struct tw_verdict *verdict;
    struct tw_list stale; /* the entries of watched kinds that nothing matched */
    size_t failed;        /* entries, or sites without one */
};

static int by_address(const void *a, const void *b)
{
    return tw_descending((double)(uintptr_t)a, (double)(uintptr_t)b);
}

static void find_entries(const struct tw_baseline *baseline, const struct tw_list *remnants)
{
    struct tw_list same;
    for (size_t at = 0; tw_remnants_next(remnants, &at, tw_remnants_share_name, &same);) {
        const struct tw_remnant *first = same.items[0];
        const struct tw_entry *entry = tw_baseline_find(baseline, &first->name);
        for (size_t i = 0; i < same.count; i++)
            ((struct tw_remnant *)same.items[i])->entry = entry;
    }
}

static int by_line(const void *left, const void *right)
{
    const struct tw_entry *a = *(void *const *)left, *b = *(void *const *)right;
    return a->line - b->line;
}

static void find_stale(struct check *check)
{
    const struct tw_list *remnants = &check->verdict->remnants;
    uint32_t watched = tw_watched_of(check->verdict->job), unwatched = 0;
    void *used = NULL;
    for (size_t i = 0; i < remnants->count; i++)
        tw_allocated(tsearch(((struct tw_remnant *)remnants->items[i])->entry, &used, by_address));
    for (size_t i = 0; i < check->baseline->entries.count; i++) {
        struct tw_entry *entry = check->baseline->entries.items[i];
        if (!(watched & TW_KIND_BIT(entry->kind)))
            unwatched |= TW_KIND_BIT(entry->kind);
        else if (!tfind(entry, &used, by_address))
            tw_list_append(&check->stale, entry);
    }
    tdestroy(used, tw_keep_item);
    tw_list_sort(&check->stale, by_line);
    if (unwatched)
        tw_verdict_say(&check->verdict->remarks,
                       "the baseline's entries for %s were not checked: those were not watched",
                       tw_kinds_plurals(unwatched).text);
}

static void say_entry(struct tw_list *lines, const char *label, const struct tw_entry *entry)
{
    struct tw_buffer line;
    if (tw_buffer_open(&line))
        tw_entry_write(line.out, entry);
    if (tw_buffer_close(&line))
        tw_verdict_say(lines, "%s: %s", label, line.text);
    free(line.text);
}

static void say_stale(const struct check *check)
{
    struct tw_list *remarks = &check->verdict->remarks;
    for (size_t i = 0; i < MIN(check->stale.count, SAID_STALE); i++) {
        const struct tw_entry *entry = check->stale.items[i];
        say_entry(remarks,
                  tw_text_phrase("%s:%d is stale, as nothing matched it", check->baseline->path,
                                 entry->line)
                      .text,
                  entry);
    }
    struct tw_phrase lines = {""};
    for (size_t i = SAID_STALE; i < check->stale.count; i++)
        tw_text_append(&lines,
                       tw_text_phrase("%d", ((struct tw_entry *)check->stale.items[i])->line).text);
    if (*lines.text)
        tw_verdict_say(remarks, "and %zu more, on lines %s", check->stale.count - SAID_STALE,
                       lines.text);
}

/* "5 datatypes on one rank, where leaks.txt:7 accepts 2" */
static struct tw_phrase excess_words(const struct check *check, const struct tw_remnant *first,
                                     int64_t most, int64_t allowance)
{
    const struct tw_kind_info *kind = &tw_kinds[first->name.kind];
    if (first->name.type == TW_ENTRY_MISUSE)
        return tw_text_phrase("new misuse");
    if (first->name.type == TW_ENTRY_HOARD)
        return tw_text_phrase("a new hoard of %s, which grew until it was freed at the exit",
                              kind->plural);
    struct tw_phrase left =
        tw_text_phrase("%s%s left on one rank", first->is_estimate ? "up to " : "",
                       tw_text_plural(most, kind->name).text);
    if (!first->entry)
        return tw_text_phrase("%s at a new site", left.text);
    return tw_text_phrase("%s, where %s:%d accepts %s", left.text, check->baseline->path,
                          first->entry->line, tw_format_count(allowance).text);
}

/* `group` is one launch's remnants under one entry. Returns what the entry would have to accept, or
 * 0 if that does not fail. */
static int64_t check_launch(struct check *check, const struct tw_list *group)
{
    const struct tw_remnant *first = group->items[0];
    const json_object *job = check->verdict->job;
    int64_t ranks = MAX(1, tw_json_int(first->launch ? first->launch : job, "rank_count"));
    int64_t allowance = first->entry ? tw_entry_allowance(first->entry, ranks) : 0;
    int64_t most = MAX(1, tw_remnants_most(group));
    for (size_t i = 0; most <= allowance && i < group->count; i++)
        ((struct tw_remnant *)group->items[i])->is_accepted = true;
    if (most <= allowance)
        return 0;
    struct tw_phrase excess = excess_words(check, first, most, allowance);
    /* Some rank has at least the average. */
    if (first->is_estimate && (tw_remnants_total(group) - 1) / ranks < allowance) {
        check->verdict->doubt = tw_text_phrase(
            "the report is too old to give each rank's count, and has %s", excess.text);
        return 0;
    }
    tw_verdict_fail(check->verdict, (struct tw_failure){"baseline", .launch = first->launch},
                    excess.text, group);
    return most;
}

static void say_remedy(const struct check *check, const struct tw_remnant *remnant, int64_t most)
{
    struct tw_entry needed = remnant->entry ? *remnant->entry : remnant->name;
    needed.count = most;
    needed.per_peer = 0;
    say_entry(&check->verdict->lines, "  this entry would accept it", &needed);
    for (size_t i = 0; !remnant->entry && i < check->stale.count; i++) {
        const struct tw_entry *entry = check->stale.items[i];
        if (!tw_entry_resembles(entry, &needed))
            continue;
        tw_verdict_say(&check->verdict->lines,
                       "  %s:%d differs only by frames that a compiler may drop; if it is from "
                       "another build, put ... for those",
                       check->baseline->path, entry->line);
        return;
    }
}

static void say_failure(const struct check *check, size_t first, const struct tw_failure *worst,
                        int64_t most)
{
    struct tw_list *lines = &check->verdict->lines;
    const struct tw_list *sites = &worst->remnants;
    const struct tw_remnant *largest = sites->items[0];
    tw_verdict_say(lines, "FAILED baseline%s: %s: %s",
                   tw_verdict_launch_words(check->verdict, first).text, worst->message,
                   tw_remnant_place(largest).text);
    for (size_t i = 1; i < MIN(sites->count, SAID_SITES); i++)
        tw_verdict_say(lines, "  the count includes %s", tw_remnant_words(sites->items[i]).text);
    if (sites->count > SAID_SITES)
        tw_verdict_say(lines, "  and those of %s",
                       tw_text_plural((int64_t)(sites->count - SAID_SITES), "other site").text);
    say_remedy(check, largest, most);
}

static void check_entry(struct check *check, const struct tw_list *remnants)
{
    const struct tw_list *failures = &check->verdict->failures;
    const struct tw_failure *worst = NULL;
    size_t first = failures->count;
    int64_t most = 0;
    struct tw_list group;
    for (size_t at = 0; tw_remnants_next(remnants, &at, tw_remnants_share_launch, &group);) {
        int64_t needed = check_launch(check, &group);
        if (needed > most && !tw_allocation_failed()) {
            most = needed;
            worst = failures->items[failures->count - 1];
        }
    }
    if (worst && check->failed++ < SAID_FAILURES)
        say_failure(check, first, worst, most);
}

static int compare_entries(const struct tw_remnant *a, const struct tw_remnant *b)
{
    return tw_entry_compare(a->entry ? a->entry : &a->name, b->entry ? b->entry : &b->name);
}

static bool share_entry(const struct tw_remnant *a, const struct tw_remnant *b)
{
    return compare_entries(a, b) == 0;
}

static int by_entry(const void *left, const void *right)
{
    int order = compare_entries(*(void *const *)left, *(void *const *)right);
    return order ? order : tw_remnants_by_launch(left, right);
}

static bool is_among(const json_object *row, void *tree)
{
    return tfind(row, tree, by_address);
}

static void ignore_accepted(json_object *job, const struct tw_list *remnants)
{
    void *rows = NULL;
    for (size_t i = 0; i < remnants->count; i++)
        tw_allocated(tsearch(((struct tw_remnant *)remnants->items[i])->row, &rows, by_address));
    for (size_t i = 0; i < remnants->count; i++) {
        const struct tw_remnant *remnant = remnants->items[i];
        if (!remnant->is_accepted)
            tdelete(remnant->row, &rows, by_address);
    }
    tw_document_ignore_rows(job, is_among, &rows);
    tdestroy(rows, tw_keep_item);
}

void tw_baseline_check(const struct tw_baseline *baseline, json_object *job,
                       struct tw_verdict *verdict)
{
    struct check check = {.baseline = baseline, .verdict = verdict};
    struct tw_list same;
    find_entries(baseline, &verdict->remnants);
    find_stale(&check);
    tw_list_sort(&verdict->remnants, by_entry);
    for (size_t at = 0; tw_remnants_next(&verdict->remnants, &at, share_entry, &same);)
        check_entry(&check, &same);
    if (check.failed > SAID_FAILURES)
        tw_verdict_say(&verdict->lines,
                       "FAILED baseline in %zu more places; 'typewatch report' with --baseline "
                       "shows their sites",
                       check.failed - SAID_FAILURES);
    if (verdict->failures.count == 0 && !*verdict->doubt.text)
        tw_verdict_say(&verdict->remarks, "nothing is new since the baseline %s", baseline->path);
    say_stale(&check);
    tw_list_clear(&check.stale, NULL);
    ignore_accepted(job, &verdict->remnants);
}
