#include "model/signals.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define USABLE(name) {#name, SIG##name, true}
#define OTHER(name) {#name, SIG##name, false}
static const struct {
    const char *name;
    int number;
    bool is_usable;
} signals[] = {
    USABLE(USR1), USABLE(USR2), USABLE(TERM), USABLE(INT), USABLE(HUP), USABLE(QUIT), USABLE(ALRM),
    USABLE(URG), USABLE(XCPU),
    OTHER(KILL), OTHER(STOP), OTHER(CONT), OTHER(TSTP), OTHER(TTIN), OTHER(TTOU), OTHER(ILL),
    OTHER(TRAP), OTHER(ABRT), OTHER(BUS), OTHER(FPE), OTHER(SEGV), OTHER(SYS), OTHER(PIPE),
    OTHER(CHLD), OTHER(XFSZ), OTHER(VTALRM), OTHER(PROF), OTHER(WINCH), OTHER(IO), OTHER(PWR),
};
/* clang-format on */

enum {
    COUNT = sizeof signals / sizeof *signals
};

static bool is_real_time(int number)
{
    return number >= SIGRTMIN && number <= SIGRTMAX;
}

struct tw_phrase tw_signal_name(int number)
{
    for (size_t i = 0; i < COUNT; i++)
        if (signals[i].number == number)
            return tw_text_phrase("SIG%s", signals[i].name);
    if (number == SIGRTMIN)
        return tw_text_phrase("SIGRTMIN");
    return is_real_time(number) ? tw_text_phrase("SIGRTMIN+%d", number - SIGRTMIN)
                                : tw_text_phrase("signal %d", number);
}

/* -1 unless it is all digits, and small enough for a signal. */
static int number_in(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    long number = digits > 0 && !text[digits] ? strtol(text, NULL, 10) : -1;
    return number <= SIGRTMAX ? (int)number : -1;
}

/* "RTMIN" or "RTMIN+2", for the `start` "RTMIN+". Returns the 2, or -1. */
static int offset_after(const char *name, const char *start)
{
    size_t length = strlen(start) - 1;
    if (strncasecmp(name, start, length) != 0)
        return -1;
    return !name[length] ? 0 : name[length] == start[length] ? number_in(name + length + 1) : -1;
}

int tw_signal_named(const char *name)
{
    if (number_in(name) >= 0)
        return number_in(name);
    name += strncasecmp(name, "SIG", strlen("SIG")) == 0 ? strlen("SIG") : 0;
    for (size_t i = 0; i < COUNT; i++)
        if (strcasecmp(name, signals[i].name) == 0)
            return signals[i].number;
    int above = offset_after(name, "RTMIN+"), below = offset_after(name, "RTMAX-");
    int number = above >= 0 ? SIGRTMIN + above : below >= 0 ? SIGRTMAX - below : 0;
    return is_real_time(number) ? number : 0;
}

bool tw_signal_is_usable(int number)
{
    for (size_t i = 0; i < COUNT; i++)
        if (signals[i].number == number)
            return signals[i].is_usable;
    return is_real_time(number);
}

struct tw_phrase tw_signal_usable_names(void)
{
    struct tw_phrase names = {""};
    for (size_t i = 0; i < COUNT; i++)
        tw_text_append(&names, signals[i].is_usable ? signals[i].name : "");
    return tw_text_phrase("%s or RTMIN+N", names.text);
}
