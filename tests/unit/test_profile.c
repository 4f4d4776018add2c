/* Who is charged for a call, and that merging and folding lose nothing. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <ctype.h>
#include <stdlib.h>

#include "document/stack_json.h"
#include "profile_of.h"
#include "views/text.h"

static json_object *document;

static int set_up(void **state)
{
    (void)state;
    document = json_tokener_parse("{\"rank_seconds\": 100, \"sites\": [], \"call_paths\": []}");
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    json_object_put(document);
    return 0;
}

/* Each letter of `frames` is a function, innermost first; capitals are a library's. */
static void add(const char *call, const char *frames, int calls, double seconds, int live)
{
    struct tw_stack stack = {0};
    for (; *frames; frames++)
        tw_stack_push(&stack, &(struct tw_frame){.function = (char[]){*frames, '\0'},
                                                 .user = islower(*frames)});
    json_object *site =
        tw_json_append(tw_json_get(document, strcmp(call, "free") == 0 ? "call_paths" : "sites"),
                       json_object_new_object());
    tw_json_set_string(site, "call", call);
    tw_json_set_int(site, "calls", calls);
    tw_json_set_double(site, "seconds", seconds);
    tw_json_set(site, "stack", tw_stack_to_json(&stack));
    json_object *counts = tw_json_set(site, "counts", json_object_new_object());
    tw_json_set_int(counts, "created", calls);
    tw_json_set_int(counts, "live", live);
    tw_stack_clear(&stack);
}

static json_object *profile(void)
{
    return tw_json_set(document, "profile", profile_of(document));
}

static json_object *row(const json_object *owner, const char *list, const char *name)
{
    const json_object *rows = tw_json_get(owner, list);
    for (size_t i = 0; i < tw_json_length(rows); i++)
        if (tw_json_is(tw_json_at(rows, i), "name", name))
            return tw_json_at(rows, i);
    return NULL;
}

static void the_user_is_charged_for_a_library(void **state)
{
    (void)state;
    add("vector", "ABsLm", 10, 2, 0);
    add("free", "sm", 5, 3, 0);
    json_object *all = profile(), *solve = row(all, "functions", "s");
    assert_int_equal(tw_json_int(all, "function_count"), 2);
    assert_float_equal(tw_json_double(all, "share"), 0.05, 1e-9);
    assert_int_equal(tw_json_int(solve, "calls"), 15);
    assert_int_equal(tw_json_int(row(solve, "callees", "vector"), "calls"), 10);
    assert_int_equal(tw_json_int(row(solve, "callers", "m"), "calls"), 15);
    assert_int_equal(tw_json_int(row(all, "functions", "m"), "calls"), 0);
    assert_float_equal(tw_json_double(row(all, "functions", "m"), "total_seconds"), 5, 1e-9);
    assert_float_equal(tw_json_double(row(all, "routines", "free"), "mean_seconds"), 0.6, 1e-9);
}

static void no_call_goes_uncharged(void **state)
{
    (void)state;
    add("vector", "AB", 1, 1, 0);
    add("vector", "", 2, 1, 0);
    json_object *all = profile();
    assert_int_equal(tw_json_int(row(all, "functions", "A"), "calls"), 1);
    assert_int_equal(tw_json_int(row(all, "functions", "(unknown)"), "calls"), 2);
}

static void recursion_is_charged_once(void **state)
{
    (void)state;
    add("dup", "rrrm", 4, 1, 0);
    json_object *all = profile(), *function = row(all, "functions", "r");
    assert_true(tw_json_bool(function, "recursive"));
    assert_false(tw_json_bool(row(all, "functions", "m"), "recursive"));
    assert_int_equal(tw_json_int(function, "total_calls"), 4);
    assert_int_equal(tw_json_int(row(function, "callers", "r"), "calls"), 4);
}

static void add_at_random(unsigned *seed)
{
    for (int site = 0; site < 50; site++) {
        char frames[6] = "";
        for (int i = rand_r(seed) % 6; i-- > 0;)
            frames[i] = "abcdXY"[rand_r(seed) % 6];
        add(site % 2 ? "free" : "dup", frames, 1 + rand_r(seed) % 99, rand_r(seed) % 8, 0);
    }
}

static void merging_nodes_equals_adding_their_sites(void **state)
{
    struct tw_profile *merged = tw_profile_create();
    unsigned seed = 1;
    for (int node = 0; node < 3; node++) {
        add_at_random(&seed);
        tw_profile_merge(merged, profile());
        tear_down(state);
        set_up(state);
    }
    seed = 1;
    for (int node = 0; node < 3; node++)
        add_at_random(&seed);
    json_object *whole = tw_profile_to_json(merged, 100, SIZE_MAX);
    json_object *cut = tw_profile_to_json(merged, 100, 2);
    assert_string_equal(tw_json_dump(whole), tw_json_dump(profile()));
    assert_int_equal(tw_json_length(tw_json_get(cut, "functions")), 2);
    assert_int_equal(tw_json_int(cut, "function_count"), 7);
    assert_int_equal(tw_json_int(cut, "calls"), tw_json_int(whole, "calls"));
    json_object_put(whole);
    json_object_put(cut);
    tw_profile_destroy(merged);
}

static void assert_folded(enum tw_weight weight, const char *expected)
{
    char text[256] = "";
    FILE *out = fmemopen(text, sizeof text, "w");
    tw_profile_write_folded(out, document, weight);
    fclose(out);
    assert_string_equal(text, expected);
}

static void folded_stacks(void **state)
{
    (void)state;
    add("dup", "Lam", 10, 1e-6, 3);
    add("dup", ";\n", 1, 0, 0);
    add("dup", "Lam", 20, 2e-6, 4);
    add("free", "m", 24, 5e-9, 0);
    assert_folded(TW_WEIGHT_LIVE, "m;a;L;dup 7\n");
    assert_folded(TW_WEIGHT_CREATED, "?;:;dup 1\nm;a;L;dup 30\n");
    assert_folded(TW_WEIGHT_TIME, "m;a;L;dup 3000\nm;free 5\n");
}

#define TEST(function) cmocka_unit_test_setup_teardown(function, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(the_user_is_charged_for_a_library),
        TEST(no_call_goes_uncharged),
        TEST(recursion_is_charged_once),
        TEST(merging_nodes_equals_adding_their_sites),
        TEST(folded_stacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
