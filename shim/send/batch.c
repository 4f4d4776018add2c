#include "shim/send/batch.h"

#include <string.h>
#include <unistd.h>

#include "shim/common/proc.h"
#include "shim/core/life.h"
#include "shim/core/lock.h"

enum {
    USUAL_PACKET = 16 * 1024, /* keeps the lock's turns short, and the rest of the buffer unused */
    SAMPLES_IN_A_TURN = 256,
    SAMPLE_REST = 50, /* sampling rests this many times as long as it took, however many sites */
    NOTICEABLE_BYTES = 256 * 1024, /* a change in resident memory that is news by itself */
};

static struct {
    size_t sent;                 /* bytes of the journal */
    bool open;                   /* a batch is under way */
    struct tw_changing *changed; /* what it has still to send */
    uint64_t most_bytes;         /* of resident memory that has been sent */
} batch;

void tw_batch_rewind(void)
{
    batch.sent = 0;
}

/* 0 if unknown. */
static uint64_t resident_bytes(void)
{
    return tw_proc_stat_at("/proc/thread-self/stat").resident_pages * (uint64_t)getpagesize();
}

/* Memory changes without any MPI call. A new high is news at once, which keeps a rise even for the
 * forecast. Ups and downs wait for a rest, and so make at most one batch a second. A finalized rank
 * has no such news, since it would have to connect again. */
static void notice_memory(void)
{
    tw_lock();
    bool is_active = tw_journal.process->phase == TW_PHASE_ACTIVE;
    bool has_rested = tw_journal.reader_asleep, has_news = tw_journal.changed;
    uint64_t sent = tw_journal.process->rss_bytes;
    tw_unlock();
    batch.most_bytes = sent > batch.most_bytes ? sent : batch.most_bytes;
    uint64_t bytes = is_active && !has_news ? resident_bytes() : 0;
    bool has_moved =
        bytes >= sent + NOTICEABLE_BYTES || (bytes && sent >= bytes + NOTICEABLE_BYTES);
    if (!has_moved || (!has_rested && bytes < batch.most_bytes + NOTICEABLE_BYTES))
        return;
    tw_lock();
    tw_journal.process_changed = true;
    tw_journal.reader_asleep = false;
    tw_unlock();
}

bool tw_batch_has_news(bool sleep)
{
    if (sleep)
        notice_memory();
    tw_lock();
    bool news = batch.open || batch.sent < tw_journal.used || tw_journal.changed ||
                tw_journal.process_changed;
    tw_journal.reader_asleep |= sleep && !news;
    tw_unlock();
    return news;
}

bool tw_batch_has_unsent_modules(void)
{
    tw_lock();
    size_t end = tw_journal.used, at = batch.sent;
    tw_unlock();
    /* A published header never changes. */
    while (at < end && tw_journal_at(at)->type != TW_WIRE_MODULE)
        at += tw_journal_at(at)->length;
    return at < end;
}

/* Lets go of the lock now and then. Records never go away, and one that has been queued anew
 * meanwhile only leads into the other list. */
static void sample_list(struct tw_changing *changed, uint64_t now)
{
    for (unsigned done = 1; changed; changed = changed->next, done++) {
        tw_life_sample(changed, now);
        if (done % SAMPLES_IN_A_TURN == 0) {
            tw_unlock();
            tw_lock();
        }
    }
}

uint64_t tw_batch_sample(void)
{
    uint64_t now = tw_nanoseconds(CLOCK_MONOTONIC);
    tw_lock();
    sample_list(batch.changed, now);
    sample_list(tw_journal.changed, now);
    uint64_t wait = tw_journal.reader_asleep ? UINT64_MAX : tw_life_wait(now);
    tw_unlock();
    uint64_t rest = SAMPLE_REST * (tw_nanoseconds(CLOCK_MONOTONIC) - now);
    return wait > rest ? wait : rest;
}

static bool has_room(const struct tw_packet *packet, const struct tw_wire_header *record)
{
    return packet->size == 0 || packet->size + record->length <= USUAL_PACKET;
}

static bool add(struct tw_packet *packet, struct tw_wire_header *record)
{
    if (!has_room(packet, record))
        return false;
    memcpy(packet->bytes + packet->size, record, record->length);
    packet->size += record->length;
    if (record->type ==
        (record->handle == TW_WIRE_HANDLE(TW_KIND_DATATYPE) ? TW_WIRE_PROCESS : TW_WIRE_KIND)) {
        struct tw_journal_kind *kind = &tw_journal.kinds[record->handle - TW_WIRE_HANDLE(0)];
        *kind->low = kind->created - kind->freed;
    }
    return true;
}

/* These three return false when the packet must go as it is. */
static bool add_new_records(struct tw_packet *packet)
{
    while (batch.sent < tw_journal.used) {
        struct tw_wire_header *record = tw_journal_at(batch.sent);
        bool alone = record->type == TW_WIRE_MODULE;
        bool wanted = record->type != TW_WIRE_HELLO && record->type != TW_WIRE_PROCESS &&
                      (record->type != TW_WIRE_CURVE || tw_life_has_ended());
        if ((alone && packet->size > 0) || (wanted && !add(packet, record)))
            return false;
        batch.sent += record->length;
        if (alone)
            return false;
    }
    return true;
}

static bool add_changed_records(struct tw_packet *packet, uint64_t now)
{
    for (; batch.changed; batch.changed = batch.changed->next) {
        if (!has_room(packet, batch.changed->record))
            return false;
        tw_life_before_sending(batch.changed, now);
        add(packet, batch.changed->record);
        tw_life_after_sending(batch.changed);
        batch.changed->queued = false;
    }
    return true;
}

static bool add_ending(struct tw_packet *packet)
{
    struct tw_wire_process *process = tw_journal.process;
    if (packet->size + sizeof tw_journal.events + sizeof *process > USUAL_PACKET)
        return false;
    for (unsigned i = 0; i < tw_journal_event_count(); i++)
        add(packet, &tw_journal.events[i].header);
    tw_journal.event_count = 0;
    tw_journal.fast_path = false;
    add(packet, &process->header);
    /* Totals that changed while this batch was under way must arrive before the end is announced.
     */
    if (tw_journal.changed)
        ((struct tw_wire_process *)(packet->bytes + packet->size) - 1)->phase = TW_PHASE_ACTIVE;
    tw_journal.process_changed = false;
    return true;
}

void tw_batch_next(struct tw_packet *packet)
{
    uint64_t bytes = batch.open ? 0 : resident_bytes(), now = tw_nanoseconds(CLOCK_MONOTONIC);
    packet->size = 0;
    tw_lock();
    if (!batch.open) {
        batch.changed = tw_journal.changed;
        tw_journal.changed = NULL;
    }
    if (bytes)
        tw_journal.process->rss_bytes = bytes;
    packet->closes_batch =
        add_new_records(packet) && add_changed_records(packet, now) && add_ending(packet);
    batch.open = !packet->closes_batch;
    tw_unlock();
}
