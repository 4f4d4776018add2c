#include "cli/run/signal_flag.h"

#include <math.h>

#include "base/quantity.h"
#include "base/words.h"
#include "model/signals.h"
#include "shim/common/environment.h"

static struct tw_phrase trimmed(const char *start, const char *end)
{
    const char *last = start = tw_skip_blanks(start);
    for (const char *at = start; at < end; at = tw_skip_blanks(at))
        last = ++at;
    return tw_text_phrase("%.*s", (int)(last - start), start);
}

static int parse(const char *text, struct tw_signal_flag *flag, struct tw_error *error)
{
    const char *at = strchr(text, '@');
    struct tw_phrase name = trimmed(text, at ? at : text + strlen(text));
    if (!*name.text)
        return tw_fail(error, "it names no signal; write it like USR1@10m");
    if (!(flag->number = tw_signal_named(name.text)))
        return tw_fail(error, "'%s' is not a signal; write it like USR1@10m, with %s",
                       tw_text_clip(name.text, 40).text, tw_signal_usable_names().text);
    if (!tw_signal_is_usable(flag->number))
        return tw_fail(error, "%s cannot ask a program to save its state; use %s",
                       tw_signal_name(flag->number).text, tw_signal_usable_names().text);
    if (!at || !*tw_skip_blanks(at + 1))
        return tw_fail(error, "it must say how long before the limit, as in %s@10m", name.text);
    if (tw_duration_parse(at + 1, &flag->seconds, error) != 0)
        return -1;
    return flag->seconds < 1 ? tw_fail(error, "the time before the limit must be 1s or more") : 0;
}

int tw_signal_flag_parse(const struct tw_list *given, struct tw_signal_flag *flag,
                         struct tw_error *error)
{
    struct tw_error cause;
    *flag = (struct tw_signal_flag){0};
    if (given->count > 1)
        return tw_fail(error, "--signal is given more than once; a job gets one signal");
    if (given->count == 0 || parse(given->items[0], flag, &cause) == 0)
        return 0;
    return tw_fail(error, "--signal '%s': %s", tw_text_clip(given->items[0], 80).text, cause.text);
}

void tw_signal_flag_export(const struct tw_signal_flag *flag)
{
    /* Unsetting it would leave the copies that the outer `run` has made for Open MPI. */
    if (flag->number)
        setenv(TW_ENV_JOB_SIGNAL, tw_text_phrase("%d@%.0f", flag->number, ceil(flag->seconds)).text,
               1);
    else if (tw_getenv(TW_ENV_JOB_SIGNAL))
        setenv(TW_ENV_JOB_SIGNAL, "none", 1);
}
