/* Phrases for numbers, times, ranks and stacks. */
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/clock.h"
#include "model/ranges.h"
#include "report/text_words.h"

enum {
    FUNCTION_WIDTH = 60,
    RANGES_WIDTH = 32,
    /* The first callers tell two paths through one helper apart, so they may overrun the line. */
    FIRST_FRAMES = 3,
    OVERRUN = 60,
};

struct tw_phrase tw_text_clip(const char *text, size_t width)
{
    struct tw_phrase phrase;
    width = width < 4 ? 4 : width < sizeof phrase.text ? width : sizeof phrase.text - 1;
    size_t length = strnlen(text, width + 1);
    bool cut = length > width;
    if (cut)
        for (length = width - 3; length > 0 && (text[length] & 0xc0) == 0x80;)
            length--;
    snprintf(phrase.text, sizeof phrase.text, "%.*s%s", (int)length, text, cut ? "..." : "");
    tw_text_disarm(phrase.text);
    return phrase;
}

struct tw_phrase tw_text_phrase(const char *format, ...)
{
    char text[sizeof(struct tw_phrase) + 8];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return tw_text_clip(text, SIZE_MAX);
}

void tw_text_line(FILE *out, const char *format, ...)
{
    char *line;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&line, format, arguments);
    va_end(arguments);
    if (length < 0)
        return;
    tw_text_disarm(line);
    while (length > 0 && line[length - 1] == ' ')
        length--;
    fprintf(out, "%.*s\n", length, line);
    free(line);
}

void tw_text_append(struct tw_phrase *list, const char *item)
{
    if (*item)
        *list = tw_text_phrase("%s%s%s", list->text, *list->text ? ", " : "", item);
}

struct tw_phrase tw_text_plural(int64_t count, const char *noun)
{
    return tw_text_phrase("%s %s%s", tw_format_count(count).text, noun, count == 1 ? "" : "s");
}

struct tw_formatted tw_text_count(const json_object *object, const char *field)
{
    return tw_format_count(tw_json_count(object, field));
}

struct tw_formatted tw_text_rate(double per_minute)
{
    double size = fmin(fabs(per_minute), 0x1p53);
    struct tw_formatted rate = tw_format_count(llround(size));
    if (size < 9.95)
        snprintf(rate.text, sizeof rate.text, "%.2g", size < 0.005 ? 0 : size);
    return rate;
}

struct tw_phrase tw_text_growth(double per_minute)
{
    return tw_text_phrase("%s%s/min", per_minute <= -0.005 ? "-" : "+",
                          tw_text_rate(per_minute).text);
}

struct tw_formatted tw_text_span(double seconds)
{
    struct tw_formatted span = tw_format_duration(seconds);
    if (seconds < 1)
        return (struct tw_formatted){"<1s"};
    if (seconds < 10)
        snprintf(span.text, sizeof span.text, "%ds", (int)seconds);
    return span;
}

struct tw_formatted tw_text_local_time(const json_object *object, const char *key)
{
    struct tw_formatted result = {"-"};
    struct tm fields;
    time_t time = (time_t)tw_json_time(object, key);
    if (time > 0 && localtime_r(&time, &fields))
        strftime(result.text, sizeof result.text, "%Y-%m-%d %H:%M:%S", &fields);
    return result;
}

struct tw_formatted tw_text_age(const json_object *object)
{
    struct tw_formatted age;
    snprintf(age.text, sizeof age.text, "%.30s ago",
             tw_text_span(tw_clock_now() - tw_json_time(object, "updated")).text);
    return age;
}

struct tw_phrase tw_text_ranks(const char *ranges)
{
    struct tw_ranges set = {0};
    tw_ranges_add_text(&set, ranges);
    int64_t size = tw_ranges_size(&set);
    tw_ranges_clear(&set);
    if (size == 0)
        return (struct tw_phrase){""};
    if (strlen(ranges) <= RANGES_WIDTH)
        return tw_text_phrase("rank%s %s", size == 1 ? "" : "s", ranges);
    int shown = RANGES_WIDTH / 2;
    while (shown > 0 && ranges[shown - 1] != ',')
        shown--;
    return tw_text_phrase("%s (%.*s...)", tw_text_plural(size, "rank").text, shown, ranges);
}

static size_t lead_index(const json_object *stack)
{
    for (size_t i = 0; i < tw_json_length(stack); i++)
        if (tw_json_bool(tw_json_at(stack, i), "user"))
            return i;
    return 0;
}

json_object *tw_text_lead(const json_object *stack)
{
    return tw_json_at(stack, lead_index(stack));
}

/* A long C++ name loses its template and function arguments before it loses its end. */
static struct tw_phrase short_function(const char *name)
{
    if (strlen(name) <= FUNCTION_WIDTH || strstr(name, "operator"))
        return tw_text_clip(name, FUNCTION_WIDTH);
    char kept[2 * FUNCTION_WIDTH] = "";
    size_t length = 0, depth = 0;
    for (; *name && length + 1 < sizeof kept; name++) {
        depth -= depth > 0 && (*name == '>' || *name == ')');
        if (depth == 0)
            kept[length++] = *name;
        depth += *name == '<' || *name == '(';
    }
    return tw_text_clip(kept, FUNCTION_WIDTH);
}

static struct tw_phrase source_of(const json_object *frame, bool whole_paths, bool with_offset)
{
    const char *file = tw_json_text(frame, "file"), *object = tw_json_text(frame, "object");
    const char *path = *file ? file : object, *offset = tw_json_text(frame, "offset");
    long long line = tw_json_int(frame, "line");
    if (!whole_paths || strlen(path) > sizeof(struct tw_phrase) - 32)
        path = tw_text_basename(path);
    if (*file && line > 0)
        return tw_text_phrase("%s:%lld", path, line);
    if (!*file && *offset && with_offset)
        return tw_text_phrase("%s%s%s", path, *path ? "+" : "", offset);
    return tw_text_phrase("%s", path);
}

struct tw_phrase tw_text_frame(const json_object *frame)
{
    const char *function = tw_json_text(frame, "function");
    struct tw_phrase source = source_of(frame, false, !*function || tw_json_bool(frame, "user"));
    if (*function && *source.text)
        return tw_text_phrase("%s (%s)", short_function(function).text, source.text);
    if (*function)
        return short_function(function);
    return *source.text ? source : tw_text_phrase("an unknown place");
}

const char *tw_text_frame_function(const json_object *frame)
{
    return *tw_json_text(frame, "function") ? tw_json_text(frame, "function") : "?";
}

struct tw_phrase tw_text_frame_source(const json_object *frame)
{
    return source_of(frame, true, true);
}

/* A library between two of the user's frames, as under std::vector, would crowd out the caller. */
static size_t next_shown(const json_object *stack, size_t from)
{
    for (size_t i = from; i < tw_json_length(stack); i++)
        if (tw_json_bool(tw_json_at(stack, i), "user"))
            return i;
    return from;
}

struct tw_phrase tw_text_stack(const json_object *stack, size_t width)
{
    static const char more[] = " <- ...";
    size_t depth = tw_json_length(stack), next = lead_index(stack);
    struct tw_phrase chain = tw_text_frame(tw_json_at(stack, next++));
    width = width < sizeof chain.text - OVERRUN ? width : sizeof chain.text - OVERRUN - 1;
    for (size_t shown = 1; next < depth; next++, shown++) {
        size_t skipped = next_shown(stack, next) - next;
        next += skipped;
        struct tw_phrase frame = tw_text_phrase("%s%s", skipped ? "... <- " : "",
                                                tw_text_frame(tw_json_at(stack, next)).text);
        size_t length = strlen(chain.text) + strlen(" <- ") + strlen(frame.text);
        if (length + (next + 1 < depth ? strlen(more) : 0) >
            width + (shown < FIRST_FRAMES ? OVERRUN : 0))
            return tw_text_phrase("%s%s", chain.text, more);
        chain = tw_text_phrase("%s <- %s", chain.text, frame.text);
    }
    return chain;
}
