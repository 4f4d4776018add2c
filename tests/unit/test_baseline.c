/* The baseline's reader, the names of sites, and the gate's arithmetic on made-up documents. */
#include "documents.h"

#include "gate/baseline_write.h"
#include "gate/gate.h"

#define HEAD TW_BASELINE_MARK " 1\n"

static struct tw_error error;

static struct tw_baseline *parse(const char *text)
{
    return tw_baseline_parse("b", text, strlen(text), &error);
}

static void assert_reads_as(struct tw_baseline *baseline, const char *expected)
{
    struct tw_buffer lines;
    if (!baseline)
        fail_msg("%s", error.text);
    tw_buffer_open(&lines);
    for (size_t i = 0; baseline && i < baseline->entries.count; i++) {
        tw_entry_write(lines.out, baseline->entries.items[i]);
        fputc('\n', lines.out);
    }
    assert_string_equal(tw_buffer_close(&lines), expected);
    free(lines.text);
    tw_baseline_destroy(baseline);
}

static void test_the_first_format_keeps_reading(void **state)
{
    (void)state;
    assert_reads_as(tw_baseline_read(TW_TESTS_DIR "/fixtures/format-1.baseline", &error),
                    "communicator 1 ... split <- ...\n"
                    "datatype 1*ranks MPI_Type_contiguous for_each_peer <- main\n"
                    "datatype 2 MPI_Type_contiguous two_lines <- main\n"
                    "datatype hoard MPI_Type_dup remember <- main\n"
                    "datatype any MPI_Type_dup step <- main\n"
                    "datatype misuse MPI_Type_free misuse <- main\n"
                    "datatype 2 MPI_Type_vector make_column <- set_up <- main\n"
                    "info 1 MPI_Info_create branches <- main\n");
}

static void test_an_edited_file_reads_like_a_clean_one(void **state)
{
    static const char *const texts[] = {
        "\xef\xbb\xbftypewatch-baseline 1\r\n\r\ndatatype 1200 MPI_Type_dup a <- b\r\n",
        "typewatch-baseline 1\rdatatype 1200 MPI_Type_dup a <- b",
        "\n # why\n\tTypewatch-Baseline\t1 # x\n  Datatypes\t1,200  mpi_type_dup\ta<-b#why\n\n",
        HEAD "datatype\u00a01.2k MPI_Type_dup a\u00a0<-  b \n",
        HEAD "datatype 7 MPI_Type_dup a <- b\n\xef\xbb\xbf" HEAD
             "datatype 1200 MPI_Type_dup a <- b\ndatatype 9 MPI_Type_dup a <- b\n",
    };
    (void)state;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_reads_as(parse(texts[i]), "datatype 1200 MPI_Type_dup a <- b\n");
    assert_reads_as(parse(HEAD "datatype 2 * Ranks MPI_Type_vector_c a"),
                    "datatype 2*ranks MPI_Type_vector a\n");
}

static void test_a_wrong_line_is_refused_with_its_number(void **state)
{
    static const char *const cases[][2] = {
        {"", "b:1: this baseline is empty"},
        {"# only\ndatatype 1 MPI_Type_dup a\n", "b:2: a baseline starts with"},
        {"\r\n\r\ntypewatch-baseline 2\r\n", "b:3: this baseline has format 2"},
        {"typewatch-baseline one\n", "b:1: expected 'typewatch-baseline 1'"},
        {HEAD "<<<<<<< HEAD\n", "b:2: '<<<<<<<' is not a kind of handle"},
        {HEAD "datatype MPI_Type_dup a\n", "b:2: expected a whole number"},
        {HEAD "datatype -1 MPI_Type_dup a\n", "b:2: expected a whole number"},
        {HEAD "datatype 1.5 MPI_Type_dup a\n", "b:2: expected a whole number"},
        {HEAD "datatype 1e30 MPI_Type_dup a\n", "b:2: expected a whole number"},
        {HEAD "datatype 2*nodes MPI_Type_dup a\n", "b:2: only 'ranks' may follow"},
        {HEAD "datatype 1 MPI_Comm_dup a\n", "b:2: expected an MPI call for datatypes"},
        {HEAD "datatype 1\n", "in place of the line's end"},
        {HEAD "datatype 1 MPI_Type_dup\n", "b:2: a function's name or ... is missing"},
        {HEAD "datatype 1 MPI_Type_dup a <-\n", "b:2: a function's name or ... is missing"},
        {HEAD "datatype 1 MPI_Type_dup a (a.c:3)\n", "b:2: expected <- or # before '(a.c:3)'"},
    };
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        assert_null(parse(cases[i][0]));
        assert_contains(error.text, cases[i][1]);
    }
    assert_null(tw_baseline_parse("b", "\xff\xfet\0y\0", 6, &error));
    assert_contains(error.text, "UTF-16");
}

static void test_a_stack_has_a_limit(void **state)
{
    char text[1024] = HEAD "op 1 ... a", *end = strchr(text, '\0');
    (void)state;
    for (int frames = 1; frames < TW_ENTRY_FRAMES_MAX; frames++)
        end = stpcpy(end, "<-a");
    struct tw_baseline *longest = parse(text);
    assert_non_null(longest);
    tw_baseline_destroy(longest);
    stpcpy(end, "<-a");
    assert_null(parse(text));
    assert_contains(error.text, "b:2: the stack has more than 64 frames");
}

static void test_the_entry_with_the_most_names_covers_a_site(void **state)
{
    static const struct {
        const char *stack;
        int line;
    } cases[] = {{"a <- b <- main", 2},        {"a <- main", 3},        {"a <- x <- y <- main", 3},
                 {"a <- main <- c", 4},        {"x <- c <- c <- y", 4}, {"c", 4},
                 {"x <- c <- d <- c <- d", 5}, {"ab <- main", 0},       {"x <- a <- main", 0}};
    struct tw_baseline *baseline = parse(HEAD "datatype 1 MPI_Type_dup a <- b <- main\n"
                                              "datatype 1 MPI_Type_dup a <- ... <- main\n"
                                              "datatype 1 ... ... <- c <- ...\n"
                                              "datatype 1 ... ... <- c <- d\n"
                                              "datatype 1 MPI_Type_vector ...\n"
                                              "datatype hoard ... ...\n"
                                              "group 1 ... ...\n");
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tw_entry site = {TW_KIND_DATATYPE, TW_ENTRY_LEFT,
                                tw_entry_call(TW_KIND_DATATYPE, "MPI_Type_dup"),
                                .stack = (char *)cases[i].stack};
        const struct tw_entry *found = tw_baseline_find(baseline, &site);
        assert_int_equal(found ? found->line : 0, cases[i].line);
    }
    tw_baseline_destroy(baseline);
}

#define USER(name) "{'function': '" name "', 'object': '/x/ocean', 'user': true}"
#define LIBRARY(name, object) "{'function': '" name "', 'object': '/lib/" object "'}"

static void test_a_site_is_named_by_what_survives_a_rebuild(void **state)
{
    static const char *const cases[][2] = {
        {"'stack': [" LIBRARY("H5Dwrite", "libhdf5.so") "," USER("save") "," LIBRARY(
             "qsort", "libc.so.6") "," USER("main") "," USER("_start") "]",
         "save <- main"},
        {"'stack': [" LIBRARY("pack", "libio.so") "," LIBRARY("work", "libio.so") "," LIBRARY(
             "start_thread", "libc.so.6") "]",
         "pack <- work"},
        {"'stack': [{'object': '/x/libdep.so.3', 'offset': '0x10', 'user': true},"
         "{'object': '/x/libdep.so.3', 'offset': '0x90', 'user': true}," USER("main") "]",
         "[libdep] <- main"},
        {"'stack': [" USER("Row<Cell<int, -1>>::fill<long int>") "," USER(
             "Row<int>::operator<<") "]",
         "Row::fill <- Row::operator<<"},
        {"'stack': [" USER("operator new") "," USER("<a#b<c>-\\n") "]", "operator_new <- <a_b-?"},
        {"'stack': [" USER("<listcomp>") "," USER(
             "<lambda>") ","
                         "{'function': '<module>', 'file': '/x/my run.py', 'user': true}]",
         "<lambda> <- my_run.py"},
        {"'truncated': true, 'stack': [" USER("walk") "," USER("walk") "]", "walk <- ..."},
        {"'overflow': true, 'stack': []", "[overflow]"},
        {"'stack': null", "[unknown]"},
    };
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_object *site = with(tw_json_object(), "%s", cases[i][0]);
        struct tw_entry entry = tw_entry_of_row(TW_KIND_DATATYPE, site);
        assert_string_equal(entry.stack, cases[i][1]);
        free(entry.stack);
        json_object_put(site);
    }
}

static json_object *finished_job(int ranks)
{
    return with(tw_json_object(),
                "'state': 'finished', 'complete': true, 'verdict': 'unfreed', 'rank_count': %d, "
                "'sites': [], 'launches': []",
                ranks);
}

static json_object *add_site_of(json_object *job, const char *function, int live)
{
    json_object *site = with_counts(add_row(job, "sites"), live, 0);
    return with(site, "'id': 's%zu', 'call': 'MPI_Type_dup', 'stack': [" USER("%s") "]",
                rows(job, "sites"), function);
}

static int status_of(json_object *job, const char *text)
{
    json_object *copy = NULL;
    json_object_deep_copy(job, &copy, NULL);
    struct tw_baseline *baseline = parse(text);
    assert_non_null(baseline);
    struct tw_gate gate = {&(struct tw_list){0}, baseline};
    struct tw_verdict verdict = tw_gate_judge(gate, copy);
    int status = tw_gate_conclude(gate, &verdict, true);
    tw_verdict_clear(&verdict);
    tw_baseline_destroy(baseline);
    json_object_put(copy);
    return status;
}

static void assert_baseline_has(json_object *job, const char *line)
{
    struct tw_buffer text;
    tw_baseline_write(tw_buffer_open(&text), job);
    assert_contains(tw_buffer_close(&text), line);
    assert_int_equal(status_of(job, text.text), 0);
    free(text.text);
}

static void test_sites_add_up_only_within_a_launch_and_a_rank(void **state)
{
    json_object *job = finished_job(8);
    (void)state;
    with(add_site_of(job, "f", 6), "'most_left': 3");
    with(add_site_of(job, "f", 8), "'most_left': 4");
    with(add_site_of(job, "f", 20), "'most_left': 5");
    with(job, "'launches': [{'rank_count': 4, 'sites': ["
              "{'id': 's1', 'live': 6, 'most_left': 3, 'rank_ranges': '0-1'},"
              "{'id': 's2', 'live': 8, 'most_left': 4, 'rank_ranges': '2-3'}]},"
              "{'rank_count': 4, 'sites': ["
              "{'id': 's3', 'live': 20, 'most_left': 5, 'rank_ranges': '0-3'}]}]");
    assert_baseline_has(job, "\ndatatype 5 MPI_Type_dup f\n");
    with(row(row(job, "launches", 0), "sites", 1), "'rank_ranges': '1,3'");
    assert_baseline_has(job, "\ndatatype 7 MPI_Type_dup f\n");
    assert_int_equal(status_of(job, HEAD "datatype 6 MPI_Type_dup f"), TW_EXIT_RULE_HOLDS);
    /* Without the launches' rows, all of the job's sites add up. */
    with(job, "'launches': []");
    assert_baseline_has(job, "\ndatatype 12 MPI_Type_dup f\n");
    json_object_put(job);
}

static void test_a_released_report_is_judged_as_far_as_it_can_be(void **state)
{
    json_object *job = finished_job(4);
    (void)state;
    with(add_site_of(job, "f", 12), "'peak': 10");
    assert_baseline_has(job, "\ndatatype 10 MPI_Type_dup f  # an upper bound\n");
    assert_int_equal(status_of(job, HEAD "datatype 3 MPI_Type_dup f"), TW_EXIT_CANNOT_JUDGE);
    assert_int_equal(status_of(job, HEAD "datatype 2 MPI_Type_dup f"), TW_EXIT_RULE_HOLDS);
    assert_int_equal(status_of(job, HEAD), TW_EXIT_RULE_HOLDS);
    json_object_put(job);
}

static void test_only_a_whole_finished_job_is_judged(void **state)
{
    static const struct {
        const char *fields;
        int status;
    } cases[] = {{"'exit_status': 0", 0},
                 {"'exit_status': 0, 'state': 'died'", 0},
                 {"'exit_status': 9, 'complete': false", 9},
                 {"'exit_status': 256", TW_EXIT_CANNOT_JUDGE},
                 {"'complete': false", TW_EXIT_CANNOT_JUDGE},
                 {"'verdict': 'unseen'", TW_EXIT_CANNOT_JUDGE},
                 {"'state': 'running'", TW_EXIT_CANNOT_JUDGE},
                 {"'state': 'running', 'exit_status': 0", TW_EXIT_CANNOT_JUDGE},
                 {"'state': 'lost'", TW_EXIT_CANNOT_JUDGE},
                 {"'state': 'died'", TW_EXIT_CANNOT_JUDGE},
                 {"'handles': {'op': {'cut': {'sites': 200}}}", TW_EXIT_CANNOT_JUDGE}};
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_object *job = with(finished_job(1), "%s", cases[i].fields);
        assert_int_equal(status_of(job, HEAD), cases[i].status);
        json_object_put(job);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_first_format_keeps_reading),
        cmocka_unit_test(test_an_edited_file_reads_like_a_clean_one),
        cmocka_unit_test(test_a_wrong_line_is_refused_with_its_number),
        cmocka_unit_test(test_a_stack_has_a_limit),
        cmocka_unit_test(test_the_entry_with_the_most_names_covers_a_site),
        cmocka_unit_test(test_a_site_is_named_by_what_survives_a_rebuild),
        cmocka_unit_test(test_sites_add_up_only_within_a_launch_and_a_rank),
        cmocka_unit_test(test_a_released_report_is_judged_as_far_as_it_can_be),
        cmocka_unit_test(test_only_a_whole_finished_job_is_judged),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
