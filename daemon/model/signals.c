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

int tw_signal_named(const char *name)
{
    size_t digits = strspn(name, "0123456789");
    long given = digits > 0 && !name[digits] ? strtol(name, NULL, 10) : 0;
    for (int number = 1; number <= SIGRTMAX; number++) {
        struct tw_phrase own = tw_signal_name(number);
        if (number == given ||
            (*own.text == 'S' &&
             (strcasecmp(name, own.text) == 0 || strcasecmp(name, own.text + strlen("SIG")) == 0)))
            return number;
    }
    return 0;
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
