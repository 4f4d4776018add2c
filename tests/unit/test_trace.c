/* The trace reader, on orders of events and on damage that real jobs do not produce on demand. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"
#include "cli/trace/listing.h"
#include "shim/trace/file.h"
#include "shim/trace/limit.h"

#define PUT(...) put((int64_t[]){__VA_ARGS__}, sizeof(int64_t[]){__VA_ARGS__} / sizeof(int64_t))
#define HERE " /* unknown place */\n"

enum {
    INTEGER = 7, /* handles */
    HANDLE = 100,
};

static unsigned char bytes[1 << 16], *end;
static char *text;
static struct tw_trace_listed listed;

static void put(const int64_t *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        end = tw_trace_encode(end, numbers[i]);
}

static void predefine(int64_t handle, const char *name)
{
    PUT(TW_TRACE_PREDEFINED, handle, strlen(name));
    for (; *name; name++)
        PUT(*name);
}

static void duplicate(int64_t old, int64_t handle)
{
    PUT(TW_TRACE_CALL, 1, TW_CALL_Type_dup, -1, old, 1);
    PUT(TW_TRACE_ARGUMENT, 1, 1, handle, TW_TRACE_RETURN, 0);
}

static void begin_free(int64_t handle)
{
    PUT(TW_TRACE_CALL, 1, TW_CALL_Type_free, -1, 1, TW_TRACE_ARGUMENT, 0, 1, handle);
}

static int set_up(void **state)
{
    (void)state;
    end = bytes + sizeof(struct tw_trace_header);
    predefine(INTEGER, "MPI_INT");
    return 0;
}

static const char *list_bytes(const void *trace, size_t size, struct tw_trace_request request)
{
    static struct tw_trace_input input;
    size_t length;
    int fd = memfd_create("trace", 0);
    assert_int_equal(pwrite(fd, trace, size, 0), size);
    assert_int_equal(tw_trace_input_open(&input, fd, "trace", NULL), 0);
    free(text);
    FILE *out = open_memstream(&text, &length);
    listed = tw_trace_list(out, &input, NULL, &request);
    fclose(out);
    close(fd);
    return text;
}

static const char *list(enum tw_trace_form form, bool only_live)
{
    struct tw_trace_header header = {.magic = TW_TRACE_MAGIC,
                                     .version = TW_TRACE_VERSION,
                                     .abi = TW_ABI_MPICH,
                                     .length = end - bytes,
                                     .state = TW_TRACE_CLOSED,
                                     .program = "*/ exit(1); /*"};
    memcpy(bytes, &header, sizeof header);
    return list_bytes(bytes, end - bytes,
                      (struct tw_trace_request){.form = form, .only_live = only_live});
}

static void a_handle_is_reused_before_its_free_returns(void **state)
{
    (void)state;
    duplicate(INTEGER, HANDLE);
    begin_free(HANDLE);
    PUT(TW_TRACE_THREAD, 2);
    duplicate(INTEGER, HANDLE);
    PUT(TW_TRACE_THREAD, 0, TW_TRACE_RETURN, 0);
    assert_string_equal(list(TW_TRACE_AS_TEXT, true), "MPI_Type_dup(MPI_INT, &t2);" HERE);
    assert_non_null(strstr(list(TW_TRACE_AS_TEXT, false), "MPI_Type_free(&t1);" HERE));
    assert_int_equal(listed.ending, TW_TRACE_WHOLE);
}

static void a_failed_free_leaves_the_type_live(void **state)
{
    (void)state;
    duplicate(INTEGER, HANDLE);
    begin_free(HANDLE);
    PUT(TW_TRACE_RETURN, 3);
    duplicate(HANDLE, HANDLE + 1);
    assert_string_equal(list(TW_TRACE_AS_TEXT, true),
                        "MPI_Type_dup(MPI_INT, &t1);" HERE "MPI_Type_dup(t1, &t2);" HERE);
}

static void the_newest_holder_of_a_handle_is_freed_first(void **state)
{
    (void)state;
    duplicate(INTEGER, HANDLE);
    duplicate(HANDLE, HANDLE + 1);
    PUT(TW_TRACE_CALL, 1, TW_CALL_Type_get_contents, -1, HANDLE + 1, 0, 0, 1, 0, 0, 1);
    PUT(TW_TRACE_ARGUMENT, 6, 1, HANDLE, TW_TRACE_RETURN, 0);
    for (int i = 0; i < 2; i++) {
        begin_free(HANDLE);
        PUT(TW_TRACE_RETURN, 0);
    }
    assert_string_equal(strstr(list(TW_TRACE_AS_TEXT, false), "MPI_Type_get_contents"),
                        "MPI_Type_get_contents(t2, 0, 0, 1, NULL, NULL, &{t3});" HERE
                        "MPI_Type_free(&t3);" HERE "MPI_Type_free(&t1);" HERE);
}

static void a_constructor_retires_a_type_that_went_unseen(void **state)
{
    (void)state;
    duplicate(INTEGER, HANDLE);
    PUT(TW_TRACE_CONTROL, 1, 0, TW_TRACE_CONTROL, 1, 1);
    duplicate(INTEGER, HANDLE);
    assert_string_equal(list(TW_TRACE_AS_TEXT, true), "MPI_Type_dup(MPI_INT, &t2);" HERE);
    assert_true(listed.paused);
}

static void text_from_a_trace_never_becomes_code(void **state)
{
    (void)state;
    predefine(8, "MPI_INT, exit(1)");
    predefine(9, "f90_real(1, 2)\n");
    duplicate(8, HANDLE);
    duplicate(9, HANDLE + 1);
    list(TW_TRACE_AS_C, false);
    assert_non_null(strstr(text, "of *| exit(1); |*,"));
    assert_non_null(strstr(text, "// MPI_Type_dup(unknown_0x8, &t1);"));
    assert_int_equal(listed.left_out, 2);
}

static void an_absurd_count_is_damage(void **state)
{
    (void)state;
    duplicate(INTEGER, HANDLE);
    PUT(TW_TRACE_CALL, 1, TW_CALL_Type_indexed, -1, 2, 1, 1, INTEGER, 1);
    PUT(TW_TRACE_ARGUMENT, 1, INT64_MAX, 1, 2, 3);
    assert_string_equal(list(TW_TRACE_AS_TEXT, false),
                        "MPI_Type_dup(MPI_INT, &t1);" HERE "MPI_Type_indexed(2, ?, ?, MPI_INT, &?);"
                        " /* result unknown; unknown place */\n");
    assert_int_equal(listed.ending, TW_TRACE_DAMAGED);
}

static void every_truncation_gives_a_prefix(void **state)
{
    (void)state;
    size_t size, before = 0;
    struct tw_trace_request request = {0};
    char *trace =
        tw_file_read(TW_TESTS_DIR "/fuzz/seeds/trace/version-1.trace", 1 << 20, &size, NULL);
    assert_non_null(trace);
    char *whole = strdup(list_bytes(trace, size, request));
    for (size_t kept = sizeof(struct tw_trace_header); kept < size; kept += 37) {
        list_bytes(trace, kept, request);
        const char *unfinished = strstr(text, "result unknown");
        const char *last = unfinished ? memrchr(text, '\n', unfinished - text) : strchr(text, 0);
        size_t length = last ? last - text : 0;
        assert_int_equal(strncmp(text, whole, length), 0);
        assert_int_equal(listed.ending, TW_TRACE_SHORT);
        assert_true(length + 1 >= before);
        before = length;
    }
    assert_true(before > strlen(whole) * 9 / 10);
    free(whole);
    free(trace);
}

static void size_limits(void **state)
{
    (void)state;
    assert_int_equal(tw_trace_limit_parse(NULL), 1 << 30);
    assert_int_equal(tw_trace_limit_parse("4096"), 4096);
    assert_int_equal(tw_trace_limit_parse("500m"), 500 << 20);
    assert_int_equal(tw_trace_limit_parse("2TiB"), UINT64_C(2) << 40);
    const char *bad[] = {"0", "-1", "1.5G", "G", "5X", "5iB", "99999999999T", " 5"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        assert_int_equal(tw_trace_limit_parse(bad[i]), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_handle_is_reused_before_its_free_returns, set_up),
        cmocka_unit_test_setup(a_failed_free_leaves_the_type_live, set_up),
        cmocka_unit_test_setup(the_newest_holder_of_a_handle_is_freed_first, set_up),
        cmocka_unit_test_setup(a_constructor_retires_a_type_that_went_unseen, set_up),
        cmocka_unit_test_setup(text_from_a_trace_never_becomes_code, set_up),
        cmocka_unit_test_setup(an_absurd_count_is_damage, set_up),
        cmocka_unit_test(every_truncation_gives_a_prefix),
        cmocka_unit_test(size_limits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
