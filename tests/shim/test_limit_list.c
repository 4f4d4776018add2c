/* TYPEWATCH_LIMITS, as people type it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "shim/common/limit_list.h"

#include <cmocka.h>

static void any_case_and_spacing_will_do(void **state)
{
    static const char *const texts[] = {
        "communicators=4094,files=none",
        " Communicator = 4094 , FILE = None ,\r\n",
        "files=none\tcommunicators=04094",
        "communicators=1;files=none;communicators=4094",
    };
    (void)state;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        struct tw_limit_list list = tw_limit_list_parse(texts[i]);
        assert_string_equal(list.fault, "");
        assert_int_equal(list.given, TW_KIND_BIT(TW_KIND_COMMUNICATOR) | TW_KIND_BIT(TW_KIND_FILE));
        assert_int_equal(list.limits[TW_KIND_COMMUNICATOR], 4094);
        assert_int_equal(list.limits[TW_KIND_FILE], 0);
    }
}

static void an_empty_setting_gives_no_limits(void **state)
{
    static const char *const texts[] = {NULL, "", " \n"};
    (void)state;
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        struct tw_limit_list list = tw_limit_list_parse(texts[i]);
        assert_string_equal(list.fault, "");
        assert_int_equal(list.given, 0);
    }
}

static void a_fault_is_quoted_and_spoils_the_whole_list(void **state)
{
    static const char *const cases[][2] = {
        {"ops=5,communicators=32,766", "'communicators=32,766' needs a whole number"},
        {"communicators=32 766,ops=5", "'communicators=32 766' needs a whole number"},
        {"communicators=32.766", "'communicators=32.766' needs a whole number"},
        {"communicators=32k", "'communicators=32k' needs a whole number"},
        {"communicators=-1", "'communicators=-1' needs a whole number"},
        {"communicators=,ops=5", "'communicators=' needs a whole number"},
        {"communicators=0", "'communicators=0' would allow no handle"},
        {"ops=18446744073709551617", "'ops=18446744073709551617' is too large"},
        {"communicators=32 k", "'k' is not KIND=NUMBER"},
        {"communicators:5", "'communicators:5' is not KIND=NUMBER"},
        {"32766", "'32766' is not KIND=NUMBER"},
        {"=5", "'=5' is not KIND=NUMBER"},
        {"memory=5", "'memory' is not a kind of handle"},
    };
    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tw_limit_list list = tw_limit_list_parse(cases[i][0]);
        list.fault[strlen(cases[i][1])] = '\0';
        assert_string_equal(list.fault, cases[i][1]);
        assert_int_equal(list.given, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_case_and_spacing_will_do),
        cmocka_unit_test(an_empty_setting_gives_no_limits),
        cmocka_unit_test(a_fault_is_quoted_and_spoils_the_whole_list),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
