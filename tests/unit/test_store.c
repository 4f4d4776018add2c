/* Jobs in a real state directory: finding, listing, losing and pruning them. */
#include "documents.h"

#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/phrase.h"
#include "merge/merge.h"
#include "merge/summary.h"
#include "store/file.h"
#include "store/store.h"

#define ID "7f3a9c01d2e4"

enum {
    DAY = 86400
};

static char root[64];
static struct tw_store *store;
static struct tw_error error;

static int set_up(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "/tmp/tw-store-XXXXXX");
    store = mkdtemp(root) ? tw_store_create(root, 30) : NULL;
    return store ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, name);
    return path;
}

static int remove_tree(const char *name)
{
    return nftw(path_of(name), remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static int tear_down(void **state)
{
    (void)state;
    tw_store_destroy(store);
    return remove_tree("");
}

static void put(json_object *document)
{
    if (tw_store_write(store, &(struct tw_part){0}, document, &error) != 0)
        fail_msg("%s", error.text);
    json_object_put(document);
}

static void overwrite(const char *name, const char *text)
{
    assert_int_equal(tw_file_put(path_of(name), text, strlen(text), 0600, TW_FILE_REPLACE, NULL),
                     0);
}

static json_object *aged(const char *id, double since_start, double since_update)
{
    json_object *job = with(node("n1", 0, 1), "'id': '%s'", id);
    tw_json_set_time(job, "started", tw_clock_now() - since_start);
    tw_json_set_time(job, "updated", tw_clock_now() - since_update);
    return job;
}

static json_object *running(json_object *job)
{
    with(row(job, "hosts", 0), "'state': 'running'");
    with(row(job, "ranks", 0), "'state': 'running'");
    return with(job, "'state': 'running', 'ended': null");
}

static void assert_listed(size_t limit, size_t offset, const char *expected)
{
    char ids[256] = "";
    json_object *page = tw_store_list(store, limit, offset, &error);
    assert_non_null(page);
    for (size_t i = 0; i < rows(page, "jobs"); i++)
        snprintf(ids + strlen(ids), sizeof ids - strlen(ids), "%s%s", i ? " " : "",
                 tw_json_text(row(page, "jobs", i), "id"));
    json_object_put(page);
    assert_string_equal(ids, expected);
}

static const char *resolve(const char *job)
{
    static char id[TW_JOB_ID_MAX + 1];
    return tw_store_resolve(store, job, id, &error) == 0 ? id : "";
}

static void assert_state(const char *id, const char *expected)
{
    json_object *job = tw_store_load(store, id, TW_DETAIL_LIVE, NULL, &error);
    assert_string_equal(tw_json_text(job, "state"), expected);
    assert_string_equal(tw_json_text(row(job, "ranks", 0), "state"), expected);
    assert_int_equal(tw_json_bool(job, "complete"), strcmp(expected, "lost") != 0);
    json_object_put(job);
}

static void put_leaking_node(const char *host, int rank, int live)
{
    json_object *document = with(node(host, rank, 2), "'resume': {'kept': true}");
    add_site(document, "halo", live, 0);
    put(document);
}

static void nodes_are_merged_and_fresh_counts_replace_their_file(void **state)
{
    (void)state;
    put_leaking_node("n1", 0, 10);
    put_leaking_node("n2", 1, 5);
    assert_int_equal(tw_store_count_nodes(store, ID, NULL), 2);
    assert_int_equal(tw_store_count_nodes(store, ID, "n1"), 1);
    for (enum tw_detail detail = TW_DETAIL_LIVE; detail <= TW_DETAIL_FULL; detail++) {
        json_object *fresh = node("n1", 0, 2);
        add_site(fresh, "halo", 100, 0);
        json_object *stored = tw_store_load(store, ID, detail, NULL, &error);
        json_object *newer =
            tw_store_load(store, ID, detail, &(struct tw_fresh_part){.document = fresh}, &error);
        assert_int_equal(tw_json_count(row(stored, "sites", 0), "live"), 15);
        assert_int_equal(tw_json_count(row(newer, "sites", 0), "live"), 105);
        assert_true(tw_json_bool(newer, "complete"));
        assert_null(tw_json_get(stored, "resume"));
        json_object_put(stored);
        json_object_put(newer);
    }
}

#define DAEMON_A "aaaaaaaaaaaa"
#define DAEMON_B "bbbbbbbbbbbb"

/* As a daemon on n1 stores it, with one process of that pid. */
static void put_part(struct tw_part *part, int pid, int live)
{
    json_object *document = node("n1", 0, 1);
    with(row(document, "ranks", 0), "'pid': %d", pid);
    add_site(document, "halo", live, 0);
    with_counts(row(document, "hosts", 0), live, 0);
    tw_part_set_id(part, document);
    if (tw_store_write(store, part, document, &error) != 0)
        fail_msg("%s", error.text);
    json_object_put(document);
}

static void assert_stored(int live, bool complete, size_t files)
{
    json_object *job = tw_store_load(store, ID, TW_DETAIL_FULL, NULL, &error);
    assert_int_equal(tw_json_count(job, "live"), live);
    assert_int_equal(tw_json_bool(job, "complete"), complete);
    assert_int_equal(rows(job, "hosts"), 1);
    assert_int_equal(tw_json_count(row(job, "hosts", 0), "live"), live);
    assert_int_equal(tw_store_count_nodes(store, ID, NULL), files);
    json_object_put(job);
}

/* How many live types the part that a restarted daemon takes up has; -1 if there is none. */
static int take_up(struct tw_part *part, const char *daemon)
{
    *part = tw_part_create(daemon);
    json_object *document = tw_store_take_up(store, part, ID, "n1", &error);
    int live = document ? (int)tw_json_count(document, "live") : -1;
    json_object_put(document);
    return live;
}

static void two_daemons_on_a_host_each_keep_their_own_part(void **state)
{
    struct tw_part a, b;
    (void)state;
    assert_int_equal(take_up(&a, DAEMON_A), -1);
    assert_int_equal(take_up(&b, DAEMON_B), -1);
    put_part(&a, 1, 10);
    put_part(&b, 1, 5);
    put_part(&a, 1, 20);
    assert_stored(25, true, 2);
    assert_int_equal(take_up(&b, DAEMON_B), 5);
    assert_int_equal(take_up(&a, DAEMON_A), 20);
    put_part(&b, 1, 7);
    put_part(&a, 1, 30);
    assert_stored(37, true, 2);
    assert_false(a.has_missed_counts || b.has_missed_counts);
}

static void a_file_that_cannot_be_read_is_never_replaced(void **state)
{
    static const char *const texts[] = {"{\"schema\": 2}", "{\"schema\": 1, \"id", ""};
    (void)state;
    for (size_t i = 0; i < 2 * sizeof texts / sizeof *texts; i++) {
        struct tw_part part = tw_part_create(DAEMON_A);
        size_t size;
        put_part(&part, 1, 10);
        overwrite("jobs/" ID "/n1.json", texts[i / 2]);
        /* It is found at the start, or comes while the job runs. */
        if (i % 2) {
            assert_int_equal(take_up(&part, DAEMON_A), -1);
            assert_true(part.has_missed_counts);
        }
        put_part(&part, 1, 12);
        put_part(&part, 1, 13);
        char *text = tw_file_read(path_of("jobs/" ID "/n1.json"), 100, &size, NULL);
        assert_string_equal(text, texts[i / 2]);
        free(text);
        assert_stored(13, false, 2);
        remove_tree("jobs");
    }
}

static void a_part_that_was_not_taken_up_is_neither_lost_nor_counted_twice(void **state)
{
    struct tw_part first = tw_part_create(DAEMON_A), same_ranks = tw_part_create(DAEMON_A);
    struct tw_part other_ranks = tw_part_create(DAEMON_A);
    (void)state;
    put_part(&first, 1, 10);
    put_part(&same_ranks, 1, 12);
    assert_stored(12, true, 1);
    put_part(&other_ranks, 2, 5);
    assert_stored(17, true, 2);
}

static void a_file_without_a_part_is_taken_up_only_for_ranks_that_may_return(void **state)
{
    struct tw_part part;
    (void)state;
    json_object *ended = node("n1", 0, 1);
    add_site(ended, "halo", 10, 0);
    with_counts(row(ended, "hosts", 0), 10, 0);
    put(ended);
    assert_int_equal(take_up(&part, DAEMON_A), -1);
    put_part(&part, 77, 5);
    assert_stored(15, true, 2);
    remove_tree("jobs");

    for (int is_alive = 1; is_alive >= 0; is_alive--) {
        json_object *checkpoint = with(node("n1", 0, 1), "'resume': {}");
        with(row(checkpoint, "hosts", 0), "'daemon_pid': %d", is_alive ? getppid() : INT_MAX);
        add_site(checkpoint, "halo", 10, 0);
        put(checkpoint);
        assert_int_equal(take_up(&part, DAEMON_A), is_alive ? -1 : 10);
    }
    put_part(&part, 77, 15);
    assert_stored(15, true, 1);
}

static void a_damaged_file_costs_only_its_node(void **state)
{
    (void)state;
    put_leaking_node("n1", 0, 10);
    put_leaking_node("n2", 1, 5);
    overwrite("jobs/" ID "/n1.summary", "{");
    overwrite("jobs/" ID "/n2.json", "{\"schema\": 1, \"id");
    json_object *job = tw_store_load(store, ID, TW_DETAIL_LIVE, NULL, &error);
    assert_int_equal(tw_json_count(job, "live"), 15);
    json_object_put(job);

    job = tw_store_load(store, ID, TW_DETAIL_FULL, NULL, &error);
    assert_int_equal(tw_json_count(job, "live"), 10);
    assert_false(tw_json_bool(job, "complete"));
    assert_contains(tw_json_dump(tw_json_get(job, "incomplete_reasons")), "n2.json is damaged");
    json_object_put(job);

    overwrite("jobs/" ID "/n1.json", "");
    assert_null(tw_store_load(store, ID, TW_DETAIL_FULL, NULL, &error));
    assert_int_equal(errno, EINVAL);
    assert_null(tw_store_load(store, "nothing", TW_DETAIL_FULL, NULL, &error));
    assert_int_equal(errno, ENOENT);
}

/* Each node has its own order of sites, depth of stacks and set of fields. */
static json_object *varied_node(int rank, int count)
{
    json_object *job = node(tw_text_phrase("n%d", rank).text, rank, count);
    for (int i = 0; i < 3 + rank % 4; i++) {
        int number = (i + rank) % 9;
        json_object *site = add_site(job, tw_text_phrase("f%d", number).text, 10 + rank, i);
        with(site,
             "'seconds': 0.%d, 'peak': %d, 'trend': [%d, 2], 'top_ranks': [{'rank': %d, 'live': "
             "%d}]",
             rank, rank, i, rank, 10 + rank - i);
        for (int depth = 0; depth < 2 * number; depth++)
            with(add_row(site, "stack"), "'function': 'caller_%d', 'file': '/src/main.c'", depth);
        if (rank % 3 == 0)
            with(add_row(job, "alerts"), "'id': 'a%d', 'stack': [{'function': 'f%d'}]", i, rank);
    }
    return rank % 5 ? job : with(job, "'exit_status': %d, 'command': ['a%d']", rank, rank);
}

static void many_files_merge_as_they_do_one_by_one(void **state)
{
    (void)state;
    enum {
        COUNT = 4 * TW_FEW_NODES,
        DAMAGED = 40
    };
    struct tw_merge merge = {0};
    struct tw_list paths = {0};
    for (int rank = 0; rank < COUNT; rank++) {
        put(varied_node(rank, COUNT));
        const char *path =
            tw_list_add_text(&paths, path_of(tw_text_phrase("jobs/" ID "/n%d.json", rank).text));
        if (rank == DAMAGED || rank == DAMAGED + 1)
            assert_int_equal(truncate(path, 700), 0);
        json_object *document = tw_report_read(path, &error);
        if (document)
            assert_int_equal(tw_merge_add(&merge, document, path, NULL), 0);
        else
            tw_merge_add_failure(&merge, error.text);
    }
    json_object *expected = tw_merge_finish(&merge);
    json_object *job = tw_store_load(store, ID, TW_DETAIL_FULL, NULL, &error);
    assert_int_equal(rows(job, "hosts"), COUNT - 2);
    assert_string_equal(tw_json_dump(job), tw_json_dump(expected));

    assert_null(tw_report_read_merged((char **)paths.items, COUNT, &error));
    assert_contains(error.text, "n40.json is damaged (the JSON ends early, after 700 bytes)");
    tw_list_clear(&paths, free);
    json_object_put(expected);
    json_object_put(job);
}

static void a_report_over_the_limit_is_refused_by_name(void **state)
{
    (void)state;
    overwrite("large.json", "{");
    assert_int_equal(truncate(path_of("large.json"), TW_REPORT_MAX_BYTES), 0);
    assert_null(tw_report_read(path_of("large.json"), &error));
    assert_contains(error.text, "large.json is damaged");
    assert_int_equal(truncate(path_of("large.json"), TW_REPORT_MAX_BYTES + 1), 0);
    assert_null(tw_report_read(path_of("large.json"), &error));
    assert_contains(error.text, "large.json is larger than the limit of 1073741824 bytes");
}

static void names_cannot_leave_the_jobs_directory(void **state)
{
    (void)state;
    json_object *document = with(node("n1", 0, 1), "'id': '../escape'");
    assert_int_equal(tw_store_write(store, &(struct tw_part){0}, document, &error), -1);
    json_object_put(document);
    put(with(node("../../n1", 0, 1), "'scheduler_id': '../x'"));
    assert_int_equal(tw_store_count_nodes(store, ID, NULL), 1);
    assert_int_equal(access(path_of("n1.json"), F_OK), -1);
    assert_string_equal(resolve(".."), "");
}

static void jobs_are_found_by_id_prefix_scheduler_id_and_age(void **state)
{
    (void)state;
    assert_string_equal(resolve("latest"), "");
    assert_contains(error.text, "no job yet");
    put(with(aged("abc1", 300, 0), "'scheduler_id': '4242'"));
    put(with(aged("abc2", 200, 0), "'scheduler_id': '4242'"));
    put(aged("abd", 100, 0));
    put(aged("ab", 400, 0));
    assert_string_equal(resolve("latest"), "abd");
    assert_string_equal(resolve("4242"), "abc2");
    assert_string_equal(resolve("ab"), "ab");
    assert_string_equal(resolve("abc"), "");
    assert_int_equal(errno, EINVAL);
    assert_string_equal(resolve("z"), "");
    assert_int_equal(errno, ENOENT);
    assert_listed(10, 0, "abd abc2 abc1 ab");
    assert_listed(2, 1, "abc2 abc1");

    assert_int_equal(remove_tree("index"), 0);
    assert_listed(10, 0, "abd abc2 abc1 ab");
    assert_string_equal(resolve("4242"), "abc2");
    assert_int_equal(remove_tree("jobs/abd"), 0);
    assert_string_equal(resolve("latest"), "abc2");
}

static void jobs_of_one_second_keep_their_order(void **state)
{
    (void)state;
    put(with(node("n1", 0, 1), "'id': 'm'"));
    put(with(node("n1", 0, 1), "'id': 'a'"));
    put(with(node("n1", 0, 1), "'id': 'z'"));
    put(with(node("n1", 0, 1), "'id': 'm'"));
    assert_string_equal(resolve("latest"), "z");
    assert_listed(10, 0, "z a m");
}

static void a_listing_follows_a_job_that_changes(void **state)
{
    (void)state;
    for (int live = 1; live <= 2; live++) {
        put_leaking_node("n1", 0, live);
        json_object *page = tw_store_list(store, 1, 0, &error);
        assert_int_equal(tw_json_count(row(page, "jobs", 0), "live"), live);
        assert_null(tw_json_get(row(page, "jobs", 0), "sites"));
        json_object_put(page);
    }
}

static void put_local_job(const char *id, pid_t daemon)
{
    char host[HOST_NAME_MAX + 1] = "";
    assert_int_equal(gethostname(host, sizeof host - 1), 0);
    json_object *job = running(aged(id, 10, 0));
    with(row(job, "hosts", 0), "'host': '%s', 'daemon_pid': %d", host, (int)daemon);
    put(job);
}

static void a_job_that_nobody_updates_is_lost(void **state)
{
    (void)state;
    put(running(aged("slow", 1000, 100)));
    put(running(aged("silent", 1000, 500)));
    assert_state("slow", "running");
    assert_state("silent", "lost");

    pid_t child = fork();
    if (child == 0)
        _exit(0);
    assert_int_equal(waitpid(child, NULL, 0), child);
    put_local_job("watched", getpid());
    put_local_job("orphan", child);
    assert_state("watched", "running");
    assert_state("orphan", "lost");
}

static void a_forecast_counts_down_from_its_checkpoint(void **state)
{
    (void)state;
    json_object *job = with(running(aged("doomed", 1000, 100)), "'limits': [], 'misuse_count': 0");
    with(add_row(job, "limits"), "'resource': 'communicators', 'limit': 2046, 'used': 900, "
                                 "'level': 'critical', 'seconds_left': 3700");
    put(job);
    job = tw_store_load(store, "doomed", TW_DETAIL_LIVE, NULL, NULL);
    assert_in_range(tw_json_int(tw_json_get(job, "headline"), "seconds_left"), 3000, 3601);
    json_object_put(job);
}

static void pruning_spares_what_is_running_or_recent(void **state)
{
    (void)state;
    put(aged("new", 10, 0));
    put(aged("second", 20, 0));
    put(aged("long", 100.0 * DAY, DAY));
    put(aged("old", 101.0 * DAY, 100.0 * DAY));
    put(running(aged("running", 102.0 * DAY, 0)));
    assert_int_equal(tw_store_prune(store, 0, 0, &error), 0);
    assert_int_equal(tw_store_prune(store, 0, 90, &error), 1);
    assert_listed(10, 0, "new second long running");
    assert_int_equal(tw_store_prune(store, 1, 90, &error), 2);
    assert_listed(10, 0, "new running");
    assert_int_equal(access(path_of("jobs/second"), F_OK), -1);
}

int main(void)
{
#define STORE_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {
        STORE_TEST(nodes_are_merged_and_fresh_counts_replace_their_file),
        STORE_TEST(two_daemons_on_a_host_each_keep_their_own_part),
        STORE_TEST(a_file_that_cannot_be_read_is_never_replaced),
        STORE_TEST(a_part_that_was_not_taken_up_is_neither_lost_nor_counted_twice),
        STORE_TEST(a_file_without_a_part_is_taken_up_only_for_ranks_that_may_return),
        STORE_TEST(a_damaged_file_costs_only_its_node),
        STORE_TEST(names_cannot_leave_the_jobs_directory),
        STORE_TEST(many_files_merge_as_they_do_one_by_one),
        STORE_TEST(a_report_over_the_limit_is_refused_by_name),
        STORE_TEST(jobs_are_found_by_id_prefix_scheduler_id_and_age),
        STORE_TEST(jobs_of_one_second_keep_their_order),
        STORE_TEST(a_listing_follows_a_job_that_changes),
        STORE_TEST(a_job_that_nobody_updates_is_lost),
        STORE_TEST(a_forecast_counts_down_from_its_checkpoint),
        STORE_TEST(pruning_spares_what_is_running_or_recent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
