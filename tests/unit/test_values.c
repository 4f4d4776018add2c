/* The checks of single values in config/values.h. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "config/values.h"

static void expect_verdict(const char *const *urls, int verdict)
{
    for (struct tw_error error; *urls; urls++)
        if (tw_value_check_webhook(*urls, &error) != verdict)
            fail_msg("the wrong verdict on '%s'", *urls);
}

static void a_webhook_may_have_every_part_of_a_url(void **state)
{
    (void)state;
    expect_verdict((const char *[]){"http://h", "HTTPS://Hooks.example:65535/a/b?c=d:e@f#g",
                                    "http://ada:p%40ss@my_host:/", "http://127.0.0.1:9?x",
                                    "http://[::1]:80/", "http://[FE80::1%25eth0]/",
                                    "https://b\xc3\xbcro.example/\xff", "http:///h", NULL},
                   0);
}

static void a_webhook_needs_http_a_host_and_a_sound_port(void **state)
{
    (void)state;
    expect_verdict((const char *[]){"", "h/path", "ftp://h", "http:/h", "http://", "http://?x",
                                    "http://:80/", "http://ada@/", "http://h:65536", "http://h:8o/",
                                    "http://h:99999999999999999999/", "http://h/a b", "http://h/\n",
                                    "http://[::1/", "http://::1/", "http://[h]/", "http://$HOST/",
                                    "http://<host>/", NULL},
                   -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_webhook_may_have_every_part_of_a_url),
        cmocka_unit_test(a_webhook_needs_http_a_host_and_a_sound_port),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
