#include "gate/verdict.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "document/launch_rows.h"
#include "views/text_words.h"

enum {
    NAMED_LAUNCHES = 3
};

static int largest_first(const void *left, const void *right)
{
    const struct tw_remnant *a = *(void *const *)left, *b = *(void *const *)right;
    int order = tw_descending((double)a->total, (double)b->total);
    return order ? order : tw_entry_compare(&a->name, &b->name);
}

void tw_verdict_fail(struct tw_verdict *verdict, struct tw_failure failure, const char *message,
                     const struct tw_list *remnants)
{
    const json_object *launches = tw_json_get(verdict->job, "launches");
    struct tw_failure *added = tw_list_add(&verdict->failures, sizeof *added);
    if (!added)
        return;
    *added = failure;
    if (tw_json_length(launches) == 1)
        added->launch = tw_json_at(launches, 0);
    added->message = tw_allocated(strdup(message));
    for (size_t i = 0; remnants && i < remnants->count; i++)
        tw_list_append(&added->remnants, remnants->items[i]);
    tw_list_sort(&added->remnants, largest_first);
}

void tw_verdict_say(struct tw_list *lines, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (tw_allocated(length < 0 ? NULL : line))
        tw_list_adopt(lines, line);
}

struct tw_phrase tw_verdict_launch_words(const struct tw_verdict *verdict, size_t first)
{
    json_object *names = tw_json_array();
    const json_object *last = NULL;
    size_t count = 0;
    for (size_t i = first; i < verdict->failures.count; i++) {
        const json_object *launch = ((struct tw_failure *)verdict->failures.items[i])->launch;
        if (!launch || launch == last)
            continue;
        last = launch;
        if (count++ < NAMED_LAUNCHES)
            tw_json_append(names,
                           tw_json_new_string(tw_text_launch(tw_json_text(launch, "name")).text));
    }
    if (count > NAMED_LAUNCHES)
        tw_json_append(names,
                       tw_json_new_string(tw_text_phrase("%zu more", count - NAMED_LAUNCHES).text));
    struct tw_phrase series = tw_text_series(names);
    if (count == 0 || tw_json_length(tw_json_get(verdict->job, "launches")) < 2)
        return (struct tw_phrase){""};
    return tw_text_phrase(" in %s %s", count > 1 ? "launches" : "launch", series.text);
}

bool tw_verdict_is_too_short(const struct tw_verdict *verdict, const struct tw_remnant *remnant)
{
    return remnant->was_too_short && !remnant->is_accepted &&
           verdict->leak_kinds & TW_KIND_BIT(remnant->name.kind);
}

static void destroy_failure(void *item)
{
    struct tw_failure *failure = item;
    tw_list_clear(&failure->remnants, NULL);
    free(failure->message);
    free(failure);
}

void tw_verdict_clear(struct tw_verdict *verdict)
{
    tw_list_clear(&verdict->failures, destroy_failure);
    tw_remnants_clear(&verdict->remnants);
    tw_list_clear(&verdict->lines, free);
    tw_list_clear(&verdict->remarks, free);
}
