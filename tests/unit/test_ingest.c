/* Records into the model, and the model through a checkpoint and back. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "feeding.h"
#include "model/snapshot.h"

static struct rig rig;
static struct tw_error error;
static int journal = -1; /* while it is open, records go there */

static int set_up(void **state)
{
    (void)state;
    rig_open(&rig, NULL);
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    rig_close(&rig);
    return 0;
}

static int send_record(int rank, enum tw_wire_type type, const void *fixed, size_t size,
                       const char *strings, size_t strings_size)
{
    _Alignas(8) char bytes[256] = {0};
    struct tw_wire_header header = {(size + strings_size + 7) / 8 * 8, type,
                                    TW_WIRE_HANDLE(TW_KIND_DATATYPE)};
    memcpy(bytes, fixed, size);
    memcpy(bytes + size, strings, strings_size);
    memcpy(bytes, &header, sizeof header);
    if (journal >= 0)
        return tw_file_write_all(journal, bytes, header.length);
    return tw_feed_packet(&rig.feeds[rank], bytes, header.length, &(int){-1}, &error);
}

#define SEND(rank, type, record, strings)                                                          \
    send_record(rank, type, &(record), sizeof(record), strings, sizeof(strings) - 1)

static int send_site(int rank, uint32_t id, uint32_t line)
{
    struct {
        struct tw_wire_site site;
        struct tw_wire_frame frame;
    } record = {{.id = id, .call = TW_CALL_Type_vector, .frame_count = 1},
                {.module = TW_WIRE_SCRIPT, .line = line}};
    return SEND(rank, TW_WIRE_SITE, record, "an example\0make\0app.py\0");
}

static void send_total(int rank, uint32_t site, uint64_t created, uint64_t freed)
{
    struct tw_wire_total total = {
        .site = site, .calls = created, .created = created, .freed = freed};
    assert_int_equal(SEND(rank, TW_WIRE_TOTAL, total, ""), 0);
}

static void close_batch(int rank)
{
    struct tw_wire_process process = {.rank = rank, .world_size = RIG_RANKS};
    assert_int_equal(SEND(rank, TW_WIRE_PROCESS, process, ""), 0);
}

/* All that a rank tells a new connection, `step` steps into its run. The ranks number their two
 * sites the other way round. */
static void send_everything(int rank, uint64_t step)
{
    for (uint32_t id = 0; id < 2; id++) {
        uint32_t line = 10 + (id + rank) % 2;
        assert_int_equal(send_site(rank, id, line), 0);
        send_total(rank, id, 100 * step, line == 10 ? 0 : 100 * step);
    }
    struct tw_wire_finding finding = {.created_site = 1, .freed_site = TW_WIRE_NONE, .count = step};
    struct tw_wire_region outer = {.parent = TW_WIRE_NONE, .entries = step};
    struct tw_wire_region inner = {.id = 1, .entries = 2 * step, .created = 3 * step};
    assert_int_equal(SEND(rank, TW_WIRE_FINDING, finding, "already freed\0"), 0);
    assert_int_equal(SEND(rank, TW_WIRE_REGION, outer, "solve\0"), 0);
    assert_int_equal(SEND(rank, TW_WIRE_REGION, inner, "halo\0"), 0);
    close_batch(rank);
}

static const struct tw_site *site_at(size_t index)
{
    assert_in_range(index + 1, 1, rig.job->sites.count);
    return rig.job->sites.items[index];
}

static void assert_ranks(const struct tw_site *site, const char *expected)
{
    struct tw_ranges ranks = tw_site_ranks(site);
    char *text = tw_ranges_format(&ranks);
    assert_string_equal(text, expected);
    free(text);
    tw_ranges_clear(&ranks);
}

static void totals_show_by_whole_batches_and_never_wait_for_symbols(void **state)
{
    (void)state;
    send_site(0, 0, 10);
    send_total(0, 0, 7, 2);
    assert_int_equal(rig.job->kinds[TW_KIND_DATATYPE].counts.created, 0);
    close_batch(0);
    assert_int_equal(tw_counts_live(rig.job->kinds[TW_KIND_DATATYPE].counts), 5);
    assert_int_equal(rig.job->sites.count, 0);
    rig_tick(&rig);
    assert_int_equal(tw_counts_live(site_at(0)->usage.counts), 5);
    assert_string_equal(site_at(0)->example, "an example");
}

static void ranks_meet_at_a_site_and_repeated_or_stale_news_changes_nothing(void **state)
{
    (void)state;
    send_everything(0, 2);
    send_everything(1, 3);
    assert_int_equal(rig.symbols.answers.count, 2);
    rig_tick(&rig);
    send_everything(1, 3);
    send_total(0, 0, 150, 0);
    close_batch(0);
    assert_int_equal(rig.job->sites.count, 2);
    assert_int_equal(tw_counts_live(site_at(0)->usage.counts), 500);
    assert_int_equal(rig.job->kinds[TW_KIND_DATATYPE].counts.created, 1000);
    assert_int_equal(tw_job_finding_count(rig.job, TW_KIND_DATATYPE), 5);
    assert_true(rig_adds_up(&rig));
}

static void a_site_names_the_ranks_that_hold_types_even_after_they_are_gone(void **state)
{
    (void)state;
    send_everything(0, 1);
    send_everything(1, 1);
    send_total(0, 0, 100, 100);
    rig_tick(&rig);
    for (int rank = 0; rank <= RIG_RANKS; rank++) {
        assert_ranks(site_at(0), "1");
        assert_ranks(site_at(1), "0-1");
        if (rank < RIG_RANKS)
            rig_end_rank(&rig, rig.feeds[rank].rank);
    }
}

static void a_journal_is_read_across_chunks_up_to_its_first_unpublished_record(void **state)
{
    (void)state;
    enum {
        SITES = 1000
    };
    journal = memfd_create("journal", 0);
    for (uint32_t id = 0; id < SITES; id++) {
        send_site(0, id, id + 1);
        send_total(0, id, 3, 1);
    }
    assert_true(lseek(journal, sizeof(struct tw_wire_header), SEEK_CUR) > TW_WIRE_MAX_PACKET);
    send_total(0, 0, 999, 0);
    assert_int_equal(tw_feed_journal(&rig.feeds[0], journal, &error), 0);
    close(journal);
    journal = -1;
    assert_int_equal(tw_counts_live(rig.job->kinds[TW_KIND_DATATYPE].counts), 2 * SITES);
}

static void past_the_allowance_sites_overflow_and_past_twice_that_the_rank_is_refused(void **state)
{
    (void)state;
    rig.allowance.most_bytes = 10 * (int64_t)TW_COST_SITE;
    uint32_t id = 0;
    for (; send_site(0, id, id + 1) == 0; id++) {
        send_total(0, id, 1, 0);
        close_batch(0);
        rig_tick(&rig);
    }
    assert_true(rig.feeds[0].is_out_of_room);
    assert_non_null(strstr(error.text, "limit of memory"));
    assert_null(tw_rank_add(rig.job, 99, 0, 0, START));
    size_t named = rig.job->sites.count - 1;
    assert_in_range(named, 5, 10);
    assert_true(id > 100 && site_at(named)->overflow);
    assert_int_equal(site_at(named)->usage.counts.created, id - named);
    assert_int_equal(rig.job->kinds[TW_KIND_DATATYPE].counts.created, id);
    assert_int_equal(rig.job->gaps, TW_GAP_SITE_LIMIT | TW_GAP_RANK_LIMIT);

    rig_end_rank(&rig, rig.feeds[0].rank);
    assert_int_equal(send_site(1, 0, 1), 0);
}

static void a_snapshot_gives_the_document_of_its_moment(void **state)
{
    (void)state;
    struct tw_wire_name name = {0};
    send_everything(0, 1);
    send_everything(1, 2);
    SEND(0, TW_WIRE_NAME, name, "before\0");
    tw_rank_set_kind(rig.feeds[0].rank, TW_KIND_DATATYPE, &(struct tw_wire_kind){.limit = 90000});
    rig_tick(&rig);
    json_object *expected = tw_document_build(rig.job, TW_EXTENT_WHOLE, NULL, rig.now);
    struct tw_job *snapshot = tw_snapshot_take(rig.job);
    double then = rig.now;
    for (uint64_t step = 3; step < 10; step++) {
        send_everything(0, step);
        rig_tick(&rig);
    }
    SEND(0, TW_WIRE_NAME, name, "after\0");
    tw_rank_set_kind(rig.feeds[0].rank, TW_KIND_DATATYPE, &(struct tw_wire_kind){.limit = 80000});
    rig_end_rank(&rig, rig.feeds[1].rank);
    json_object *actual = tw_document_build(snapshot, TW_EXTENT_WHOLE, NULL, then);
    assert_string_equal(tw_json_dump(actual), tw_json_dump(expected));
    json_object_put(actual);
    json_object_put(expected);
    tw_job_destroy(snapshot);
}

enum restart {
    NEVER,
    BEFORE_SYMBOLS,
    AFTER_SYMBOLS,
    AFTER_A_RANK_ENDED,
};

/* The final document of one and the same job, without the sparklines, which are not stored. */
static json_object *play(enum restart restart)
{
    rig_close(&rig);
    rig_open(&rig, NULL);
    for (enum restart stage = BEFORE_SYMBOLS; stage <= AFTER_A_RANK_ENDED; stage++) {
        if (stage == BEFORE_SYMBOLS) {
            send_everything(0, 1);
            send_everything(1, 2);
        } else if (stage == AFTER_SYMBOLS) {
            send_everything(0, 3);
            send_everything(1, 4);
            rig_tick(&rig);
        } else {
            send_everything(1, 5);
            rig_end_rank(&rig, rig.feeds[1].rank);
        }
        if (stage != restart)
            continue;
        json_object *checkpoint = rig_checkpoint(&rig);
        double now = rig.now;
        rig_close(&rig);
        rig_open(&rig, checkpoint);
        rig.now = now;
        json_object_put(checkpoint);
    }
    send_everything(0, 6);
    rig_tick(&rig);
    json_object *document = rig_checkpoint(&rig), *sites = tw_json_get(document, "sites");
    for (size_t i = 0; i < tw_json_length(sites); i++)
        json_object_object_del(tw_json_at(sites, i), "trend");
    return document;
}

static void a_restart_at_any_stage_leaves_no_mark_on_the_report(void **state)
{
    (void)state;
    const char *const keys[] = {"counts", "calls", "sites", "findings", "regions", "complete"};
    json_object *expected = play(NEVER);
    assert_int_equal(tw_json_count(expected, "live"), 1100);
    assert_int_equal(tw_json_int(expected, "finding_count"), 11);
    for (enum restart restart = BEFORE_SYMBOLS; restart <= AFTER_A_RANK_ENDED; restart++) {
        json_object *actual = play(restart);
        for (size_t i = 0; i < sizeof keys / sizeof *keys; i++)
            assert_string_equal(tw_json_dump(tw_json_get(actual, keys[i])),
                                tw_json_dump(tw_json_get(expected, keys[i])));
        assert_int_equal(tw_json_length(tw_json_get(actual, "series")), 2);
        json_object_put(actual);
    }
    json_object_put(expected);
}

int main(void)
{
#define RIG_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        RIG_TEST(totals_show_by_whole_batches_and_never_wait_for_symbols),
        RIG_TEST(ranks_meet_at_a_site_and_repeated_or_stale_news_changes_nothing),
        RIG_TEST(a_site_names_the_ranks_that_hold_types_even_after_they_are_gone),
        RIG_TEST(a_journal_is_read_across_chunks_up_to_its_first_unpublished_record),
        RIG_TEST(past_the_allowance_sites_overflow_and_past_twice_that_the_rank_is_refused),
        RIG_TEST(a_snapshot_gives_the_document_of_its_moment),
        RIG_TEST(a_restart_at_any_stage_leaves_no_mark_on_the_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
