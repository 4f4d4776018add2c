#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/identity.h"
#include "model/rank.h"

static void offer(struct tw_job *job, enum tw_naming *naming, enum tw_naming source,
                  const char *const words[])
{
    size_t count = 0;
    while (words[count])
        count++;
    tw_identity_take_command(job, naming, source, words, count);
}

static void a_python_job_is_named_after_its_script(void **state)
{
    (void)state;
    const struct {
        const char *name, *words[8];
    } cases[] = {
        {"ocean", {"./bin/ocean", "input.py"}},
        {"fft.py", {"/usr/bin/python3.11", "src/fft.py", "-m", "x"}},
        {"fft.py", {"python", "-u", "-W", "ignore", "fft.py"}},
        {"fft.py", {"python", "-m", "mpi4py", "fft.py"}},
        {"solver", {"python", "-m", "mpi4py", "-m", "solver", "input"}},
        {"pytest", {"python", "-m", "pytest", "tests"}},
        {"python", {"python", "-c", "import a/b"}},
        {"python", {"python"}},
        {"b?d", {"b\377d"}},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tw_job *job = tw_job_create("j", 0, "u", "h", 1);
        offer(job, &(enum tw_naming){TW_UNNAMED}, TW_NAMED_BY_RANK, cases[i].words);
        assert_string_equal(job->name, cases[i].name);
        tw_job_destroy(job);
    }
}

static void the_best_offer_stays(void **state)
{
    (void)state;
    struct tw_job *job = tw_job_create("j", 0, "u", "h", 1);
    enum tw_naming naming = TW_UNNAMED;
    offer(job, &naming, TW_NAMED_BY_LAUNCH, (const char *[]){"mpiexec", "ocean", NULL});
    assert_string_equal(job->name, "mpiexec");
    offer(job, &naming, TW_NAMED_BY_RANK, (const char *[]){"ocean", NULL});
    tw_rank_add(job, 1, 1, 1, 1);
    offer(job, &naming, TW_NAMED_BY_RANK, (const char *[]){"postprocess", NULL});
    offer(job, &naming, TW_NAMED_BY_LAUNCH, (const char *[]){"mpiexec", "ocean", NULL});
    assert_string_equal(job->name, "ocean");
    tw_identity_take_name(job, &naming, "spin-up");
    tw_identity_take_name(job, &naming, "");
    assert_string_equal(job->name, "spin-up");
    assert_int_equal(job->command.count, 1);
    assert_string_equal(job->command.items[0], "ocean");
    tw_job_destroy(job);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_python_job_is_named_after_its_script),
        cmocka_unit_test(the_best_offer_stays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
