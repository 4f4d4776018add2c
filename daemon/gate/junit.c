#include "gate/junit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/json_deferred.h"
#include "document/frame_words.h"
#include "document/headline.h"

enum {
    SITES_OF_A_FAILURE = 50
};

enum result {
    PASSED,
    FAILURE,
    ERROR,
    SKIPPED,
    RESULT_COUNT
};
static const char *const elements[RESULT_COUNT] = {NULL, "failure", "error", "skipped"};

struct suite {
    FILE *out;
    const struct tw_verdict *verdict;
    struct tw_obstacle obstacle;
    bool deaths_fail;
    json_object *names; /* how many cases have had each name */
    size_t cases, results[RESULT_COUNT];
    double seconds;
};

/* Readers take one result for a case, so the first gives the message and all go into the text. */
struct test_case {
    enum result result;
    const char *type;
    struct tw_phrase message;
    json_object *frame;
    struct tw_buffer text;
};

/* `text` has been disarmed. Of what that leaves, XML forbids only U+FFFE and U+FFFF. */
static void write_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"", *text))
            fputs(*text == '<'   ? "&lt;"
                  : *text == '>' ? "&gt;"
                  : *text == '&' ? "&amp;"
                                 : "&quot;",
                  out);
        else if (strncmp(text, "\xef\xbf\xbe", 3) == 0 || strncmp(text, "\xef\xbf\xbf", 3) == 0)
            fputc('?', out), text += 2;
        else
            fputc(*text, out);
    }
}

static void write_attribute(FILE *out, const char *name, const char *value)
{
    char *disarmed = tw_text_clean(value, SIZE_MAX);
    if (!disarmed)
        return;
    tw_text_disarm(disarmed);
    fprintf(out, " %s=\"", name);
    write_escaped(out, disarmed);
    fputc('"', out);
    free(disarmed);
}

static void add_result(struct test_case *test, enum result result, const char *type,
                       const char *message)
{
    tw_text_line(test->text.out, "%s", message);
    if (test->result != PASSED)
        return;
    test->result = result;
    test->type = type;
    test->message = tw_text_phrase("%s", message);
}

static void add_stack(struct test_case *test, const json_object *row)
{
    json_object *frames = tw_json_open(tw_json_get(row, "stack"));
    test->frame = test->frame ? test->frame : json_object_get(tw_text_lead(frames));
    for (size_t i = 0; i < tw_json_length(frames); i++)
        tw_text_line(test->text.out, "    %s  %s", tw_text_frame_function(tw_json_at(frames, i)),
                     tw_text_frame_source(tw_json_at(frames, i)).text);
    json_object_put(frames);
}

static void add_failure(struct test_case *test, const struct tw_failure *failure)
{
    const struct tw_list *remnants = &failure->remnants;
    const char *message = failure->message ? failure->message : "";
    add_result(
        test, FAILURE, failure->type,
        remnants->count
            ? tw_text_phrase("%s: %s", message, tw_remnant_words(remnants->items[0]).text).text
            : message);
    add_stack(test, failure->row);
    for (size_t i = 0; i < remnants->count && i < SITES_OF_A_FAILURE; i++) {
        const struct tw_remnant *remnant = remnants->items[i];
        if (i > 0)
            tw_text_line(test->text.out, "  and %s", tw_remnant_words(remnant).text);
        add_stack(test, remnant->row);
    }
    if (remnants->count > SITES_OF_A_FAILURE)
        tw_text_line(test->text.out, "  and %zu more sites", remnants->count - SITES_OF_A_FAILURE);
}

static void add_failures(struct test_case *test, const struct suite *suite,
                         const json_object *launch)
{
    const struct tw_list *failures = &suite->verdict->failures;
    for (size_t i = 0; i < failures->count; i++)
        if (((struct tw_failure *)failures->items[i])->launch == launch)
            add_failure(test, failures->items[i]);
}

static void add_too_short(struct test_case *test, const struct tw_verdict *verdict,
                          const json_object *launch)
{
    for (size_t i = 0; i < verdict->remnants.count; i++) {
        const struct tw_remnant *remnant = verdict->remnants.items[i];
        if (remnant->launch == launch && tw_verdict_is_too_short(verdict, remnant))
            add_result(
                test, SKIPPED, NULL,
                tw_text_phrase("too short to tell: %s", tw_remnant_words(remnant).text).text);
    }
}

static const char *doubt_of(const struct suite *suite)
{
    return suite->obstacle.status ? suite->obstacle.words.text : suite->verdict->doubt.text;
}

static void judge_launch(struct test_case *test, const struct suite *suite,
                         const json_object *launch)
{
    if (suite->deaths_fail && tw_json_is(launch, "state", "died"))
        add_result(test, FAILURE, "death", "a rank died before MPI_Finalize");
    add_failures(test, suite, launch);
    /* One test that fails a suite's command casts no doubt on the others' counts. */
    bool is_trusted = suite->obstacle.is_failed_command && !*suite->verdict->doubt.text &&
                      tw_json_bool(suite->verdict->job, "complete");
    if (*doubt_of(suite) && !is_trusted)
        add_result(test, SKIPPED, NULL, tw_text_phrase("not judged: %s", doubt_of(suite)).text);
    add_too_short(test, suite->verdict, launch);
}

static void judge_job(struct test_case *test, const struct suite *suite)
{
    const json_object *job = suite->verdict->job, *reasons = tw_json_get(job, "incomplete_reasons");
    if (suite->deaths_fail && tw_json_is(job, "state", "died") &&
        tw_json_length(tw_json_get(job, "launches")) == 0)
        add_result(test, FAILURE, "death", "a rank died before MPI_Finalize");
    add_failures(test, suite, NULL);
    if (*doubt_of(suite))
        add_result(test, ERROR, suite->obstacle.is_failed_command ? "command" : "unjudged",
                   doubt_of(suite));
    for (size_t i = 0; tw_json_string_at(reasons, i); i++)
        tw_text_line(test->text.out, "%s", tw_json_string_at(reasons, i));
    add_too_short(test, suite->verdict, NULL);
}

/* CI servers tell cases apart by their names alone. */
static struct tw_phrase unique_name(struct suite *suite, const char *name)
{
    struct tw_phrase clean = tw_text_clip(*name ? name : "job", sizeof clean.text - 24);
    long long count = tw_json_int(suite->names, clean.text) + 1;
    tw_json_set_int(suite->names, clean.text, count);
    return count > 1 ? tw_text_phrase("%s (%lld)", clean.text, count) : clean;
}

static void write_case(struct suite *suite, const struct test_case *test, const char *name,
                       double seconds)
{
    FILE *out = suite->out;
    seconds = fmax(0, seconds);
    suite->seconds += seconds;
    suite->cases++;
    suite->results[test->result]++;
    fputs("    <testcase classname=\"typewatch\"", out);
    write_attribute(out, "name", unique_name(suite, name).text);
    fprintf(out, " time=\"%.3f\"", seconds);
    if (tw_json_string(test->frame, "file")) {
        write_attribute(out, "file", tw_json_text(test->frame, "file"));
        fprintf(out, " line=\"%lld\"", (long long)tw_json_int(test->frame, "line"));
    }
    if (test->result == PASSED) {
        fputs("/>\n", out);
        return;
    }
    fprintf(out, ">\n      <%s", elements[test->result]);
    if (test->type)
        write_attribute(out, "type", test->type);
    write_attribute(out, "message", test->message.text);
    fputc('>', out);
    write_escaped(out, test->text.text);
    fprintf(out, "</%s>\n    </testcase>\n", elements[test->result]);
}

/* Without a launch it is the job's own case, which beside others is left out if it passes. */
static void add_case(struct suite *suite, const json_object *launch)
{
    const json_object *job = suite->verdict->job;
    struct test_case test = {0};
    if (!tw_buffer_open(&test.text))
        return;
    if (launch)
        judge_launch(&test, suite, launch);
    else
        judge_job(&test, suite);
    bool is_whole = tw_buffer_close(&test.text);
    if (is_whole && launch)
        write_case(suite, &test, tw_json_text(launch, "name"), tw_json_double(launch, "seconds"));
    else if (is_whole && suite->cases == 0)
        write_case(suite, &test, tw_json_text(job, "name"), tw_job_seconds(job));
    else if (is_whole && test.result != PASSED)
        write_case(suite, &test, "the whole job", 0);
    json_object_put(test.frame);
    free(test.text.text);
}

static void write_totals(FILE *out, const struct suite *suite)
{
    fprintf(out, " tests=\"%zu\" failures=\"%zu\" errors=\"%zu\" skipped=\"%zu\" time=\"%.3f\">\n",
            suite->cases, suite->results[FAILURE], suite->results[ERROR], suite->results[SKIPPED],
            suite->seconds);
}

static void write_suite(FILE *out, const struct tw_verdict *verdict, bool deaths_fail)
{
    const json_object *job = verdict->job, *launches = tw_json_get(job, "launches");
    struct tw_buffer cases;
    if (!tw_buffer_open(&cases))
        return;
    struct suite suite = {cases.out, verdict, tw_gate_obstacle(job), .names = tw_json_object()};
    suite.deaths_fail = deaths_fail || suite.obstacle.status;
    for (size_t i = 0; i < tw_json_length(launches); i++)
        if (tw_json_at(launches, i))
            add_case(&suite, tw_json_at(launches, i));
    add_case(&suite, NULL);
    json_object_put(suite.names);
    if (!tw_buffer_close(&cases))
        return;
    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites name=\"typewatch\"", out);
    write_totals(out, &suite);
    fputs("  <testsuite", out);
    write_attribute(out, "name", tw_json_text(job, "name"));
    write_totals(out, &suite);
    fprintf(out, "%s  </testsuite>\n</testsuites>\n", cases.text);
    free(cases.text);
}

void tw_junit_write(FILE *out, json_object *job, struct tw_gate gate,
                    const struct tw_verdict *verdict)
{
    if (tw_gate_is_set(gate)) {
        write_suite(out, verdict, false);
        return;
    }
    void *usual[] = {"any leak", "any findings > 0"};
    gate.rules = &(struct tw_list){.items = usual, .count = sizeof usual / sizeof *usual};
    struct tw_verdict own = tw_gate_judge(gate, job);
    write_suite(out, &own, true);
    tw_verdict_clear(&own);
}
