#include "store/job_query.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/phrase.h"
#include "base/quantity.h"
#include "base/words.h"
#include "document/vocabulary.h"
#include "store/job_name.h"

const char *const tw_job_parameter_names[] = {
    [TW_JOBS_SEARCH] = "q",
    [TW_JOBS_NAME] = "name",
    [TW_JOBS_SCHEDULER_ID] = "scheduler_id",
    [TW_JOBS_USER] = "user",
    [TW_JOBS_LEVEL] = "level",
    [TW_JOBS_STATE] = "state",
    [TW_JOBS_SINCE] = "since",
    [TW_JOBS_BEFORE] = "before",
    [TW_JOBS_SORT] = "sort",
    [TW_JOBS_ORDER] = "order",
    [TW_JOBS_RUNNING_FIRST] = "running_first",
};

/* The first two start from the highest, and the texts after them from the lowest. */
enum {
    BY_START,
    BY_LEVEL,
    BY_FIRST_TEXT,
};
static const char *const sort_names[] = {"started", "level", "name", "scheduler_id",
                                         "user",    "state", NULL};
static const enum tw_listed_text sorted_texts[] = {TW_LISTED_NAME, TW_LISTED_SCHEDULER_ID,
                                                   TW_LISTED_USER, TW_LISTED_STATE};

static const char *value_of(const struct tw_job_query *query, enum tw_job_parameter parameter)
{
    return query->values[parameter] ? query->values[parameter] : "";
}

/* Returns the index of `word` among the choices, or -1. */
static int choose(enum tw_job_parameter parameter, const char *word, const char *const choices[],
                  struct tw_error *error)
{
    int index = tw_word_index(word, choices);
    struct tw_phrase all = {""};
    for (size_t i = 0; index < 0 && choices[i]; i++)
        tw_text_append(&all, choices[i]);
    return index >= 0 ? index
                      : tw_fail(error, "%s must be one of %s, not '%s'",
                                tw_job_parameter_names[parameter], all.text, word);
}

/* The same for a parameter's value; `usual` if it has none. */
static int read_choice(const struct tw_job_query *query, enum tw_job_parameter parameter,
                       const char *const choices[], int usual, struct tw_error *error)
{
    const char *value = value_of(query, parameter);
    return *value ? choose(parameter, value, choices, error) : usual;
}

static int read_choices(const struct tw_job_query *query, enum tw_job_parameter parameter,
                        const char *const choices[], unsigned *bits, struct tw_error *error)
{
    struct tw_phrase words = tw_text_phrase("%s", value_of(query, parameter));
    for (char *rest = *words.text ? words.text : NULL; rest;) {
        int index = choose(parameter, tw_skip_blanks(strsep(&rest, ",")), choices, error);
        if (index < 0)
            return -1;
        *bits |= 1U << index;
    }
    return 0;
}

static int read_time(const struct tw_job_query *query, enum tw_job_parameter parameter,
                     double *time, struct tw_error *error)
{
    const char *value = value_of(query, parameter);
    double ago;
    if (!*value || (*time = tw_clock_parse(value)) ||
        (*time = tw_clock_parse(tw_text_phrase("%sT00:00:00Z", value).text)))
        return 0;
    if (tw_duration_parse(value, &ago, NULL) != 0)
        return tw_fail(error,
                       "%s must be a time ago like 2h, or in UTC like 2026-01-05 or "
                       "2026-01-05T10:00:00Z, not '%s'",
                       tw_job_parameter_names[parameter], value);
    *time = fmax(1, tw_clock_now() - ago);
    return 0;
}

static int read_order(struct tw_job_query *query, struct tw_error *error)
{
    static const char *const directions[] = {"asc", "desc", NULL};
    static const char *const switches[] = {"0", "1", NULL};
    if ((query->sort = read_choice(query, TW_JOBS_SORT, sort_names, BY_START, error)) < 0)
        return -1;
    int usual = query->sort < BY_FIRST_TEXT;
    int direction = read_choice(query, TW_JOBS_ORDER, directions, usual, error);
    int running_first = read_choice(query, TW_JOBS_RUNNING_FIRST, switches, 0, error);
    query->is_reversed = direction != usual;
    query->puts_running_first = running_first == 1;
    return direction < 0 || running_first < 0 ? -1 : 0;
}

int tw_job_query_parse(struct tw_job_query *query, struct tw_error *error)
{
    for (int i = 0; i < TW_JOBS_PARAMETERS; i++)
        if (strlen(value_of(query, i)) > TW_JOBS_MOST_VALUE_BYTES)
            return tw_fail(error, "%s must have at most %d bytes", tw_job_parameter_names[i],
                           TW_JOBS_MOST_VALUE_BYTES);
    if (read_choices(query, TW_JOBS_LEVEL, tw_listed_levels, &query->levels, error) != 0 ||
        read_choices(query, TW_JOBS_STATE, tw_state_names, &query->states, error) != 0 ||
        read_time(query, TW_JOBS_SINCE, &query->since, error) != 0 ||
        read_time(query, TW_JOBS_BEFORE, &query->before, error) != 0)
        return -1;
    return read_order(query, error);
}

bool tw_job_query_filters(const struct tw_job_query *query)
{
    for (int i = 0; i < TW_JOBS_SORT; i++)
        if (*value_of(query, i))
            return true;
    return false;
}

bool tw_job_query_sorts(const struct tw_job_query *query)
{
    return *value_of(query, TW_JOBS_SORT) || *value_of(query, TW_JOBS_ORDER);
}

/* Ids are random digits, among which a short word would be found by chance. */
static bool has_word(const struct tw_listed *job, const char *word)
{
    for (int i = TW_LISTED_NAME; i <= TW_LISTED_LEVEL; i++)
        if (strcasestr(job->texts[i], word))
            return true;
    return strncasecmp(job->texts[TW_LISTED_ID], word, strlen(word)) == 0;
}

static bool has_words(const struct tw_listed *job, const char *text)
{
    char words[TW_JOBS_MOST_VALUE_BYTES + 1], *rest = words;
    snprintf(words, sizeof words, "%s", text);
    while (rest)
        if (!has_word(job, strsep(&rest, " \t")))
            return false;
    return true;
}

static bool is_wanted(const char *text, const char *wanted)
{
    return !*wanted || strcmp(text, wanted) == 0;
}

static bool is_of_batch_job(const struct tw_listed *job, const char *wanted)
{
    struct tw_job_ids ids = {"", job->texts[TW_LISTED_SCHEDULER_ID],
                             job->texts[TW_LISTED_SCHEDULER_ALIAS]};
    return !*wanted || tw_job_name_batch_fit(wanted, ids) != TW_NO_FIT;
}

static bool is_among(int index, unsigned bits)
{
    return !bits || (index >= 0 && bits & 1U << index);
}

bool tw_job_query_admits(const struct tw_job_query *query, const struct tw_candidate *candidate)
{
    const struct tw_listed *job = candidate->job;
    return (!query->since || candidate->started >= query->since) &&
           (!query->before || candidate->started < query->before) &&
           is_among(job->level, query->levels) &&
           is_among(tw_word_index(job->texts[TW_LISTED_STATE], tw_state_names), query->states) &&
           is_wanted(job->texts[TW_LISTED_USER], value_of(query, TW_JOBS_USER)) &&
           is_of_batch_job(job, value_of(query, TW_JOBS_SCHEDULER_ID)) &&
           strcasestr(job->texts[TW_LISTED_NAME], value_of(query, TW_JOBS_NAME)) &&
           has_words(job, value_of(query, TW_JOBS_SEARCH));
}

/* In any letter case, and with numbers by their value: site2 before Site10. */
static int compare_naturally(const char *a, const char *b)
{
    static const char digits[] = "0123456789";
    int order = 0;
    while (order == 0 && (*a || *b)) {
        if (isdigit((unsigned char)*a) && isdigit((unsigned char)*b)) {
            a += strspn(a, "0");
            b += strspn(b, "0");
            size_t length = strspn(a, digits), other = strspn(b, digits);
            order = length == other ? strncmp(a, b, length) : length < other ? -1 : 1;
            a += length;
            b += other;
        } else {
            order = tolower((unsigned char)*a++) - tolower((unsigned char)*b++);
        }
    }
    return order;
}

static int newest_first(const struct tw_candidate *a, const struct tw_candidate *b)
{
    int order = tw_descending(a->started, b->started);
    if (order == 0)
        order = tw_descending((double)a->job->marked, (double)b->job->marked);
    return order ? order : strcmp(a->job->texts[TW_LISTED_ID], b->job->texts[TW_LISTED_ID]);
}

static const char *shown(const struct tw_listed *job, enum tw_listed_text text)
{
    const char *alias = job->texts[TW_LISTED_SCHEDULER_ALIAS];
    return text == TW_LISTED_SCHEDULER_ID && *alias ? alias : job->texts[text];
}

static int by_sort_key(const struct tw_job_query *query, const struct tw_candidate *a,
                       const struct tw_candidate *b)
{
    int sign = query->is_reversed ? -1 : 1;
    if (query->sort == BY_START)
        return sign * newest_first(a, b);
    if (query->sort == BY_LEVEL)
        return sign * tw_descending(a->job->level, b->job->level);
    enum tw_listed_text text = sorted_texts[query->sort - BY_FIRST_TEXT];
    const char *left = shown(a->job, text), *right = shown(b->job, text);
    /* Jobs that lack it come last in both directions. */
    return *left && *right ? sign * compare_naturally(left, right) : !*left - !*right;
}

/* Where no order is asked for, the first job is the one that most needs a look. */
static int urgency(const struct tw_job_query *query, const struct tw_listed *job)
{
    if (!job->is_running || tw_job_query_sorts(query))
        return job->is_running;
    if (strcmp(job->texts[TW_LISTED_LEVEL], "critical") == 0)
        return 3;
    return strcmp(job->texts[TW_LISTED_CONDITION], "leaking") == 0 ? 2 : 1;
}

int tw_job_query_compare(const struct tw_job_query *query, const struct tw_candidate *a,
                         const struct tw_candidate *b)
{
    int order = query->puts_running_first ? urgency(query, b->job) - urgency(query, a->job) : 0;
    if (order == 0)
        order = by_sort_key(query, a, b);
    return order ? order : newest_first(a, b);
}
