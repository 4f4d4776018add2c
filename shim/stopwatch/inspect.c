/* inspect.c: tells the Python module which sites of this process hold handles. It reads the
 * journal, so the watched calls do nothing for it. Any thread.
 *
 * The module is installed apart from the shim, so a question's number and answer never change. An
 * answer in text is a run of fields, each of which ends in NUL. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "shim/common/environment.h"
#include "shim/core/journal.h"
#include "shim/host/race_checker.h"
#include "shim/host/work_stack.h"
#include "shim/loader/bypass.h"
#include "shim/loader/scope.h"
#include "shim/mpi/library.h"
#include "shim/rank.h"

enum question {
    /* Text: "counting", "waiting" (for MPI), "unknown" (MPI) or "off"; the rank and the number of
     * ranks, or -1; and for each kind its name, its plural, and "exact", "short" or "unwatched". */
    ASK_STATE = 1,
    /* Two uint64_t for each site that holds handles: its id, and how many. */
    ASK_LIVE = 2,
    /* Text: a site's kind and call, and three fields for each frame, innermost first. Python's are
     * the function, file and line; the others are "", the object's path and the offset in it. */
    ASK_SITE = 3,
    /* Text: the names of the kinds that will not be watched once MPI has started. */
    ASK_UNWATCHED = 4,
};

struct inquiry {
    int question;
    uint32_t site;
    char *buffer;
    size_t room, length; /* `length` goes on counting past the room */
};

struct totals {
    uint64_t created, freed;
};

enum {
    MAX_HOLDERS = 2048
};

/* The TOTAL records of the sites that held handles at the last search. Each test adds sites, so a
 * search after every one would take a time that grows with the square of their number. */
static struct {
    struct tw_spin_lock lock; /* nobody waits for it */
    uint32_t offsets[MAX_HOLDERS];
    size_t count;
} holders;

static void put(struct inquiry *inquiry, const void *bytes, size_t size)
{
    if (inquiry->length + size <= inquiry->room)
        memcpy(inquiry->buffer + inquiry->length, bytes, size);
    inquiry->length += size;
}

/* Returns what follows the text's NUL. */
static const char *put_text(struct inquiry *inquiry, const char *text)
{
    size_t size = strlen(text) + 1;
    put(inquiry, text, size);
    return text + size;
}

static void put_number(struct inquiry *inquiry, int64_t number)
{
    char text[24];
    snprintf(text, sizeof text, "%" PRId64, number);
    put_text(inquiry, text);
}

/* The next record of this type from `*offset` on, or NULL. */
static const void *next_record(size_t *offset, enum tw_wire_type type)
{
    for (size_t end = tw_journal.used; *offset < end;) {
        const struct tw_wire_header *record = tw_journal_at(*offset);
        *offset += record->length;
        if (record->type == type)
            return record;
    }
    return NULL;
}

static const char *mode_word(enum tw_rank_mode mode)
{
    if (mode == TW_RANK_UNSTARTED)
        return tw_is_disabled() ? "off" : "waiting";
    return mode == TW_RANK_COUNTING ? "counting" : mode == TW_RANK_FORWARDING ? "unknown" : "off";
}

static void tell_state(struct inquiry *inquiry)
{
    struct tw_wire_process process = {.rank = -1, .world_size = -1};
    const char *counts[TW_KIND_COUNT] = {0};
    /* The sender looks too, but perhaps not before a short test has ended. */
    tw_bypass_check(NULL);
    enum tw_rank_mode mode = tw_rank_mode;
    if (mode == TW_RANK_COUNTING) {
        tw_lock();
        process = *tw_journal.process;
        bool all_short = process.gaps & (TW_GAP_UNKNOWN_MPI | TW_GAP_NO_MEMORY | TW_GAP_BYPASSED);
        for (int kind = 0; kind < TW_KIND_COUNT; kind++)
            if (tw_journal_watches(kind))
                counts[kind] = all_short || tw_journal.kinds[kind].record->gaps ? "short" : "exact";
        if (process.gaps & TW_GAP_NO_REQUESTS)
            counts[TW_KIND_REQUEST] = "short";
        tw_unlock();
    }
    put_text(inquiry, mode_word(mode));
    put_number(inquiry, process.rank);
    put_number(inquiry, process.world_size);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        put_text(inquiry, tw_kinds[kind].name);
        put_text(inquiry, tw_kinds[kind].plural);
        put_text(inquiry, counts[kind] ? counts[kind] : "unwatched");
    }
}

static void tell_unwatched(struct inquiry *inquiry)
{
    uint32_t watched = tw_kinds_asked_for(tw_getenv(TW_ENV_WATCH), NULL);
    for (int kind = 0; kind < TW_KIND_COUNT; kind++)
        if (!(watched & TW_KIND_BIT(kind)) || (kind == TW_KIND_REQUEST && !tw_loader_for_requests))
            put_text(inquiry, tw_kinds[kind].name);
}

/* Returns how many handles the site holds. */
static uint64_t put_site(struct inquiry *inquiry, const struct tw_wire_total *total)
{
    tw_lock();
    uint64_t row[] = {total->site, total->created - total->freed};
    tw_unlock();
    if (row[1])
        put(inquiry, row, sizeof row);
    return row[1];
}

static struct totals sum_kinds(void)
{
    struct totals sum = {0};
    tw_lock();
    for (int kind = 0; kind < TW_KIND_COUNT; kind++) {
        sum.created += tw_journal.kinds[kind].created;
        sum.freed += tw_journal.kinds[kind].freed;
    }
    tw_unlock();
    return sum;
}

/* Returns whether those sites hold all live handles, and no other thread has interfered. */
static bool put_last_holders(struct inquiry *inquiry)
{
    struct totals before = sum_kinds();
    uint64_t live = 0;
    for (size_t i = 0; i < holders.count; i++)
        live += put_site(inquiry, (const void *)tw_journal_at(holders.offsets[i]));
    struct totals after = sum_kinds();
    return after.created == before.created && after.freed == before.freed &&
           live == after.created - after.freed;
}

static void put_all_holders(struct inquiry *inquiry, bool remember)
{
    const struct tw_wire_total *total;
    for (size_t offset = 0; (total = next_record(&offset, TW_WIRE_TOTAL));)
        if (put_site(inquiry, total) && remember && holders.count < MAX_HOLDERS)
            holders.offsets[holders.count++] = (uint32_t)(offset - total->header.length);
}

static void tell_live(struct inquiry *inquiry)
{
    if (!tw_spin_lock_try(&holders.lock)) {
        put_all_holders(inquiry, false);
        return;
    }
    if (!put_last_holders(inquiry)) {
        inquiry->length = holders.count = 0;
        put_all_holders(inquiry, true);
    }
    tw_spin_lock_release(&holders.lock);
}

static const char *module_path(uint32_t id)
{
    const struct tw_wire_module *module;
    for (size_t offset = 0; id != TW_WIRE_NONE && (module = next_record(&offset, TW_WIRE_MODULE));)
        if (module->id == id)
            return (const char *)(module + 1);
    return "";
}

static void tell_site(struct inquiry *inquiry)
{
    const struct tw_wire_site *site;
    size_t offset = 0;
    do
        site = next_record(&offset, TW_WIRE_SITE);
    while (site && site->id != inquiry->site);
    if (!site)
        return;
    put_text(inquiry, tw_kinds[tw_calls[site->call].kind].name);
    put_text(inquiry, tw_calls[site->call].name);
    const struct tw_wire_frame *frames = (const struct tw_wire_frame *)(site + 1);
    const char *example = (const char *)(frames + site->frame_count);
    const char *strings = example + strlen(example) + 1;
    for (const struct tw_wire_frame *frame = frames; frame < frames + site->frame_count; frame++) {
        if (frame->module == TW_WIRE_SCRIPT) {
            strings = put_text(inquiry, put_text(inquiry, strings));
            put_number(inquiry, frame->line);
        } else {
            put_text(inquiry, "");
            put_text(inquiry, module_path(frame->module));
            put_number(inquiry, (int64_t)frame->offset);
        }
    }
}

static void answer(void *data)
{
    struct inquiry *inquiry = data;
    tw_race_checker_pause();
    if (inquiry->question == ASK_STATE)
        tell_state(inquiry);
    else if (inquiry->question == ASK_UNWATCHED)
        tell_unwatched(inquiry);
    else if (inquiry->question == ASK_LIVE && tw_rank_is_counting())
        tell_live(inquiry);
    else if (inquiry->question == ASK_SITE && tw_rank_is_counting())
        tell_site(inquiry);
    tw_race_checker_resume();
}

/* Returns the answer's length, which is 0 if there is none. If that is more than `room`, ask again.
 * Asking does not make a rank of a process that has not used MPI. */
TW_EXPORT size_t typewatch_inspect_v1(int question, uint32_t site, char *buffer, size_t room)
{
    struct inquiry inquiry = {.question = question, .site = site, .room = buffer ? room : 0};
    inquiry.buffer = buffer;
    if (!tw_lock_is_mine())
        tw_work_stack_run(answer, &inquiry);
    return inquiry.length;
}
