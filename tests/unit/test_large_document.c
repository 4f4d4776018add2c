/* The whole document of a job with so many sites that such documents take turns. */
#include "documents.h"

#include "model/site.h"
#include "node/document_turn.h"

enum {
    SITES = 5000,
    START = 1700000000,
};

static struct tw_job *large_job(void)
{
    struct tw_job *job = tw_job_create("large", 0, "u1", "n1", START);
    for (uint32_t line = 1; line <= SITES; line++) {
        struct tw_stack stack = {0};
        tw_stack_push(&stack, &(struct tw_frame){"make", "a.c", "app", 16, 9, true});
        tw_stack_push(&stack, &(struct tw_frame){"main", "a.c", "app", 32, line, true});
        struct tw_site *site = tw_site_obtain(job, tw_call_find("MPI_Type_vector"), &stack);
        site->usage.counts.created = 1 + line / 2;
    }
    return job;
}

static void each_site_keeps_its_own_stack_and_counts_after_the_job_has_gone(void **state)
{
    (void)state;
    struct tw_job *job = large_job();
    json_object_put(tw_document_build_in_turn(job, TW_EXTENT_WHOLE, NULL, START));
    json_object *document = tw_document_build_in_turn(job, TW_EXTENT_WHOLE, NULL, START);
    assert_non_null(json_object_get_userdata(document)); /* the first has given its turn back */
    tw_job_destroy(job);
    bool is_seen[SITES + 1] = {false};
    assert_int_equal(rows(document, "sites"), SITES);
    for (size_t i = 0; i < SITES; i++) {
        const json_object *site = row(document, "sites", i), *caller = row(site, "stack", 1);
        int64_t line = tw_json_int(caller, "line");
        assert_in_range(line, 1, SITES);
        assert_false(is_seen[line]);
        is_seen[line] = true;
        assert_string_equal(tw_json_text(caller, "file"), "a.c");
        assert_int_equal(tw_json_count(site, "created"), 1 + line / 2);
    }
    json_object_put(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_site_keeps_its_own_stack_and_counts_after_the_job_has_gone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
