#include "shim/core/findings.h"

#include <string.h>

#include "shim/core/lock.h"
#include "shim/host/race_checker.h"
#include "shim/rank.h"

/* Under tw_lock. An index is a finding's id. */
static struct tw_changing findings[TW_WIRE_MAX_FINDINGS];
static uint32_t finding_count;

static struct tw_wire_finding *record_of(const struct tw_changing *finding)
{
    return (struct tw_wire_finding *)finding->record;
}

static uint32_t id_of(const struct tw_site *site)
{
    return site ? site->id : TW_WIRE_NONE;
}

static struct tw_changing *find(const struct tw_misuse *misuse)
{
    for (uint32_t id = 0; id < finding_count; id++) {
        const struct tw_wire_finding *record = record_of(&findings[id]);
        if (record->site == misuse->site->id && record->type == misuse->type &&
            record->created_site == id_of(misuse->created_at) &&
            record->freed_site == id_of(misuse->freed_at) &&
            strcmp((const char *)(record + 1), misuse->detail) == 0)
            return &findings[id];
    }
    return NULL;
}

static struct tw_changing *publish(const struct tw_misuse *misuse)
{
    size_t detail_size = strlen(misuse->detail) + 1;
    size_t size = sizeof(struct tw_wire_finding) + detail_size;
    struct tw_wire_finding *record =
        finding_count < TW_WIRE_MAX_FINDINGS ? tw_journal_reserve(size) : NULL;
    if (!record) {
        tw_journal_note_gap(TW_GAP_FINDING_LIMIT);
        return NULL;
    }
    *record = (struct tw_wire_finding){.id = finding_count++,
                                       .type = misuse->type,
                                       .site = misuse->site->id,
                                       .created_site = id_of(misuse->created_at),
                                       .freed_site = id_of(misuse->freed_at)};
    memcpy(record + 1, misuse->detail, detail_size);
    tw_journal_publish(&record->header, TW_WIRE_FINDING, misuse->site->kind, size);
    findings[record->id].record = &record->header;
    return &findings[record->id];
}

struct tw_changing *tw_finding_add(const struct tw_misuse *misuse)
{
    tw_lock();
    tw_race_checker_pause();
    struct tw_changing *known = find(misuse), *finding = known ? known : publish(misuse);
    tw_race_checker_resume();
    if (finding) {
        record_of(finding)->count++;
        tw_journal_touch(finding);
    }
    tw_unlock();
    if (finding && !known)
        tw_rank_last_words();
    return finding;
}

void tw_finding_withdraw(struct tw_changing *finding)
{
    if (!finding)
        return;
    tw_lock();
    record_of(finding)->count--;
    tw_journal_touch(finding);
    tw_unlock();
}
