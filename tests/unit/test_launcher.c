/* The variables are those that each launcher's source sets. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#include "shim/common/abi.h"
#include "shim/common/launcher.h"

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define STEP "SLURM_JOB_ID=7 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 "
#define SHELL STEP "SLURM_PROCID=0 SLURM_PTY_PORT=4000 "
#define PMIX_SHELL SHELL "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0 "

/* Later assignments override earlier ones. */
static struct tw_launch detect(const char *first, const char *second)
{
    char text[512], *rest = text;
    struct tw_launch launch;
    snprintf(text, sizeof text, "%s %s", first, second);
    clearenv();
    for (char *value; (value = strsep(&rest, " "));) {
        const char *name = strsep(&value, "=");
        if (value)
            setenv(name, value, 1);
    }
    tw_launch_detect(&launch);
    return launch;
}

static void a_launch_has_one_id_and_the_next_has_another(void **state)
{
    (void)state;
    static const struct {
        const char *rank_0, *rank_1, *next;
    } cases[] = {
        {"PMI_RANK=0 I_MPI_HYDRA_UUID=a", "PMI_RANK=1", "I_MPI_HYDRA_UUID=b"},
        {STEP "PMI_RANK=0 I_MPI_HYDRA_UUID=a", "PMI_RANK=1 SLURM_STEP_ID=1", "I_MPI_HYDRA_UUID=b"},
        {PMIX_SHELL "PMI_RANK=0 I_MPI_HYDRA_UUID=a", "PMI_RANK=1", "I_MPI_HYDRA_UUID=b"},
        {"MV2_COMM_WORLD_RANK=0 PMI_ID=0 MPIRUN_ID=501 PMI_PORT=n1:4000",
         "MV2_COMM_WORLD_RANK=1 PMI_ID=1 PMI_PORT=n2:5000", "MPIRUN_ID=502"},
        {"OMPI_COMM_WORLD_RANK=0 PMIX_NAMESPACE=prterun-n1-9@1 PBS_JOBID=4711.pbs",
         "OMPI_COMM_WORLD_RANK=1 PBS_JOBID=", "PMIX_NAMESPACE=prterun-n1-10@1"},
        {STEP "PMI_RANK=0 SLURM_SRUN_COMM_PORT=1", "PMI_RANK=1 SLURM_SRUN_COMM_PORT=2",
         "SLURM_STEP_ID=1"},
        {STEP "PMI_RANK=0 PMI_PORT=n1:1", "PMI_RANK=1 PMI_PORT=n2:1", "SLURM_STEP_ID=1"},
        {STEP "SLURM_PROCID=0", "SLURM_PROCID=1", "SLURM_CLUSTER_NAME=other"},
        {STEP "PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0", "PMIX_RANK=1", "SLURM_RESTART_COUNT=1"},
        {STEP "PALS_RANKID=0 PALS_APID=7.0", "PALS_RANKID=1", "SLURM_RESTART_COUNT=1"},
        {"PMI_RANK=0 FLUX_JOB_ID=fA FLUX_JOB_ID_PATH=/fB/fA", "PMI_RANK=1",
         "FLUX_JOB_ID_PATH=/fC/fA"},
        {"PMI_ID=0 PMI_PORT=n1:1", "PMI_ID=1", "PMI_PORT=n1:2"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct tw_launch first = detect(cases[i].rank_0, ""),
                         second = detect(cases[i].rank_0, cases[i].rank_1),
                         next = detect(cases[i].rank_0, cases[i].next);
        if (first.rank != 0 || second.rank != 1 || !first.job_id[0] ||
            strcmp(first.job_id, second.job_id) != 0 || strcmp(first.job_id, next.job_id) == 0)
            fail_msg("%s", cases[i].rank_0);
    }
}

static void shells_are_no_ranks(void **state)
{
    (void)state;
    static const char *const cases[] = {"SLURM_JOB_ID=7 SLURM_PROCID=0", SHELL, PMIX_SHELL,
                                        SHELL "PMI_RANK=0 PMI_SIZE=2",
                                        STEP "SLURM_PROCID=0 SLURM_STEP_ID=4294967290"};
    for (size_t i = 0; i < LENGTH(cases); i++) {
        struct tw_launch launch = detect(cases[i], "");
        assert_int_equal(launch.rank, -1);
        assert_string_equal(launch.job_id, "");
    }
}

static int never_called(void)
{
    fail();
    return 1;
}

static void *find_as_in_mpich(const char *name)
{
    bool exists = strstr(name, "Get_library_version") || strstr(name, "Type_get_envelope");
    return exists ? never_called : NULL;
}

static void libraries_are_known_by_their_first_line(void **state)
{
    (void)state;
    static const struct {
        const char *version;
        enum tw_abi abi;
    } cases[] = {{"=== ParaStation MPI 5.9.2-1 ===", TW_ABI_MPICH},
                 {"HPE HMPT 2.23  08/26/20", TW_ABI_MPICH},
                 {"MPI VERSION    : CRAY MPICH version 8.1", TW_ABI_MPICH},
                 {"HPE MPT 2.23  08/26/20", TW_ABI_UNKNOWN},
                 {"MPIwrapper 2.10.4, using MPIABI 2.10.0, wrapping:", TW_ABI_UNKNOWN}};
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_int_equal(tw_abi_identify(find_as_in_mpich, cases[i].version), cases[i].abi);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_launch_has_one_id_and_the_next_has_another),
        cmocka_unit_test(shells_are_no_ranks),
        cmocka_unit_test(libraries_are_known_by_their_first_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
