#include "ingest/feed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "ingest/record.h"
#include "model/identity.h"
#include "model/launch.h"
#include "model/rank.h"
#include "model/site.h"

enum {
    MAX_REGION_DEPTH = 256,
    MAX_LIBRARY_NAME = 200,
};

static int64_t bounded(uint64_t number)
{
    return (int64_t)MIN(number, UINT64_C(1) << 62);
}

static int no_memory(struct tw_feed *feed, struct tw_error *error)
{
    feed->rank->job->gaps |= TW_GAP_NO_MEMORY;
    feed->is_out_of_room = true;
    return tw_fail(error, "no memory left");
}

/* Ids count up from 0, so a record is either known or the next. */
static int check_id(struct tw_feed *feed, const char *what, uint32_t id,
                    const struct tw_list *known, size_t limit, struct tw_error *error)
{
    if (id >= limit)
        return tw_fail(error, "malformed record: %s %u is past the limit of %zu", what, id, limit);
    if (id > known->count)
        return tw_fail(error, "malformed record: %s %u came before %zu", what, id, known->count);
    if (id == known->count && tw_job_is_over_hard_limit(feed->rank->job)) {
        feed->is_out_of_room = true;
        return tw_fail(error, "its user's jobs have reached their limit of memory");
    }
    return 0;
}

static struct tw_tally *find_tally(struct tw_feed *feed, uint32_t site, struct tw_error *error)
{
    if (site < feed->rank->tallies.count)
        return feed->rank->tallies.items[site];
    tw_fail(error, "malformed record: it refers to site %u, which was never sent", site);
    return NULL;
}

static int apply_module(struct tw_feed *feed, const struct tw_record *record, int *fd,
                        struct tw_error *error)
{
    const struct tw_wire_module *module = &record->module;
    if (check_id(feed, "module", module->id, &feed->modules, TW_WIRE_MAX_MODULES, error) != 0)
        return -1;
    if (module->build_id_size > TW_WIRE_MAX_BUILD_ID)
        return tw_fail(error, "malformed record: a build id of %u bytes", module->build_id_size);
    if (module->id < feed->modules.count)
        return 0;
    if (module->flags & TW_MODULE_BYPASSES) {
        char *name = tw_text_clean(tw_text_basename(record->strings), MAX_LIBRARY_NAME);
        tw_job_add_bypasser(feed->rank->job, name && *name ? name : "the program");
        free(name);
    }
    struct tw_object *object = tw_places_object(feed->places, module, record->strings, *fd);
    *fd = -1;
    return tw_list_append(&feed->modules, object) == 0 ? 0 : no_memory(feed, error);
}

static int read_frames(const struct tw_feed *feed, const struct tw_record *record,
                       const char *strings, struct tw_raw_frame *frames, struct tw_error *error)
{
    for (size_t i = 0; i < record->site.frame_count; i++) {
        struct tw_wire_frame frame = tw_record_frame(record, i);
        frames[i] = (struct tw_raw_frame){.offset = frame.offset};
        if (frame.module == TW_WIRE_SCRIPT) {
            frames[i].function = tw_record_string(&strings);
            frames[i].file = tw_record_string(&strings);
            frames[i].line = frame.line;
        } else if (frame.module < feed->modules.count) {
            frames[i].object = feed->modules.items[frame.module];
        } else if (frame.module != TW_WIRE_NONE) {
            return tw_fail(error, "malformed record: it refers to module %u, which was never sent",
                           frame.module);
        }
    }
    return 0;
}

static int apply_site(struct tw_feed *feed, const struct tw_record *record, struct tw_error *error)
{
    const struct tw_wire_site *site = &record->site;
    struct tw_list *tallies = &feed->rank->tallies;
    if (check_id(feed, "site", site->id, tallies, TW_WIRE_MAX_SITES, error) != 0)
        return -1;
    if (site->call >= TW_CALL_COUNT)
        return tw_fail(error, "malformed record: unknown call %u", site->call);
    struct tw_tally *tally = site->id < tallies->count ? tallies->items[site->id] : NULL;
    if (!tally && !(tally = tw_rank_add_tally(feed->rank, site->call)))
        return no_memory(feed, error);
    if (site->flags & TW_SITE_SIZED)
        tally->bytes_each = site->bytes_each;
    if (tally->sought)
        return 0;

    struct tw_raw_frame frames[TW_WIRE_MAX_FRAMES];
    const char *strings = record->strings, *example = tw_record_string(&strings);
    if (read_frames(feed, record, strings, frames, error) != 0)
        return -1;
    tally->sought = true;
    if (site->flags & TW_SITE_OVERFLOW)
        tw_tally_place(tally, tw_site_obtain(feed->rank->job, tally->call, NULL));
    else
        tw_places_seek(feed->places, tally,
                       &(struct tw_raw_site){frames, site->frame_count, example,
                                             site->flags & TW_SITE_TRUNCATED});
    return 0;
}

static int apply_total(struct tw_feed *feed, const struct tw_wire_total *total,
                       struct tw_error *error)
{
    struct tw_tally *tally = find_tally(feed, total->site, error);
    if (!tally)
        return -1;
    /* A journal that is read while its rank runs may show a free before the create. */
    uint64_t created = MAX(total->created, total->freed);
    struct tw_usage usage = {{bounded(created), bounded(total->committed), bounded(total->freed)},
                             bounded(total->calls),
                             bounded(total->nanoseconds),
                             bounded((created - total->freed) * tally->bytes_each +
                                     (uint64_t)total->extra_units * TW_WIRE_SIZE_UNIT)};
    /* Such a reading may also be ahead of a batch that is still on its way. Only a site of
     * requests may take back what it has created: see shim/request/shared.h. */
    bool may_hand_over = tw_calls[tally->call].kind == TW_KIND_REQUEST && usage.calls > 0;
    if ((usage.counts.created < tally->usage.counts.created && !may_hand_over) ||
        usage.calls < tally->usage.calls)
        return 0;
    feed->has_called |= usage.calls > tally->usage.calls;
    tw_tally_set(tally, usage, bounded(total->peak), bounded(total->low));
    return 0;
}

static int apply_name(struct tw_feed *feed, const struct tw_record *record, struct tw_error *error)
{
    struct tw_tally *tally = find_tally(feed, record->name.site, error);
    char *name = tally ? tw_text_clean(record->strings, TW_WIRE_MAX_NAME) : NULL;
    if (name)
        tw_tally_set_name(tally, name);
    free(name);
    return tally ? 0 : -1;
}

static int apply_finding(struct tw_feed *feed, const struct tw_record *record,
                         struct tw_error *error)
{
    const struct tw_wire_finding *sent = &record->finding;
    struct tw_list *findings = &feed->rank->findings;
    struct tw_tally *at = find_tally(feed, sent->site, error), *made = NULL, *freed = NULL;
    if (!at || check_id(feed, "finding", sent->id, findings, TW_WIRE_MAX_FINDINGS, error) != 0 ||
        (sent->created_site != TW_WIRE_NONE &&
         !(made = find_tally(feed, sent->created_site, error))) ||
        (sent->freed_site != TW_WIRE_NONE && !(freed = find_tally(feed, sent->freed_site, error))))
        return -1;
    if (sent->type >= TW_FINDING_TYPES)
        return tw_fail(error, "malformed record: unknown kind of finding %u", sent->type);
    struct tw_rank_finding *finding =
        sent->id < findings->count ? findings->items[sent->id] : tw_rank_add_finding(feed->rank);
    if (!finding)
        return no_memory(feed, error);
    if (!finding->detail)
        finding->detail = tw_text_clean(record->strings, TW_WIRE_MAX_NAME);
    finding->type = sent->type;
    finding->at = at;
    finding->created_at = made;
    finding->first_freed = freed;
    finding->count = bounded(sent->count);
    tw_rank_book_finding(feed->rank, finding);
    return 0;
}

static struct tw_rank_region *add_region(struct tw_rank *rank, uint32_t parent_id, const char *raw)
{
    const struct tw_rank_region *parent =
        parent_id == TW_WIRE_NONE ? NULL : rank->regions.items[parent_id];
    size_t depth = 0;
    for (const struct tw_region *up = parent ? parent->region : NULL; up; up = up->parent)
        depth++;
    char *name = tw_text_clean(raw, TW_WIRE_MAX_NAME);
    struct tw_region *region = NULL;
    if (name && depth < MAX_REGION_DEPTH && (!parent || parent->region))
        region = tw_region_obtain(rank->job, parent ? parent->region : NULL, name);
    else
        rank->job->gaps |= TW_GAP_REGION_LIMIT;
    free(name);
    return tw_rank_add_region(rank, region);
}

static int apply_region(struct tw_feed *feed, const struct tw_record *record,
                        struct tw_error *error)
{
    const struct tw_wire_region *sent = &record->region;
    struct tw_list *regions = &feed->rank->regions;
    if (check_id(feed, "region", sent->id, regions, TW_WIRE_MAX_REGIONS, error) != 0)
        return -1;
    if (sent->parent != TW_WIRE_NONE && sent->parent >= sent->id)
        return tw_fail(error, "malformed record: region %u came before its parent", sent->id);
    struct tw_rank_region *share = sent->id < regions->count
                                       ? regions->items[sent->id]
                                       : add_region(feed->rank, sent->parent, record->strings);
    if (!share)
        return no_memory(feed, error);
    tw_rank_region_set(share,
                       (struct tw_region_totals){bounded(sent->entries), bounded(sent->created),
                                                 bounded(sent->freed), bounded(sent->nanoseconds),
                                                 bounded(sent->unmatched_ends)});
    return 0;
}

static void apply_kind(struct tw_feed *feed, const struct tw_wire_kind *sent)
{
    struct tw_wire_kind kind = *sent;
    kind.peak = bounded(sent->peak);
    kind.low = bounded(sent->low);
    kind.limit = bounded(sent->limit);
    kind.refused_at = bounded(sent->refused_at);
    kind.shared = bounded(sent->shared);
    tw_rank_set_kind(feed->rank, sent->header.handle - TW_WIRE_HANDLE(0), &kind);
}

static int apply_deadline(struct tw_feed *feed, const struct tw_wire_deadline *sent,
                          struct tw_error *error)
{
    struct tw_rank_signal *signal = &feed->rank->signal;
    if (sent->time_limit > UINT32_MAX)
        return tw_fail(error, "malformed record: a time limit past the year 2106");
    if (sent->time_limit)
        feed->rank->job->time_limit = (double)sent->time_limit - tw_clock_lead();
    if (sent->signal > INT32_MAX || !tw_signal_is_usable((int)sent->signal))
        return 0;
    signal->number = (int)sent->signal;
    signal->seconds = (double)sent->signal_seconds;
    feed->has_raised |= sent->is_raised && !signal->is_raised;
    signal->is_raised |= sent->is_raised != 0;
    return 0;
}

static void keep_command(struct tw_feed *feed, const struct tw_record *hello)
{
    const char *strings[TW_HELLO_STRINGS], *words[TW_COMMAND_MAX_WORDS];
    if (feed->rank->launch || feed->command.count > 0)
        return;
    size_t count = tw_record_hello(hello, strings, words, TW_COMMAND_MAX_WORDS);
    feed->command = tw_identity_clean_command(words, count);
}

/* Where no launcher tells launches apart, the ranks that run one command are taken for one. */
static void join_launch(struct tw_feed *feed, const char *launcher_id, const char *name)
{
    if (feed->rank->launch)
        return;
    char id[TW_ID_SIZE];
    uint64_t hash = tw_hash_string(tw_hash_string(TW_HASH_START, launcher_id), name);
    for (size_t i = 0; !*launcher_id && i < feed->command.count; i++)
        hash = tw_hash_string(hash, feed->command.items[i]);
    tw_hash_to_id(hash, id);
    if ((feed->rank->launch = tw_launch_obtain(feed->rank->job, id, name, &feed->command)))
        tw_list_clear(&feed->command, free);
}

static void apply_launch(struct tw_feed *feed, const struct tw_record *record)
{
    const struct tw_wire_launch *sent = &record->launch;
    const char *strings = record->strings, *id = tw_record_string(&strings);
    join_launch(feed, id, strings);
    feed->rank->life_began = tw_clock_from_monotonic(sent->began_ns);
    feed->rank->life_ended = sent->ended_ns ? tw_clock_from_monotonic(sent->ended_ns) : 0;
}

static int apply_curve(struct tw_feed *feed, const struct tw_wire_curve *curve,
                       struct tw_error *error)
{
    struct tw_tally *tally = find_tally(feed, curve->site, error);
    if (!tally)
        return -1;
    if (curve->windows > TW_WIRE_CURVE_WINDOWS || curve->doublings > TW_WIRE_MAX_DOUBLINGS)
        return tw_fail(error, "malformed record: a curve of %u windows, doubled %u times",
                       curve->windows, curve->doublings);
    /* The journal shows a curve for a moment before its first sample. */
    if (curve->windows > 0)
        tw_tally_set_curve(tally, curve);
    return 0;
}

static int apply(struct tw_feed *feed, const struct tw_record *record, int *fd,
                 struct tw_error *error)
{
    switch (record->header.type) {
    case TW_WIRE_PROCESS:
        join_launch(feed, "", "");
        tw_rank_set_process(feed->rank, &record->process);
        feed->rank->signal.world_size = MAX(0, record->process.world_size);
        tw_rank_close_batch(feed->rank);
        return 0;
    case TW_WIRE_KIND:
        apply_kind(feed, &record->kind);
        return 0;
    case TW_WIRE_DEADLINE:
        return apply_deadline(feed, &record->deadline, error);
    case TW_WIRE_LAUNCH:
        apply_launch(feed, record);
        return 0;
    case TW_WIRE_CURVE:
        return apply_curve(feed, &record->curve, error);
    case TW_WIRE_MODULE:
        return apply_module(feed, record, fd, error);
    case TW_WIRE_SITE:
        return apply_site(feed, record, error);
    case TW_WIRE_TOTAL:
        return apply_total(feed, &record->total, error);
    case TW_WIRE_NAME:
        return apply_name(feed, record, error);
    case TW_WIRE_FINDING:
        return apply_finding(feed, record, error);
    case TW_WIRE_REGION:
        return apply_region(feed, record, error);
    case TW_WIRE_EVENT:
        if (!find_tally(feed, record->event.site, error))
            return -1;
        tw_rank_add_event(feed->rank, &record->event,
                          tw_clock_from_monotonic(record->event.time_ns));
        return 0;
    default: /* the hello, which has already chosen this feed's rank */
        keep_command(feed, record);
        return 0;
    }
}

/* A batch is mostly totals, for tallies that left the cache since the last one. Nothing here has
 * been checked yet, and a wrong guess costs only time. */
static void prefetch_tallies(const struct tw_rank *rank, const char *bytes, size_t size)
{
    struct tw_wire_total total;
    for (size_t at = 0; size - at >= sizeof total; at += sizeof total) {
        memcpy(&total, bytes + at, offsetof(struct tw_wire_total, extra_units));
        if (total.header.type != TW_WIRE_TOTAL || total.site >= rank->tallies.count)
            return;
        tw_tally_prefetch(rank->tallies.items[total.site]);
    }
}

int tw_feed_packet(struct tw_feed *feed, const void *bytes, size_t size, int *fd,
                   struct tw_error *error)
{
    struct tw_record record;
    prefetch_tallies(feed->rank, bytes, size);
    for (size_t at = 0; at < size; at += record.header.length)
        if (tw_record_read((const char *)bytes + at, size - at, &record, error) != 0 ||
            apply(feed, &record, fd, error) != 0)
            return -1;
    return 0;
}

bool tw_feed_accepts_journal(int fd)
{
    /* Only files in memory have seals. */
    int seals = fcntl(fd, F_GET_SEALS);
    return seals >= 0 && (seals & F_SEAL_SHRINK);
}

/* The length of the whole, published records at the start of `bytes`. */
static size_t whole_records(const char *bytes, size_t size)
{
    size_t at = 0;
    for (uint32_t length; size - at >= sizeof(struct tw_wire_header); at += length) {
        memcpy(&length, bytes + at, sizeof length);
        if (length == 0 || length > size - at)
            break;
    }
    return at;
}

int tw_feed_journal(struct tw_feed *feed, int fd, struct tw_error *error)
{
    /* Read, not mapped: the rank can change the memory, but not our copy while we check it. */
    char chunk[TW_WIRE_MAX_PACKET];
    int result = 0, no_fd = -1;
    for (size_t offset = 0, whole = 1; result == 0 && whole && offset < TW_WIRE_MAX_JOURNAL;
         offset += whole) {
        ssize_t got = pread(fd, chunk, sizeof chunk, (off_t)offset);
        if (got < 0)
            return tw_fail(error, "cannot read its journal: %s", strerror(errno));
        whole = whole_records(chunk, (size_t)got);
        /* A live rank's record may have been copied before its length, so it is copied again. The
         * fence pairs with the release in the shim's tw_journal_publish. */
        __atomic_thread_fence(__ATOMIC_ACQUIRE);
        if (whole && pread(fd, chunk, whole, (off_t)offset) < 0)
            return tw_fail(error, "cannot read its journal: %s", strerror(errno));
        if (whole)
            result = tw_feed_packet(feed, chunk, whole, &no_fd, error);
        else if (got >= (ssize_t)sizeof(uint32_t) && memcmp(chunk, &(uint32_t){0}, 4) != 0)
            result = tw_fail(error, "malformed record: it runs past the end of the journal");
    }
    tw_rank_close_batch(feed->rank);
    return result;
}

void tw_feed_clear(struct tw_feed *feed)
{
    tw_list_clear(&feed->modules, NULL);
    tw_list_clear(&feed->command, free);
}
