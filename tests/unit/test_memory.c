/* Memory limits, read from a /proc and cgroup trees that are made of the test's own files. */
#include "documents.h"

#include <ftw.h>
#include <unistd.h>

#include "base/file.h"
#include "node/memory_reader.h"

#define MIB (INT64_C(1) << 20)
#define V1_NONE "9223372036854771712\n"
#define V2_MOUNT "30 24 0:26 / @/v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
#define V1_MOUNT "31 24 0:27 / @/v1 rw - cgroup cgroup rw,memory\n"

enum {
    NODE_MIB = 8192,
    NODE_USED_MIB = 1024,
    START_TICKS = 777
};

static char root[64], proc[80];
static struct tw_memory_reader *reader;

/* An @ in `text` stands for the test's directory. */
static void put(const char *name, const char *text)
{
    struct tw_error error;
    struct tw_path path = tw_path("%s/%s", root, name), directory = path;
    *strrchr(directory.text, '/') = '\0';
    assert_int_equal(tw_file_make_directories(directory.text, 0700, &error), 0);
    FILE *file = fopen(path.text, "w");
    assert_non_null(file);
    for (; *text; text++)
        fputs(*text == '@' ? root : (char[]){*text, '\0'}, file);
    fclose(file);
}

static void erase(const char *name)
{
    assert_int_equal(unlink(tw_path("%s/%s", root, name).text), 0);
}

static void put_process(int pid, const char *membership)
{
    put(tw_path("proc/%d/cgroup", pid).text, membership);
    put(tw_path("proc/%d/stat", pid).text,
        "1 (a) b) S 1 1 1 0 -1 0 0 0 0 0 0 0 0 0 20 0 2 0 777 1000 100\n");
}

static void put_mib(const char *directory, const char *name, long long mib)
{
    put(tw_path("%s/%s", directory, name).text, tw_path("%lld\n", mib << 20).text);
}

/* Each also holds 30 MiB that the kernel can take back. */
static void put_v2(const char *directory, int limit, int used)
{
    put_mib(directory, "memory.max", limit);
    put_mib(directory, "memory.current", used + 30);
    put(tw_path("%s/memory.stat", directory).text,
        "anon 1\nfile 99999999\nshmem 5\ninactive_file 15728640\nactive_file 10485760\n"
        "slab_reclaimable 5242880\n");
}

static void put_v1(const char *directory, int limit, int used)
{
    put_mib(directory, "memory.limit_in_bytes", limit);
    put_mib(directory, "memory.usage_in_bytes", used + 30);
    put(tw_path("%s/memory.stat", directory).text,
        "cache 1\ninactive_file 1\nactive_file 1\ntotal_cache 99999999\n"
        "total_inactive_file 20971520\ntotal_active_file 10485760\n");
}

static struct tw_memory ask(int pid)
{
    struct tw_memory_query query = {pid, .start_ticks = START_TICKS};
    tw_memory_read(reader, &query, 1);
    return query.memory;
}

static struct tw_memory ask_later(int pid)
{
    for (int round = 1; round < TW_MEMORY_RECHECK_ROUNDS; round++)
        ask(pid);
    return ask(pid);
}

static void assert_memory(struct tw_memory memory, int limit, int used, bool is_cgroup)
{
    assert_int_equal(memory.limit, limit * MIB);
    assert_int_equal(memory.used, used * MIB);
    assert_int_equal(memory.is_cgroup, is_cgroup);
}

#define assert_node(memory) assert_memory(memory, NODE_MIB, NODE_USED_MIB, false)
#define assert_unknown(memory) assert_memory(memory, 0, 0, false)

static void mount_anew(const char *mountinfo)
{
    put("proc/self/mountinfo", mountinfo);
    tw_memory_reader_destroy(reader);
    assert_non_null(reader = tw_memory_reader_create(proc));
}

static int set_up(void **state)
{
    (void)state;
    snprintf(root, sizeof root, "/tmp/tw-memory-XXXXXX");
    if (!mkdtemp(root))
        return -1;
    snprintf(proc, sizeof proc, "%s/proc", root);
    put("proc/meminfo", "MemTotal:        8388608 kB\nMemFree:   5 kB\nMemAvailable: 7340032 kB\n");
    mount_anew("22 1 8:1 / / rw - ext4 /dev/sda rw\n" V2_MOUNT);
    return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static int tear_down(void **state)
{
    (void)state;
    tw_memory_reader_destroy(reader);
    reader = NULL;
    return nftw(root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static void ranks_in_leaves_share_their_jobs_limit(void **state)
{
    (void)state;
    put_v2("v2/job_1", 1000, 300);
    put_v2("v2/job_2", 1000, 300);
    put("v2/job_1/step_0/memory.max", "max\n");
    put("v2/job_1/step_0/task_0/memory.max", "max\n");
    put_process(10, "0::/job_1/step_0/task_0\n");
    put_process(11, "0::/job_1/step_0/task_1\n");
    put_process(12, "0::/job_2\n");
    put_process(13, "0::/\n");
    struct tw_memory_query queries[] = {{.pid = 10}, {.pid = 11}, {.pid = 12}, {.pid = 13}};
    tw_memory_read(reader, queries, 4);
    for (int i = 0; i < 3; i++)
        assert_memory(queries[i].memory, 1000, 300, true);
    assert_node(queries[3].memory);
    assert_true(queries[0].memory.pool == queries[1].memory.pool);
    assert_true(queries[0].memory.pool != queries[2].memory.pool);
    assert_true(queries[0].memory.pool != queries[3].memory.pool);
}

static void the_least_room_counts_and_not_the_lowest_limit(void **state)
{
    (void)state;
    put_process(10, "0::/job/step\n");
    put_v2("v2/job", 1000, 300);
    put_v2("v2/job/step", 500, 100);
    assert_memory(ask(10), 500, 100, true);
    put_v2("v2/job", 1000, 900);
    assert_memory(ask(10), 1000, 900, true);
    put("proc/meminfo", "MemTotal: 8388608 kB\nMemAvailable: 51200 kB\n");
    assert_memory(ask(10), NODE_MIB, NODE_MIB - 50, false);
}

static void version_1_has_memory_where_both_are_mounted(void **state)
{
    (void)state;
    mount_anew(V2_MOUNT "32 24 0:28 / @/cpu rw - cgroup cgroup rw,cpu,cpuacct\n" V1_MOUNT);
    put_process(10, "5:cpu,cpuacct:/\n4:memory:/slurm/job:1/task_0\n1:name=memory:/\n0::/job\n");
    put_process(11, "4:memory:/slurm\n0::/job\n");
    put_process(12, "5:cpu,cpuacct:/\n0::/job\n");
    put_v2("v2/job", 100, 1);
    put("v1/memory.limit_in_bytes", V1_NONE);
    put("v1/slurm/memory.limit_in_bytes", V1_NONE);
    put_v1("v1/slurm/job:1", 2000, 700);
    put("v1/slurm/job:1/task_0/memory.limit_in_bytes", V1_NONE);
    assert_memory(ask(10), 2000, 700, true);
    assert_node(ask(11));
    assert_memory(ask(12), 100, 1, true);
}

static void a_mount_may_show_part_of_the_hierarchy(void **state)
{
    (void)state;
    mount_anew(V1_MOUNT "40 31 0:27 /docker/a\\040b @/v1 rw - cgroup cgroup rw,memory\n");
    put_v1("v1", 512, 12);
    put_process(10, "4:memory:/docker/a b\n");
    put_process(11, "4:memory:/docker/a b/inner\n");
    put_process(12, "4:memory:/docker/a bc\n");
    assert_memory(ask(10), 512, 12, true);
    assert_memory(ask(11), 512, 12, true);
    assert_unknown(ask(12));

    mount_anew("40 1 0:27 /docker/a\\040b @/v1 rw - cgroup cgroup rw,memory\n"
               "41 1 0:27 / @/the\\040host rw - cgroup cgroup rw,memory\n");
    put_v1("the host/docker", 600, 500);
    assert_memory(ask(10), 600, 500, true);
}

static void a_cgroup_namespace_shows_what_is_inside(void **state)
{
    (void)state;
    put_v2("v2", 512, 12);
    put_v2("other", 64, 1);
    put_process(10, "0::/\n");
    put_process(11, "0::/../other\n");
    assert_memory(ask(10), 512, 12, true);
    assert_unknown(ask(11));
    mount_anew("30 24 0:26 /.. @ rw - cgroup2 cgroup2 rw\n");
    assert_memory(ask(11), 64, 1, true);
}

static void without_cgroups_the_node_is_the_limit(void **state)
{
    (void)state;
    mount_anew("22 1 8:1 / / rw - ext4 /dev/sda rw\nnonsense\n - \n1 2 - cgroup2\n - cgroup\n");
    put_process(10, "0::/job\n");
    put_process(11, "nonsense\n:\n");
    put_process(12, "");
    erase("proc/12/cgroup");
    for (int pid = 10; pid <= 12; pid++)
        assert_node(ask(pid));
    put("proc/meminfo", "MemTotal: 8388608 kB\n");
    assert_unknown(ask(10));
}

static void a_hidden_process_or_a_reused_pid_has_no_known_limit(void **state)
{
    (void)state;
    put_v2("v2/job", 1000, 300);
    put_process(10, "0::/job\n");
    assert_unknown(ask(11));
    struct tw_memory_query earlier = {10, .start_ticks = START_TICKS - 1};
    tw_memory_read(reader, &earlier, 1);
    assert_unknown(earlier.memory);

    assert_memory(ask(10), 1000, 300, true);
    erase("proc/10/cgroup");
    erase("proc/10/stat");
    assert_memory(ask_later(10), 1000, 300, true);
}

static void a_damaged_file_makes_the_limit_unknown_until_it_is_whole(void **state)
{
    (void)state;
    static const char *const names[] = {"v2/job/memory.max", "v2/job/memory.current",
                                        "v2/job/memory.stat"};
    static const char *const damages[] = {"", "-5\n", "12x\n", "10", "inactive_file\n", NULL};
    put_process(10, "0::/job/step\n");
    put_v2("v2/job/step", 2000, 100);
    for (size_t name = 0; name < 3; name++)
        for (size_t i = 0; i < sizeof damages / sizeof *damages - (name == 0); i++) {
            put_v2("v2/job", 1000, 300);
            assert_memory(ask(10), 1000, 300, true);
            if (damages[i])
                put(names[name], damages[i]);
            else
                erase(names[name]);
            assert_unknown(ask(10));
        }
    put_v2("v2/job", 1000, -20); /* the files are not read at the same instant */
    put("proc/meminfo", "");
    assert_memory(ask(10), 1000, 0, true);
}

static void a_move_and_a_later_limit_are_noticed(void **state)
{
    (void)state;
    put_process(10, "0::/a\n");
    assert_node(ask(10));
    put_v2("v2/a", 1000, 300);
    assert_memory(ask_later(10), 1000, 300, true);
    put_v2("v2/b", 3000, 5);
    put_process(10, "0::/b\n");
    assert_memory(ask_later(10), 3000, 5, true);
    put("v2/b/memory.max", "max\n");
    assert_node(ask(10));
}

static long long reads_so_far(void)
{
    size_t size;
    char *text = tw_file_read("/proc/self/io", 4096, &size, &(struct tw_error){0});
    long long count = text ? strtoll(strstr(text, "syscr:") + 6, NULL, 10) : -1;
    free(text);
    return count;
}

static void a_round_reads_few_files_for_many_ranks(void **state)
{
    (void)state;
    enum {
        RANKS = 256
    };
    struct tw_memory_query queries[RANKS];
    put_v2("v2/job", 1000, 300);
    for (int i = 0; i < RANKS; i++) {
        put_process(i + 1, tw_path("0::/job/task_%d\n", i).text);
        put(tw_path("v2/job/task_%d/memory.max", i).text, "max\n");
        queries[i] = (struct tw_memory_query){.pid = i + 1};
    }
    tw_memory_read(reader, queries, RANKS);
    long long before = reads_so_far();
    if (before < 0)
        skip();
    for (int round = 0; round < TW_MEMORY_RECHECK_ROUNDS; round++)
        tw_memory_read(reader, queries, RANKS);
    assert_in_range((reads_so_far() - before) / TW_MEMORY_RECHECK_ROUNDS, 1, RANKS / 4);
    assert_memory(queries[RANKS - 1].memory, 1000, 300, true);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(ranks_in_leaves_share_their_jobs_limit),
        TEST(the_least_room_counts_and_not_the_lowest_limit),
        TEST(version_1_has_memory_where_both_are_mounted),
        TEST(a_mount_may_show_part_of_the_hierarchy),
        TEST(a_cgroup_namespace_shows_what_is_inside),
        TEST(without_cgroups_the_node_is_the_limit),
        TEST(a_hidden_process_or_a_reused_pid_has_no_known_limit),
        TEST(a_damaged_file_makes_the_limit_unknown_until_it_is_whole),
        TEST(a_move_and_a_later_limit_are_noticed),
        TEST(a_round_reads_few_files_for_many_ranks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
