/* The profile as gprof would print it: two flat tables and a call graph. */
#include <string.h>

#include "views/text.h"
#include "views/text_parts.h"

static struct tw_formatted format_time(double seconds)
{
    static const char *const units[] = {"s", "ms", "us", "ns"};
    struct tw_formatted result;
    int unit = 0;
    for (; unit < 3 && seconds < 0.9995; unit++)
        seconds *= 1000;
    int decimals = unit == 3 || seconds >= 99.95 ? 0 : seconds >= 9.995 ? 1 : 2;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, seconds, units[unit]);
    return result;
}

static struct tw_formatted time_of(const json_object *row, const char *key)
{
    return format_time(tw_json_double(row, key));
}

static struct tw_formatted count_of(const json_object *row, const char *key)
{
    return tw_format_count(tw_json_int(row, key));
}

static double percent_of(const json_object *profile, const json_object *row, const char *key)
{
    double all = tw_json_double(profile, "seconds");
    return all > 0 ? 100 * tw_json_double(row, key) / all : 0;
}

/* Ends a line with "make_column (halo.f90)". */
static void write_label(FILE *out, const json_object *row)
{
    const char *file = tw_text_basename(tw_json_text(row, "file"));
    tw_text_line(out, "%s%s%s%s%s", tw_json_text(row, "name"), *file ? " (" : "", file,
                 *file ? ")" : "", tw_json_bool(row, "recursive") ? ", recursive" : "");
}

static void write_flat(FILE *out, const json_object *profile, const char *list, const char *noun)
{
    const json_object *rows = tw_json_get(profile, list);
    fprintf(out, "\nFlat profile by %s\n%7s %10s %14s %9s  %s\n", noun, "% time", "total", "calls",
            "mean", noun);
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        if (tw_json_int(row, "calls") == 0)
            continue;
        fprintf(out, "%7.1f %10s %14s %9s  ", percent_of(profile, row, "seconds"),
                time_of(row, "seconds").text, count_of(row, "calls").text,
                time_of(row, "mean_seconds").text);
        write_label(out, row);
    }
}

static void write_neighbours(FILE *out, const json_object *rows, const char *arrow)
{
    for (size_t i = 0; i < tw_json_length(rows); i++) {
        const json_object *row = tw_json_at(rows, i);
        fprintf(out, "%7s %10s %14s %9s    %s ", "", time_of(row, "seconds").text,
                count_of(row, "calls").text, "", arrow);
        write_label(out, row);
    }
}

static double total_seconds(const json_object *function)
{
    return tw_json_double(function, "total_seconds");
}

static void write_graph(FILE *out, const json_object *profile)
{
    struct tw_list functions = tw_text_sort_rows(tw_json_get(profile, "functions"), total_seconds);
    fprintf(out,
            "\nCall graph: the MPI calls made in or below each function\n"
            "%7s %10s %14s %9s  function, with <- callers and -> callees\n",
            "% time", "total", "calls", "self");
    for (size_t i = 0; i < functions.count; i++) {
        const json_object *function = functions.items[i];
        if (i > 0)
            fputc('\n', out);
        write_neighbours(out, tw_json_get(function, "callers"), "<-");
        fprintf(out, "%7.1f %10s %14s %9s  ", percent_of(profile, function, "total_seconds"),
                time_of(function, "total_seconds").text, count_of(function, "total_calls").text,
                tw_json_int(function, "calls") ? time_of(function, "seconds").text : "-");
        write_label(out, function);
        write_neighbours(out, tw_json_get(function, "callees"), "->");
    }
    tw_list_clear(&functions, NULL);
}

void tw_profile_write(FILE *out, const json_object *document)
{
    const json_object *profile = tw_json_get(document, "profile");
    double percent = 100 * tw_json_double(profile, "share");
    tw_text_line(out, "Profile of %s (job %s, %s)", tw_json_text(document, "name"),
                 tw_json_text(document, "id"), tw_json_text(document, "state"));
    tw_text_write_sentences(out, "incomplete", tw_json_get(document, "incomplete_reasons"),
                            SIZE_MAX);
    if (tw_json_int(profile, "calls") == 0) {
        fputs("No datatype call was seen.\n", out);
        return;
    }
    fprintf(out, "%.*f%% of the run went to datatypes: %s took %s of the ranks' %s.\n",
            percent < 0.1 ? 3 : 1, percent,
            tw_text_plural(tw_json_int(profile, "calls"), "call").text,
            time_of(profile, "seconds").text, time_of(document, "rank_seconds").text);
    fprintf(out, "Calls are exact. Times are wall time inside MPI%s.\n",
            tw_json_bool(profile, "sampled") ? ", estimated from a sample of the calls" : "");
    write_flat(out, profile, "routines", "routine");
    write_flat(out, profile, "functions", "function");
    write_graph(out, profile);
    int64_t missing = tw_json_int(profile, "function_count") -
                      (int64_t)tw_json_length(tw_json_get(profile, "functions"));
    if (missing > 0)
        fprintf(out, "\nThis document lacks %s.\n", tw_text_plural(missing, "more function").text);
}
