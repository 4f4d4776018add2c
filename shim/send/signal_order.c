#include "shim/send/signal_order.h"

#include <signal.h>
#include <sys/socket.h>

#include "shim/common/environment.h"
#include "shim/core/journal.h"
#include "shim/core/lock.h"

/* In case the daemon's CLOCK_MONOTONIC is not ours, as in a time namespace. */
#define LONGEST_WAIT (10000 * TW_MILLISECOND)

/* The daemon can write to the journal, so nothing that decides is read back from there. */
static struct {
    int number;   /* 0 if none was asked for, or once it is raised */
    uint64_t due; /* 0 before an order */
    struct tw_changing changing;
} order;

/* Returns the signal's number, or 0. */
static int read_request(uint64_t *seconds)
{
    const char *text = tw_getenv(TW_ENV_JOB_SIGNAL);
    char *rest;
    long number = text ? strtol(text, &rest, 10) : 0;
    if (number <= 0 || number >= NSIG || *rest != '@')
        return 0;
    *seconds = strtoull(rest + 1, &rest, 10);
    return *rest ? 0 : (int)number;
}

void tw_signal_order_publish(uint64_t time_limit)
{
    uint64_t seconds = 0;
    order.number = read_request(&seconds);
    if (!order.number && !time_limit)
        return;
    struct tw_wire_deadline *record = tw_journal_reserve(sizeof *record);
    record->time_limit = time_limit;
    record->signal_seconds = seconds;
    record->signal = order.number;
    order.changing.record = &record->header;
    tw_journal_publish(&record->header, TW_WIRE_DEADLINE, TW_KIND_DATATYPE, sizeof *record);
}

bool tw_signal_order_is_awaited(void)
{
    return order.number && !order.due;
}

void tw_signal_order_receive(int socket)
{
    struct tw_wire_order sent;
    if (recv(socket, &sent, sizeof sent, MSG_DONTWAIT | MSG_TRUNC) != sizeof sent ||
        sent.signal != (uint32_t)order.number)
        return;
    uint64_t latest = tw_nanoseconds(CLOCK_MONOTONIC) + LONGEST_WAIT;
    order.due = (sent.time_ns < latest ? sent.time_ns : latest) | 1;
}

uint64_t tw_signal_order_wait(void)
{
    if (!order.due)
        return UINT64_MAX;
    uint64_t now = tw_nanoseconds(CLOCK_MONOTONIC);
    return order.due > now ? order.due - now : 0;
}

int tw_signal_order_take(void)
{
    if (tw_signal_order_wait() > 0)
        return 0;
    int number = 0;
    order.due = 0;
    tw_lock();
    /* A program that has finalized has nothing to save, and may have taken its handler away. */
    if (tw_journal.process->phase == TW_PHASE_ACTIVE) {
        number = order.number;
        order.number = 0;
        ((struct tw_wire_deadline *)order.changing.record)->is_raised = 1;
        tw_journal_touch(&order.changing);
    }
    tw_unlock();
    return number;
}
