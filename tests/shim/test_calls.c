/* What the wrappers take for granted about each row of the table of calls. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include "shim/common/calls.h"

#include <cmocka.h>

static void no_number_is_left_out(void **state)
{
    (void)state;
    for (int call = 0; call < TW_CALL_COUNT; call++) {
        assert_non_null(tw_calls[call].name);
        assert_int_equal(tw_call_find_of(tw_calls[call].kind, tw_calls[call].name), call);
        for (int other = 0; other < call; other++)
            assert_string_not_equal(tw_call_key(other), tw_call_key(call));
    }
}

static void a_signature_suits_its_role(void **state)
{
    (void)state;
    for (const struct tw_call_info *row = tw_calls; row < tw_calls + TW_CALL_COUNT; row++) {
        const char *out = strchr(row->signature, 'o');
        assert_int_equal(strspn(row->signature, "iactfxIACTpsouUJBDdr"), row->arity);
        if (TW_ROLE_MAKES_ONE(row->role))
            assert_true(out && !strchr(out + 1, 'o'));
        if (row->role == TW_ROLE_COMMIT || row->role == TW_ROLE_FREE)
            assert_string_equal(row->signature, "p");
        if (strpbrk(row->signature, "IACT")) {
            assert_in_range(row->length_argument, 0, row->arity - 1);
            assert_non_null(strchr("ic", row->signature[row->length_argument]));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_number_is_left_out),
        cmocka_unit_test(a_signature_suits_its_role),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
