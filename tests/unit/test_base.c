#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/json.h"
#include "base/phrase.h"
#include "base/process.h"
#include "shim/common/paths.h"
#include "shim/common/proc.h"

static void text_becomes_valid_and_harmless(void **state)
{
    (void)state;
    const struct {
        const char *raw, *clean, *disarmed;
    } cases[] = {
        {"caf\xc3\xa9", "caf\xc3\xa9", "caf\xc3\xa9"},
        {"a\xffz", "a?z", "a?z"},
        {"\xc0\x80", "??", "??"},
        {"\xed\xa0\x80", "???", "???"},
        {"\x1b[2J\n", "\x1b[2J\n", "?[2J?"},
        {"\xc2\x9bm", "\xc2\x9bm", "??m"},
        {"1234567\xc3\xa9", "1234567?", "1234567?"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char *text = tw_text_clean(cases[i].raw, 8);
        assert_string_equal(text, cases[i].clean);
        tw_text_disarm(text);
        assert_string_equal(text, cases[i].disarmed);
        free(text);
    }
}

static void numbers_read_as_people_write_them(void **state)
{
    (void)state;
    assert_string_equal(tw_format_count(999).text, "999");
    assert_string_equal(tw_format_count(-178572).text, "-178,572");
    assert_string_equal(tw_format_count(INT64_MIN).text, "-9,223,372,036,854,775,808");
    assert_string_equal(tw_format_bytes(52000000).text, "49.6 MiB");
    assert_string_equal(tw_text_span(188).text, "3m08s");
    assert_string_equal(tw_text_span(7440).text, "2h04m");
    assert_string_equal(tw_clock_format(tw_clock_parse("2026-01-05T10:00:00Z")).text,
                        "2026-01-05T10:00:00Z");
    assert_true(tw_clock_parse("2026-01-05T10:00:00Z and more") == 0);
}

static void json_is_read_strictly_and_fields_of_the_wrong_type_are_empty(void **state)
{
    (void)state;
    const char *bad[] = {"", "{", "{} {}", "\"\xff\""};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_null(tw_json_parse(bad[i], strlen(bad[i]), NULL));
    const char *text = "{\"word\": 3, \"number\": \"3\", \"huge\": 9223372036854775807}";
    json_object *object = tw_json_parse(text, strlen(text), NULL);
    assert_null(tw_json_string(object, "word"));
    assert_int_equal(tw_json_int(object, "number"), 0);
    assert_int_equal(tw_json_int(object, "huge"), INT64_C(1) << 53);
    assert_int_equal(tw_json_length(object), 0);
    json_object_put(object);
}

static void a_file_is_replaced_whole_and_read_within_a_limit(void **state)
{
    (void)state;
    char directory[] = "/tmp/tw-base-XXXXXX", path[64];
    struct tw_error error;
    size_t size;
    snprintf(path, sizeof path, "%s/file", mkdtemp(directory));
    assert_int_equal(tw_file_put(path, "longer", 6, 0600, TW_FILE_REPLACE, &error), 0);
    assert_int_equal(tw_file_put(path, "new", 3, 0600, TW_FILE_REPLACE, &error), 0);
    char *text = tw_file_read(path, 3, &size, &error);
    assert_string_equal(text, "new");
    free(text);
    assert_null(tw_file_read(path, 2, &size, &error));
    assert_non_null(strstr(error.text, "limit of 2 bytes"));
    assert_int_equal(tw_file_make_directories(path, 0700, &error), -1);
    assert_int_equal(errno, ENOTDIR);
    assert_int_equal(unlink(path), 0);
    assert_int_equal(rmdir(directory), 0);
}

static int count_bytes(FILE *in, void *count)
{
    while (getc(in) != EOF)
        ++*(size_t *)count;
    return 0;
}

static int write_and_run_out(FILE *out, void *text)
{
    fputs(text, out);
    return -1;
}

static void a_stream_stops_at_the_limit_and_half_a_file_replaces_none(void **state)
{
    (void)state;
    char directory[] = "/tmp/tw-base-XXXXXX";
    struct tw_path path = tw_path("%s/file", mkdtemp(directory));
    struct tw_error error;
    size_t count = 0;
    assert_int_equal(tw_file_put(path.text, "old", 3, 0600, TW_FILE_CREATE, &error), 0);
    assert_int_equal(
        tw_file_put_from(path.text, write_and_run_out, "longer", 0600, TW_FILE_REPLACE, &error),
        -1);
    assert_non_null(strstr(error.text, "no memory left to write"));
    assert_int_equal(tw_file_scan(path.text, 3, count_bytes, &count, &error), 0);
    assert_int_equal(count, 3);
    assert_int_equal(tw_file_scan("/dev/zero", 100000, count_bytes, &count, &error), -1);
    assert_string_equal(error.text, "/dev/zero is larger than the limit of 100000 bytes");
    assert_int_equal(tw_file_scan(directory, 100000, count_bytes, &count, &error), -1);
    assert_int_equal(errno, EISDIR);
    assert_int_equal(unlink(path.text), 0);
    assert_int_equal(rmdir(directory), 0);
}

static void a_zombie_or_a_namesake_is_gone(void **state)
{
    (void)state;
    uint64_t start_ticks = tw_proc_stat_at("/proc/self/stat").start_ticks;
    assert_false(tw_process_is_gone(getpid(), start_ticks));
    assert_true(tw_process_is_gone(getpid(), start_ticks + 1));
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    assert_int_equal(waitid(P_PID, child, &(siginfo_t){0}, WEXITED | WNOWAIT), 0);
    assert_true(tw_process_is_gone(child, 0));
    waitpid(child, NULL, 0);
    assert_true(tw_process_is_gone(child, 0));
}

static void a_job_id_is_safe_as_a_file_name(void **state)
{
    (void)state;
    char longest[TW_JOB_ID_MAX + 2] = "";
    assert_true(tw_job_id_is_valid(memset(longest, 'a', TW_JOB_ID_MAX)));
    assert_false(tw_job_id_is_valid(memset(longest, 'a', TW_JOB_ID_MAX + 1)));
    assert_true(tw_job_id_is_valid("7.run_a-B"));
    const char *bad[] = {"", "latest", "..", "-a", "a/b", "a b", "a\n"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_false(tw_job_id_is_valid(bad[i]));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_becomes_valid_and_harmless),
        cmocka_unit_test(numbers_read_as_people_write_them),
        cmocka_unit_test(json_is_read_strictly_and_fields_of_the_wrong_type_are_empty),
        cmocka_unit_test(a_file_is_replaced_whole_and_read_within_a_limit),
        cmocka_unit_test(a_stream_stops_at_the_limit_and_half_a_file_replaces_none),
        cmocka_unit_test(a_zombie_or_a_namesake_is_gone),
        cmocka_unit_test(a_job_id_is_safe_as_a_file_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
