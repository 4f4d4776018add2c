#include "document/resume.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "base/text.h"
#include "model/rank.h"
#include "model/site.h"

/* The shares are rows of numbers in one string a list: as JSON values, a node's hundreds of
 * thousands of them would take a hundred times the memory. */
enum {
    VERSION = 1,
    TALLY_COLUMNS = 8,   /* site id or -1, call, created, committed, freed, calls, ns, peak */
    FINDING_COLUMNS = 2, /* index in "findings" or -1, count */
    REGION_COLUMNS = 6,  /* index in "regions" or -1, then struct tw_region_totals */
    RISE_COLUMNS = 6,    /* the resource, then struct tw_rise in thousandths */
    HISTORY_COLUMNS = 2, /* site id, and how many samples follow */
    SAMPLE_COLUMNS = 4,  /* tenths of a second, created, committed, freed; less the sample before */
};

/* From the back, and without printf: the daemon stands still while it writes millions of these. */
static void write_row(FILE *out, const int64_t *row, size_t columns)
{
    char text[TALLY_COLUMNS * sizeof "-9223372036854775808"], *start = text + sizeof text;
    while (columns-- > 0) {
        uint64_t rest = row[columns] < 0 ? -(uint64_t)row[columns] : (uint64_t)row[columns];
        *--start = ' ';
        do
            *--start = (char)('0' + rest % 10);
        while ((rest /= 10) > 0);
        if (row[columns] < 0)
            *--start = '-';
    }
    fwrite_unlocked(start, 1, text + sizeof text - start, out);
}

static bool read_row(const char **cursor, int64_t *row, size_t columns)
{
    for (size_t i = 0; i < columns; i++) {
        char *rest;
        row[i] = strtoll(*cursor, &rest, 10);
        if (rest == *cursor)
            return false;
        *cursor = rest;
    }
    return true;
}

static void write_tallies(FILE *out, const struct tw_rank *rank)
{
    for (size_t i = 0; i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        const struct tw_usage *usage = &tally->usage;
        write_row(out,
                  (int64_t[]){tally->site ? strtoll(tally->site->id, NULL, 16) : -1, tally->call,
                              usage->counts.created, usage->counts.committed, usage->counts.freed,
                              usage->calls, usage->nanoseconds, tally->peak},
                  TALLY_COLUMNS);
    }
}

/* In the document's order: kind by kind, and without those whose count fell back to 0. */
static void number_findings(const struct tw_job *job)
{
    int64_t next = 0;
    for (enum tw_kind kind = 0; kind < TW_KIND_COUNT; kind++)
        for (size_t i = 0; i < job->findings.count; i++) {
            struct tw_finding *finding = job->findings.items[i];
            if (tw_site_kind(finding->site) == kind)
                finding->listed_at = finding->count > 0 ? next++ : -1;
        }
}

static void write_findings(FILE *out, const struct tw_rank *rank)
{
    for (size_t i = 0; i < rank->findings.count; i++) {
        const struct tw_rank_finding *own = rank->findings.items[i];
        write_row(out, (int64_t[]){own->finding ? own->finding->listed_at : -1, own->booked},
                  FINDING_COLUMNS);
    }
}

static void write_regions(FILE *out, const struct tw_rank *rank)
{
    for (size_t i = 0; i < rank->regions.count; i++) {
        const struct tw_rank_region *own = rank->regions.items[i];
        write_row(out,
                  (int64_t[]){own->region ? (int64_t)own->region->index : -1, own->totals.entries,
                              own->totals.created, own->totals.freed, own->totals.nanoseconds,
                              own->totals.unmatched_ends},
                  REGION_COLUMNS);
    }
}

static void write_bytes(FILE *out, const struct tw_rank *rank)
{
    for (size_t i = 0; i < rank->tallies.count; i++)
        write_row(out, &((const struct tw_tally *)rank->tallies.items[i])->usage.bytes, 1);
}

/* What the rank's launch already has of each tally, and then of each finding. */
static void write_bookings(FILE *out, const struct tw_rank *rank)
{
    for (size_t i = 0; i < rank->tallies.count; i++) {
        const struct tw_tally *tally = rank->tallies.items[i];
        write_row(out, (int64_t[]){tally->booked_live, tally->booked_as}, 2);
    }
    for (size_t i = 0; i < rank->findings.count; i++)
        write_row(out, &((const struct tw_rank_finding *)rank->findings.items[i])->booked_in_launch,
                  1);
}

static int64_t thousandths(double number)
{
    return llround(fmax(0, fmin(number * 1e3, 0x1p62)));
}

static void write_rises(FILE *out, const struct tw_rank *rank)
{
    for (int resource = 0; resource < TW_RESOURCE_COUNT; resource++) {
        const struct tw_rise *rise = &rank->rises[resource];
        if (rise->per_minute > 0)
            write_row(out,
                      (int64_t[]){resource, thousandths(rise->per_minute),
                                  thousandths(rise->amount), thousandths(rise->seconds),
                                  thousandths(rise->step_seconds), thousandths(rise->last_step)},
                      RISE_COLUMNS);
    }
}

static void set_rows(json_object *share, const char *key, const struct tw_rank *rank,
                     void (*write)(FILE *, const struct tw_rank *))
{
    struct tw_buffer rows;
    if (tw_buffer_open(&rows))
        write(rows.out, rank);
    tw_json_set_string(share, key, tw_buffer_close(&rows));
    free(rows.text);
}

static void write_history(FILE *out, const struct tw_site *site)
{
    int64_t then = 0;
    struct tw_counts before = {0};
    write_row(out, (int64_t[]){strtoll(site->id, NULL, 16), (int64_t)site->history.count},
              HISTORY_COLUMNS);
    for (size_t i = 0; i < site->history.count; i++) {
        const struct tw_sample *sample = &site->history.samples[i];
        struct tw_counts step = tw_counts_minus(sample->counts, before);
        int64_t time = (int64_t)(sample->time * 10);
        write_row(out, (int64_t[]){time - then, step.created, step.committed, step.freed},
                  SAMPLE_COLUMNS);
        then = time;
        before = sample->counts;
    }
}

static void set_histories(json_object *resume, const struct tw_job *job)
{
    struct tw_buffer rows;
    if (tw_buffer_open(&rows))
        for (size_t i = 0; i < job->sites.count; i++)
            write_history(rows.out, job->sites.items[i]);
    tw_json_set_string(resume, "histories", tw_buffer_close(&rows));
    free(rows.text);
}

void tw_resume_write(const struct tw_job *job, json_object *document)
{
    json_object *resume = tw_json_set(document, "resume", tw_json_object());
    tw_json_set_int(resume, "version", VERSION);
    tw_json_set_int(resume, "event_count", (int64_t)job->event_count);
    set_histories(resume, job);
    json_object *shares = tw_json_set(resume, "ranks", tw_json_array());
    number_findings(job);
    for (size_t i = 0; i < job->ranks.count; i++) {
        const struct tw_rank *rank = job->ranks.items[i];
        if (rank->retired)
            continue;
        char image[24];
        snprintf(image, sizeof image, "%" PRIu64, rank->image);
        json_object *share = tw_json_append(shares, tw_json_object());
        tw_json_set_int(share, "pid", rank->pid);
        tw_json_set_int(share, "start_ticks", (int64_t)rank->start_ticks);
        tw_json_set_string(share, "state", rank->state == TW_RUNNING ? "running" : "ended");
        tw_json_set_string(share, "image", image);
        tw_json_set_bool(share, "finalized", rank->finalized);
        set_rows(share, "tallies", rank, write_tallies);
        set_rows(share, "bytes", rank, write_bytes);
        set_rows(share, "rises", rank, write_rises);
        tw_json_set_double(share, "longest_pause", rank->longest_pause);
        set_rows(share, "findings", rank, write_findings);
        if (rank->was_booked)
            set_rows(share, "bookings", rank, write_bookings);
        set_rows(share, "regions", rank, write_regions);
    }
}

static void *item_at(const struct tw_list *list, int64_t index)
{
    return index >= 0 && (size_t)index < list->count ? list->items[index] : NULL;
}

static struct tw_site *site_numbered(struct tw_job *job, int64_t number)
{
    char id[24];
    snprintf(id, sizeof id, "%012" PRIx64, (uint64_t)number);
    return tw_site_find(job, id);
}

/* The job's totals include these already, so they are set without being added. */
static void read_tallies(struct tw_rank *rank, const char *text, const char *bytes)
{
    int64_t row[TALLY_COLUMNS];
    struct tw_tally *tally;
    while (read_row(&text, row, TALLY_COLUMNS) && row[1] >= 0 && row[1] < TW_CALL_COUNT &&
           (tally = tw_rank_add_tally(rank, (enum tw_call)row[1]))) {
        struct tw_site *site = site_numbered(rank->job, row[0]);
        tally->usage = (struct tw_usage){{row[2], row[3], row[4]}, row[5], row[6], 0};
        read_row(&bytes, &tally->usage.bytes, 1);
        rank->tallied_bytes[tw_calls[tally->call].kind] += tally->usage.bytes;
        tally->peak = row[7];
        tally->low = tally->low_since = tw_counts_live(tally->usage.counts);
        tally->sought = site && tw_list_append(&site->tallies, tally) == 0;
        tally->site = tally->sought ? site : NULL;
        struct tw_counts *tallied = &rank->tallied[tw_calls[tally->call].kind];
        *tallied = tw_counts_plus(*tallied, tally->usage.counts);
    }
}

static void read_rises(struct tw_rank *rank, const char *text)
{
    int64_t row[RISE_COLUMNS];
    while (read_row(&text, row, RISE_COLUMNS) && row[0] >= 0 && row[0] < TW_RESOURCE_COUNT)
        rank->rises[row[0]] =
            (struct tw_rise){(double)row[1] / 1e3, (double)row[2] / 1e3, (double)row[3] / 1e3,
                             (double)row[4] / 1e3, (double)row[5] / 1e3, 0};
}

static void read_bookings(struct tw_rank *rank, const char *text)
{
    int64_t row[2];
    rank->was_booked = *text != '\0';
    for (size_t i = 0; i < rank->tallies.count && read_row(&text, row, 2); i++) {
        struct tw_tally *tally = rank->tallies.items[i];
        tally->booked_live = row[0];
        tally->booked_as = (enum tw_judged)MAX(0, MIN(row[1], TW_JUDGED_LEAK));
    }
    for (size_t i = 0; i < rank->findings.count && read_row(&text, row, 1); i++)
        ((struct tw_rank_finding *)rank->findings.items[i])->booked_in_launch = row[0];
}

static void read_share(struct tw_rank *rank, const json_object *share)
{
    int64_t row[REGION_COLUMNS];
    rank->retired = false;
    rank->image = strtoull(tw_json_text(share, "image"), NULL, 10);
    rank->finalized = tw_json_bool(share, "finalized");
    read_tallies(rank, tw_json_text(share, "tallies"), tw_json_text(share, "bytes"));
    read_rises(rank, tw_json_text(share, "rises"));
    rank->longest_pause = tw_json_double(share, "longest_pause");

    struct tw_rank_finding *finding;
    for (const char *text = tw_json_text(share, "findings");
         read_row(&text, row, FINDING_COLUMNS) && (finding = tw_rank_add_finding(rank));) {
        finding->finding = item_at(&rank->job->findings, row[0]);
        finding->count = finding->booked = finding->finding ? row[1] : 0;
    }
    read_bookings(rank, tw_json_text(share, "bookings"));
    struct tw_rank_region *region;
    for (const char *text = tw_json_text(share, "regions");
         read_row(&text, row, REGION_COLUMNS) &&
         (region = tw_rank_add_region(rank, item_at(&rank->job->regions, row[0])));)
        region->totals = (struct tw_region_totals){row[1], row[2], row[3], row[4], row[5]};
}

static void add_sample(struct tw_site *site, double time, struct tw_counts counts)
{
    int64_t live = tw_counts_live(counts);
    tw_history_add(&site->history, &(struct tw_sample){time, counts, live, live, 0});
}

/* A damaged file must not overflow the sum. */
static int64_t step_on(int64_t count, int64_t step)
{
    const int64_t most = INT64_C(1) << 53;
    return MAX(0, MIN(most, count + MAX(-most, MIN(most, step))));
}

static void read_histories(struct tw_job *job, const char *text)
{
    int64_t head[HISTORY_COLUMNS], row[SAMPLE_COLUMNS];
    while (read_row(&text, head, HISTORY_COLUMNS)) {
        struct tw_site *site = site_numbered(job, head[0]);
        int64_t sum[SAMPLE_COLUMNS] = {0};
        for (int64_t i = 0; i < head[1] && read_row(&text, row, SAMPLE_COLUMNS); i++) {
            for (int column = 0; column < SAMPLE_COLUMNS; column++)
                sum[column] = step_on(sum[column], row[column]);
            if (!site)
                continue;
            site->changed = (double)sum[0] / 10;
            add_sample(site, site->changed, (struct tw_counts){sum[1], sum[2], sum[3]});
        }
    }
}

/* For an ended job, or a checkpoint of a release that stored none. */
static void begin_histories(struct tw_job *job)
{
    for (size_t i = 0; i < job->sites.count; i++) {
        struct tw_site *site = job->sites.items[i];
        add_sample(site, job->ticked, site->usage.counts);
        job->trends_from = job->ticked;
    }
}

void tw_resume_read(struct tw_job *job, const json_object *document)
{
    const json_object *resume = tw_json_get(document, "resume");
    const json_object *shares =
        tw_json_int(resume, "version") == VERSION ? tw_json_get(resume, "ranks") : NULL;
    int64_t event_count = tw_json_int(resume, "event_count");
    job->event_count = event_count > 0 ? (uint64_t)event_count : 0;
    if (shares && tw_json_string(resume, "histories"))
        read_histories(job, tw_json_string(resume, "histories"));
    else
        begin_histories(job);
    for (size_t i = 0; i < job->ranks.count; i++)
        ((struct tw_rank *)job->ranks.items[i])->retired = true;
    for (size_t at = 0; at < tw_json_length(shares); at++) {
        const json_object *share = tw_json_at(shares, at);
        int64_t pid = tw_json_int(share, "pid"), start_ticks = tw_json_int(share, "start_ticks");
        bool running = tw_json_is(share, "state", "running");
        for (size_t i = 0; i < job->ranks.count; i++) {
            struct tw_rank *rank = job->ranks.items[i];
            if (rank->retired && rank->pid == pid && (int64_t)rank->start_ticks == start_ticks &&
                (rank->state == TW_RUNNING) == running) {
                read_share(rank, share);
                break;
            }
        }
    }
}
