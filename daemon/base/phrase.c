#include "base/phrase.h"

#include <math.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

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
    struct tw_formatted result;
    int whole = seconds > 0 && seconds < 2e9 ? (int)seconds : 0;
    if (whole < 1)
        return (struct tw_formatted){"<1s"};
    if (whole < 60)
        snprintf(result.text, sizeof result.text, "%ds", whole);
    else if (whole < 3600)
        snprintf(result.text, sizeof result.text, "%dm%02ds", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(result.text, sizeof result.text, "%dh%02dm", whole / 3600, whole / 60 % 60);
    else
        snprintf(result.text, sizeof result.text, "%dd%02dh", whole / 86400, whole / 3600 % 24);
    return result;
}

struct unit {
    const char *name;
    double size, most; /* above `most` of it, the next unit serves */
};

static struct tw_phrase about(double amount, const struct unit *unit)
{
    while (unit[1].name && amount >= unit->most * unit->size)
        unit++;
    double count = fmin(fmax(0, amount) / unit->size, 1e15);
    double step = count < 10 && unit->size == 1 ? 1 : pow(10, floor(log10(fmax(count, 1))) - 1);
    return tw_text_phrase("about %.15g %s", round(count / step) * step, unit->name);
}

struct tw_phrase tw_text_about_span(double seconds)
{
    static const struct unit units[] = {{"s", 1, 99.5},         {"min", 60, 99.5},
                                        {"h", 3600, 48},        {"days", 86400, 730},
                                        {"years", 31557600, 0}, {0}};
    return about(seconds, units);
}

struct tw_phrase tw_text_about_bytes(double bytes)
{
    static const struct unit units[] = {{"B", 1, 995},        {"KiB", 0x1p10, 995},
                                        {"MiB", 0x1p20, 995}, {"GiB", 0x1p30, 995},
                                        {"TiB", 0x1p40, 0},   {0}};
    return about(bytes, units);
}
