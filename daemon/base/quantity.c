#include "base/quantity.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/words.h"

#define DIGITS "0123456789"

enum {
    MAX_DIGITS = 24
};
static const double LARGEST_NUMBER = 1e15, LONGEST_SECONDS = 3650 * 86400.0;

/* digits x 10^exponent. Without a decimal point, strtod reads it alike in every locale. */
struct decimal {
    char digits[MAX_DIGITS + 1];
    size_t count;
    int exponent;
    bool grouped_by_commas;
    bool point_may_group; /* 10.000 is ten to some and ten thousand to others */
};

static size_t take_digits(const char **cursor, struct decimal *decimal)
{
    size_t length = strspn(*cursor, DIGITS);
    for (size_t i = 0; i < length; i++, decimal->count++)
        if (decimal->count < MAX_DIGITS)
            decimal->digits[decimal->count] = (*cursor)[i];
    *cursor += length;
    return length;
}

static bool take_group(const char **cursor, struct decimal *decimal)
{
    size_t mark = **cursor && strchr(",_'", **cursor) ? 1 : tw_blank_length(*cursor);
    if (mark == 0 || strspn(*cursor + mark, DIGITS) != 3)
        return false;
    decimal->grouped_by_commas |= **cursor == ',';
    *cursor += mark;
    return take_digits(cursor, decimal) > 0;
}

static void take_exponent(const char **cursor, struct decimal *decimal)
{
    const char *at = *cursor;
    if (*at != 'e' && *at != 'E')
        return;
    size_t sign = at[1] == '+' || at[1] == '-', length = strspn(at + 1 + sign, DIGITS);
    if (length == 0 || length > 2)
        return;
    decimal->exponent += (int)strtol(at + 1, NULL, 10);
    decimal->point_may_group = false;
    *cursor = at + 1 + sign + length;
}

static int refuse_ambiguous(const char *start, struct tw_error *error)
{
    return tw_fail(error,
                   "'%.*s' is ambiguous: write thousands without marks (10000) and fractions "
                   "with a point (1.5)",
                   (int)strspn(start, DIGITS ",._'"), start);
}

static int scan_decimal(const char **cursor, struct decimal *decimal, struct tw_error *error)
{
    const char *start = *cursor, *at = start;
    *decimal = (struct decimal){0};
    size_t leading = take_digits(&at, decimal);
    bool may_group = leading >= 1 && leading <= 3 && *start != '0';
    while (may_group && take_group(&at, decimal))
        continue;
    if (at[0] == '.' && strspn(at + 1, DIGITS) > 0) {
        at++;
        size_t places = take_digits(&at, decimal);
        decimal->exponent = -(int)fmin(places, MAX_DIGITS);
        decimal->point_may_group = may_group && places == 3 && decimal->count == leading + 3;
    }
    if (decimal->count == 0)
        return tw_fail(error, "expected a number");
    if (decimal->count > MAX_DIGITS)
        return tw_fail(error, "the number has more than %d digits", MAX_DIGITS);
    if (*at && strchr(",._'", *at) && strspn(at + 1, DIGITS) > 0)
        return refuse_ambiguous(start, error);
    take_exponent(&at, decimal);
    *cursor = at;
    return 0;
}

static double value_of(const struct decimal *decimal)
{
    char text[MAX_DIGITS + 16];
    snprintf(text, sizeof text, "%se%d", decimal->digits, decimal->exponent);
    return strtod(text, NULL);
}

int tw_number_scan(const char **cursor, double *number, struct tw_error *error)
{
    const char *at = *cursor;
    bool negative = tw_take_sign(&at, "-");
    if (!negative)
        tw_take_sign(&at, "+");
    const char *start = at = tw_skip_blanks(at);
    struct decimal decimal;
    if (scan_decimal(&at, &decimal, error) != 0)
        return -1;
    int scale = tw_take_word(&at, "k|thousand") ? 3 : tw_take_word(&at, "m|million") ? 6 : 0;
    if (scale ? decimal.grouped_by_commas : decimal.point_may_group)
        return refuse_ambiguous(start, error);
    decimal.exponent += scale;
    double value = value_of(&decimal);
    if (value > LARGEST_NUMBER)
        return tw_fail(error, "the number is above the limit of 1e15");
    *number = negative && value > 0 ? -value : value;
    *cursor = at;
    return 0;
}

int tw_number_parse(const char *text, double *number, struct tw_error *error)
{
    if (tw_number_scan(&text, number, error) != 0)
        return -1;
    text = tw_skip_blanks(text);
    return *text ? tw_fail(error, "unexpected '%.40s' after the number", text) : 0;
}

static bool number_follows(const char *text)
{
    return strspn(tw_skip_blanks(text), DIGITS ".") > 0;
}

struct unit {
    const char *names;
    double size;
};

/* `units` end with one that has no names. Returns 0 if none comes next. */
static double take_unit(const char **cursor, const struct unit *units)
{
    while (units->names && !tw_take_word(cursor, units->names))
        units++;
    return units->size;
}

int tw_size_scan(const char **cursor, double *bytes, bool *has_unit, struct tw_error *error)
{
    static const struct unit units[] = {{"b|byte|bytes", 1},  {"k|ki|kib", 0x1p10},
                                        {"m|mi|mib", 0x1p20}, {"g|gi|gib", 0x1p30},
                                        {"t|ti|tib", 0x1p40}, {"kb", 1e3},
                                        {"mb", 1e6},          {"gb", 1e9},
                                        {"tb", 1e12},         {0}};
    const char *start = tw_skip_blanks(*cursor), *at = start;
    struct decimal decimal;
    if (!number_follows(at))
        return tw_fail(error, "expected a size such as 500M or 1.5 GiB");
    if (scan_decimal(&at, &decimal, error) != 0)
        return -1;
    double unit = take_unit(&at, units), value = value_of(&decimal) * fmax(1, unit);
    if (unit > 1 ? decimal.grouped_by_commas : decimal.point_may_group)
        return refuse_ambiguous(start, error);
    if (value > LARGEST_NUMBER)
        return tw_fail(error, "the size is above the limit of 1,000 TB");
    if (unit <= 1 && value != floor(value))
        return tw_fail(error, "'%.*s' is no whole number of bytes; give a unit such as M or G",
                       (int)(at - start), start);
    *bytes = round(value);
    *has_unit = unit > 0;
    *cursor = at;
    return 0;
}

double tw_time_unit_scan(const char **cursor)
{
    static const struct unit units[] = {
        {"ms|msec|millisecond|milliseconds", 0.001},
        {"s|sec|secs|second|seconds", 1},
        {"m|min|mins|minute|minutes", 60},
        {"h|hr|hrs|hour|hours", 3600},
        {"d|day|days", 86400},
        {"w|week|weeks", 7 * 86400},
        {0},
    };
    return take_unit(cursor, units);
}

static int refuse_duration(const char *text, struct tw_error *error)
{
    return tw_fail(error, "'%.40s' is not a duration such as 30s, 5 min or 1h30m", text);
}

int tw_duration_scan(const char **cursor, double *seconds, struct tw_error *error)
{
    double total = 0, previous_unit = INFINITY;
    const char *text = *cursor, *at = text;
    if (!number_follows(at))
        return refuse_duration(text, error);
    while (number_follows(at)) {
        const char *start = at = tw_skip_blanks(at);
        struct decimal decimal;
        if (scan_decimal(&at, &decimal, error) != 0)
            return -1;
        if (decimal.point_may_group)
            return refuse_ambiguous(start, error);
        double value = value_of(&decimal), unit = tw_time_unit_scan(&at);
        if (unit == 0 && (value != 0 || number_follows(at)))
            return tw_fail(error, "'%.40s' needs a unit of s, min, h or d, as in 30s or 5 min",
                           text);
        if (unit >= previous_unit)
            return tw_fail(error, "'%.40s' must go from larger units to smaller, as in 1h30m",
                           text);
        total += value * unit;
        previous_unit = unit;
    }
    if (total > LONGEST_SECONDS)
        return tw_fail(error, "'%.40s' is above the limit of 3650 days", text);
    *seconds = total;
    *cursor = at;
    return 0;
}

int tw_duration_parse(const char *text, double *seconds, struct tw_error *error)
{
    const char *at = text;
    double total = 0;
    if (tw_duration_scan(&at, &total, error) != 0)
        return -1;
    if (*tw_skip_blanks(at))
        return refuse_duration(text, error);
    *seconds = total;
    return 0;
}
