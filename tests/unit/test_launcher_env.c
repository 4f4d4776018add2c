#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#include "cli/run/launcher_env.h"

#define SHIM "/opt/lib/libtypewatch.so"
#define AGENT_4 "OMPI_MCA_orte_launch_agent"
#define AGENT_5 "PRTE_MCA_prte_launch_agent"
#define JOB "-genv TYPEWATCH_JOB j1"
#define BOTH "-genv LD_PRELOAD " SHIM " " JOB
#define ILP64 "libmpi_ilp64.so:" SHIM
#define CARRIED "/usr/bin/env LD_PRELOAD=" SHIM " TYPEWATCH_JOB=j1"

static const char *const names[] = {"LD_PRELOAD", "TYPEWATCH_JOB", "TYPEWATCH_JOB_INFO", NULL};

static const char *obstacle;

static int as_run_leaves_it(void **state)
{
    (void)state;
    return clearenv() || setenv("LD_PRELOAD", SHIM, 1) || setenv("TYPEWATCH_JOB", "j1", 1);
}

static void forward_for_a_script(void)
{
    char *words[] = {"./job.sh", "-genvnone", NULL}, **argv = words;
    obstacle = tw_launcher_env_export(names, &argv);
    assert_ptr_equal(argv, words);
}

static void what_a_shell_would_obey_stays_out_of_the_agent(void **state)
{
    (void)state;
    for (const char *c = " \t\n\"'`$\\;&|<>(){}[]*?!#~^"; *c; c++) {
        const char value[] = {'a', *c, 'b', '\0'};
        as_run_leaves_it(NULL);
        setenv("TYPEWATCH_JOB_INFO", value, 1);
        forward_for_a_script();
        assert_string_equal(getenv(AGENT_4), CARRIED " orted");
        assert_string_equal(getenv(AGENT_5), CARRIED " prted");
        assert_string_equal(getenv("OMPI_TYPEWATCH_JOB_INFO"), value);
    }
}

static void preloads_are_carried_one_by_one(void **state)
{
    (void)state;
    setenv("LD_PRELOAD", "/$LIB/a.so b.so:" SHIM, 1);
    unsetenv("TYPEWATCH_JOB");
    forward_for_a_script();
    assert_string_equal(getenv(AGENT_4), "/usr/bin/env LD_PRELOAD=b.so:" SHIM " orted");
}

static void the_users_agent_is_kept(void **state)
{
    (void)state;
    setenv(AGENT_4, "box exec image orted", 1);
    forward_for_a_script();
    assert_string_equal(getenv(AGENT_4), CARRIED " box exec image orted");
    assert_string_equal(getenv(AGENT_5), CARRIED " box exec image orted");
}

static void an_inner_run_overrides_an_outer_one(void **state)
{
    (void)state;
    setenv(AGENT_4, "/usr/bin/env TYPEWATCH_JOB=outer orted", 1);
    forward_for_a_script();
    assert_string_equal(getenv(AGENT_4), "/usr/bin/env TYPEWATCH_JOB=outer " CARRIED " orted");
}

static void forward_with_parameter_file(const char *text)
{
    char home[] = "/tmp/tw-forward-XXXXXX", directory[64], path[96];
    assert_non_null(mkdtemp(home));
    snprintf(directory, sizeof directory, "%s/.openmpi", home);
    snprintf(path, sizeof path, "%s/mca-params.conf", directory);
    assert_int_equal(mkdir(directory, 0700), 0);
    FILE *out = fopen(path, "w");
    assert_true(out && fputs(text, out) >= 0 && fclose(out) == 0);
    setenv("HOME", home, 1);
    forward_for_a_script();
    assert_false(unlink(path) || rmdir(directory) || rmdir(home));
}

static void an_agent_in_a_file_is_not_overridden(void **state)
{
    (void)state;
    forward_with_parameter_file("btl = self\norte_launch_agent = box orted\n");
    assert_null(getenv(AGENT_4));
    assert_null(getenv(AGENT_5));
    assert_non_null(strstr(obstacle, "launch_agent"));
    forward_with_parameter_file("# orte_launch_agent = box orted\n");
    assert_string_equal(getenv(AGENT_4), CARRIED " orted");
}

static void srun_exports_gain_only_our_names(void **state)
{
    (void)state;
    static const char *const cases[][2] = {{"ALL", "ALL"},
                                           {"all,A=1", "all,A=1"},
                                           {"NONE", "LD_PRELOAD,TYPEWATCH_JOB"},
                                           {"ALLOC,B=2", "ALLOC,B=2,LD_PRELOAD,TYPEWATCH_JOB"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        setenv("SLURM_EXPORT_ENV", cases[i][0], 1);
        setenv("SRUN_EXPORT_ENV", cases[i][0], 1);
        forward_for_a_script();
        assert_string_equal(getenv("SLURM_EXPORT_ENV"), cases[i][1]);
        assert_string_equal(getenv("SRUN_EXPORT_ENV"), cases[i][1]);
        assert_null(obstacle);
    }
}

/* Slurm spends a second on a task epilog for each task, and drains a node where that takes long. */
static void no_task_epilog_is_set(void **state)
{
    (void)state;
    setenv("TYPEWATCH_SPAWN", "/opt/bin/typewatch", 1);
    forward_for_a_script();
    assert_null(getenv("SLURM_TASK_EPILOG"));
}

/* Like `run`, the test keeps what was allocated until it ends. */
static void assert_amended(const char *typed, const char *expected)
{
    static char **kept[64];
    static size_t kept_count;
    char line[512], result[512] = "", *words[32] = {0}, **argv = words, *rest = line;
    snprintf(line, sizeof line, "%s", typed);
    for (size_t i = 0; rest; i++)
        words[i] = strsep(&rest, " ");
    tw_launcher_env_export(names, &argv);
    kept[kept_count++] = argv;
    for (char **word = kept[kept_count - 1]; *word; word++)
        snprintf(result + strlen(result), sizeof result - strlen(result), " %s", *word);
    assert_string_equal(result + 1, expected);
}

static void flags_that_drop_the_shim_are_answered(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"/usr/bin/mpiexec -genvnone -genv LD_PRELOAD a.so app",
         "/usr/bin/mpiexec " JOB " -genvnone -genv LD_PRELOAD a.so:" SHIM " app"},
        {"mpiexec -launcher ssh -ppn 2 -l -genv A=1 -env B -x -envnone app",
         "mpiexec " BOTH " -launcher ssh -ppn 2 -l -genv A=1 -env B -x -envnone app"},
        {"mpiexec -n 1 a -b : -n 2 -envlist A b", "mpiexec " BOTH " -n 1 a -b : -n 2 -envlist A b"},
        {"mpirun --mca btl self -x LD_PRELOAD=a.so app -x LD_PRELOAD=b.so",
         "mpirun --mca btl self -x LD_PRELOAD=a.so:" SHIM " app -x LD_PRELOAD=b.so"},
        {"mpirun -n 2 -ilp64 app -ilp64", "mpirun -n 2 -genv LD_PRELOAD " ILP64 " app -ilp64"},
        {"mpirun -ilp64 -genv LD_PRELOAD=a.so app",
         "mpirun -genv LD_PRELOAD " ILP64 " -genv LD_PRELOAD=" ILP64 " app"},
        {"srun -p debug -n 2 --export=NONE app --export=NONE",
         "srun -p debug -n 2 --export=LD_PRELOAD,TYPEWATCH_JOB app --export=NONE"},
        {"srun --export A=1 -l app", "srun --export A=1,LD_PRELOAD,TYPEWATCH_JOB -l app"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_amended(cases[i][0], cases[i][1]);
}

static void other_words_stay_as_they_are(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "mpiexec.openmpi -n 1 /bin/echo --envlist a",
        "mpiexec --oversubscribe app -genvnone -genv LD_PRELOAD a.so",
        "mpiexec -n 1 -- -app -genvnone",
        "mpiexec -genv A -genvnone app",
        "mpiexec -x LD_PRELOAD app",
        "mpirun -ilp64 -trace app",
        "mpiexec -genv LD_PRELOAD",
        "mpiexec -n 1 app :",
        "mpiexec",
        "srun --export=ALL,A=1 app",
        "srun -l app --export NONE",
        "srun --export",
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        assert_amended(cases[i], cases[i]);
}

static void hydra_env_is_answered_only_for_hydra(void **state)
{
    (void)state;
    setenv("HYDRA_ENV", "none", 1);
    setenv("PATH", "/usr/bin", 1);
    assert_amended("mpiexec.mpich app", "mpiexec.mpich " BOTH " app");
    assert_amended("mpiexec.openmpi app", "mpiexec.openmpi app");
    forward_for_a_script();
    assert_non_null(strstr(obstacle, "HYDRA_ENV"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_a_shell_would_obey_stays_out_of_the_agent),
        cmocka_unit_test_setup(preloads_are_carried_one_by_one, as_run_leaves_it),
        cmocka_unit_test_setup(the_users_agent_is_kept, as_run_leaves_it),
        cmocka_unit_test_setup(an_inner_run_overrides_an_outer_one, as_run_leaves_it),
        cmocka_unit_test_setup(an_agent_in_a_file_is_not_overridden, as_run_leaves_it),
        cmocka_unit_test_setup(srun_exports_gain_only_our_names, as_run_leaves_it),
        cmocka_unit_test_setup(no_task_epilog_is_set, as_run_leaves_it),
        cmocka_unit_test_setup(flags_that_drop_the_shim_are_answered, as_run_leaves_it),
        cmocka_unit_test_setup(other_words_stay_as_they_are, as_run_leaves_it),
        cmocka_unit_test_setup(hydra_env_is_answered_only_for_hydra, as_run_leaves_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
