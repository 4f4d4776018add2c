#include "cli/run/launcher_flags.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "client/locate.h"

#define PRELOAD "LD_PRELOAD"
#define ILP64_LIBRARY "libmpi_ilp64.so"

/* The flags that take words other than a number. The value of one that is missing here is taken for
 * the program, so that too few words are read as the launcher's, and never too many. */
struct syntax {
    const char *one_value, *two_values;
};

/* Of MPICH, Intel MPI and Open MPI, which differ in none of these. */
static const struct syntax mpiexec = {
    "H am app arch bind-to bootstrap bootstrap-exec bootstrap-exec-args configfile cpu-bind "
    "cpu-list cpu-set demux envexcl envlist errfile-pattern f genvexcl genvlist gpath gtool "
    "gtoolfile gwdir host hostfile hosts hosts-group iface launcher launcher-exec localhost "
    "machine machinefile map-by membind nameserver outfile-pattern output output-filename path "
    "prefix prepend-pattern rank-by rankfile rmk topolib tune usize wd wdir x",
    "env genv gmca mca pmixmca prtemca"};

static const struct syntax srun = {
    "A B C D F G J L M S account chdir constraint cpu-bind d distribution e error exclude export "
    "gpus gres i input job-name m mem mem-per-cpu mpi nodelist o output p partition q qos "
    "reservation t time w x",
    ""};

/* Under each of these, Intel's mpiexec puts a library of its own in the place of LD_PRELOAD. */
#define INTEL_TOOLS                                                                                \
    "aps check check_mpi configfile mps t trace trace-collectives trace-imbalance trace-pt2pt"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* `flags` has names without their dashes, and spaces between them. */
static bool is_among(const char *word, const char *flags)
{
    if (*word++ != '-')
        return false;
    word += *word == '-';
    for (size_t length; *flags; flags += length + (flags[length] == ' ')) {
        length = strcspn(flags, " ");
        if (strlen(word) == length && strncmp(word, flags, length) == 0)
            return true;
    }
    return false;
}

/* "-genv NAME=VALUE" is the same as "-genv NAME VALUE". */
static size_t count_values(const struct syntax *syntax, char *const flag[])
{
    if (!flag[1])
        return 0;
    if (is_among(flag[0], syntax->two_values))
        return flag[2] && !strchr(flag[1], '=') ? 2 : 1;
    return is_among(flag[0], syntax->one_value) || !flag[1][strspn(flag[1], "0123456789")];
}

/* The launcher's next flag after the one at `at`, or NULL. A program's arguments end at ":". */
static char **next_flag(const struct syntax *syntax, char **at)
{
    at += 1 + (*at && **at == '-' ? count_values(syntax, at) : 0);
    while (*at && (**at != '-' || strcmp(*at, "--") == 0)) {
        while (*at && strcmp(*at, ":") != 0)
            at++;
        at += *at != NULL;
    }
    return *at ? at : NULL;
}

static char **find_flag(const struct syntax *syntax, char **words, const char *flags)
{
    while ((words = next_flag(syntax, words)) && !is_among(*words, flags))
        continue;
    return words;
}

/* The word with the list in "-x LD_PRELOAD=LIST" or "-genv LD_PRELOAD LIST", or NULL. */
static char **preload_of(char **flag)
{
    if (!is_among(*flag, "env genv x") || !flag[1])
        return NULL;
    if (starts_with(flag[1], PRELOAD "="))
        return flag + 1;
    return strcmp(flag[1], PRELOAD) == 0 && count_values(&mpiexec, flag) == 2 ? flag + 2 : NULL;
}

static char *with_library(char *list, const char *name)
{
    char path[PATH_MAX], *joined;
    if (strstr(list, name) || !tw_locate_preloaded(name, path))
        return list;
    return asprintf(&joined, "%s:%s", list, path) < 0 ? list : joined;
}

static char *with_shim(char *list)
{
    char *with_one = with_library(list, TW_SHIM_NAME);
    char *with_both = with_library(with_one, TW_REQUESTS_NAME);
    if (with_one != list && with_one != with_both)
        free(with_one);
    return with_both;
}

/* Returns a copy, with room for `spare` more words. */
static char **copy_words(char **words, size_t spare)
{
    size_t count = 0;
    while (words[count])
        count++;
    char **copy = calloc(count + spare + 1, sizeof *copy);
    return copy ? memcpy(copy, words, count * sizeof *copy) : NULL;
}

/* Replaces `removed` words at `at` by "-genv NAME VALUE". */
static void put_genv(char **at, size_t removed, const char *name, char *value)
{
    size_t rest = 1;
    while (at[removed + rest - 1])
        rest++;
    memmove(at + 3, at + removed, rest * sizeof *at);
    at[0] = "-genv";
    at[1] = (char *)name;
    at[2] = value;
}

static char **amend_mpiexec(char **typed, const char *const names[], bool is_held_back)
{
    size_t name_count = 0;
    while (names[name_count])
        name_count++;
    char **words = copy_words(typed, 3 * (name_count + 1));
    if (!words)
        return typed;
    /* All that Intel's -ilp64 does is to replace LD_PRELOAD, even a -genv one, by its library. */
    char **ilp64 =
        find_flag(&mpiexec, words, INTEL_TOOLS) ? NULL : find_flag(&mpiexec, words, "ilp64");
    if (ilp64)
        put_genv(ilp64, 1, PRELOAD, ILP64_LIBRARY);
    bool names_preload = false;
    for (char **flag = words, **list; (flag = next_flag(&mpiexec, flag));) {
        if (!(list = preload_of(flag)))
            continue;
        if (ilp64)
            *list = list == flag + 1 ? PRELOAD "=" ILP64_LIBRARY : ILP64_LIBRARY;
        *list = with_shim(*list);
        names_preload = true;
    }
    is_held_back |=
        find_flag(&mpiexec, words, "genvnone genvlist genvexcl envnone envlist envexcl") != NULL;
    for (size_t i = name_count; is_held_back && i-- > 0;)
        if (getenv(names[i]) && !(names_preload && strcmp(names[i], PRELOAD) == 0))
            put_genv(words + 1, 0, names[i], getenv(names[i]));
    return words;
}

char *tw_launcher_flags_exports(const char *exports, const char *const names[])
{
    if (!*exports || strcasecmp(exports, "ALL") == 0 || strncasecmp(exports, "ALL,", 4) == 0)
        return NULL;
    struct tw_buffer text;
    FILE *out = tw_buffer_open(&text);
    bool is_list = strcasecmp(exports, "NONE") != 0 && strcasecmp(exports, "NIL") != 0;
    if (out && is_list)
        fputs(exports, out);
    for (; out && *names; names++)
        if (getenv(*names))
            fprintf(out, "%s%s", ftell(out) ? "," : "", *names);
    return tw_buffer_close(&text);
}

static char **amend_srun(char **typed, const char *const names[])
{
    static const char joined[] = "--export=";
    char **words = copy_words(typed, 0);
    for (char **flag = words; flag && (flag = next_flag(&srun, flag));) {
        bool is_apart = strcmp(*flag, "--export") == 0 && flag[1];
        if (!is_apart && !starts_with(*flag, joined))
            continue;
        char *word,
            *exports =
                tw_launcher_flags_exports(is_apart ? flag[1] : *flag + strlen(joined), names);
        if (exports && asprintf(&word, "%s%s", is_apart ? "" : joined, exports) >= 0)
            flag[is_apart] = word;
        free(exports);
    }
    return words ? words : typed;
}

char **tw_launcher_flags_amend(char **words, const char *const names[], bool is_held_back)
{
    const char *program = tw_text_basename(words[0]);
    if (starts_with(program, "mpiexec") || starts_with(program, "mpirun"))
        return amend_mpiexec(words, names, is_held_back);
    return strcmp(program, "srun") == 0 ? amend_srun(words, names) : words;
}
