/* Reading and writing large documents: json_read.h, json_write.h and json_deferred.h. */
#include "base/json_deferred.h"
#include "base/phrase.h"
#include "documents.h"
#include "reading.h"

enum {
    WINDOW_BYTES = 64 << 10,
    DEFERRING_BLANKS = 600,
};

/* A '~' stands for enough blanks that the list around it is deferred. */
static const char sample[] =
    "{\"id\": \"caf\xc3\xa9 \\\"]\\\\ \\u00e9\\ud83d\\ude00\",\r\n\t\"Odd key\": -12, \"a\\nb\": "
    "{},"
    "\"sites\": [{\"n\": 1.50e-07, \"big\": 18446744073709551615, \"n\": 0, \"counts\": {\"live\": "
    "3}, \"stack\": [~{\"function\": \"operator[]\", \"line\": null, \"user\": true}, [[], 1E2]]},"
    "{\"counts\": {\"live\": -0.0}, \"trend\": [1, 1, false]}, []], 'quoted': NaN}\n";

/* After `lead` blanks. */
static struct tw_buffer spell_out(const char *text, size_t lead)
{
    struct tw_buffer whole;
    fprintf(tw_buffer_open(&whole), "%*s", (int)lead, "");
    for (; *text; text++)
        if (*text == '~')
            fprintf(whole.out, "%*s", DEFERRING_BLANKS, "");
        else
            fputc(*text, whole.out);
    tw_buffer_close(&whole);
    return whole;
}

static json_object *read_whole(const char *text, json_object *spare)
{
    struct tw_buffer whole = spell_out(text, 0);
    json_object *value = read_text(whole.text, whole.size, spare, NULL);
    free(whole.text);
    assert_non_null(value);
    return value;
}

static void a_text_that_is_cut_or_has_a_wrong_byte_reads_as_in_json_c(void **state)
{
    (void)state;
    static const char wrong[] = "\0\x01\xff\xc3\"'\\,:[]{}0-.ex ";
    struct tw_buffer whole = spell_out(sample, 0);
    json_object *spare = read_whole(sample, NULL);
    for (size_t at = 0; at < whole.size; at++) {
        char right = whole.text[at];
        if (right == ' ' && whole.text[at + 1] == ' ')
            continue;
        assert_true(reads_as_json_c_does(whole.text, at, &spare));
        for (size_t i = 0; i < sizeof wrong - 1; i++) {
            whole.text[at] = wrong[i];
            if (!reads_as_json_c_does(whole.text, whole.size, &spare))
                fail_msg("byte %zu as %d", at, wrong[i]);
        }
        whole.text[at] = right;
    }
    json_object_put(spare);
    free(whole.text);
}

static void a_text_must_be_utf_8(void **state)
{
    (void)state;
    static const char *const texts[] = {"[\"\xc3\xa9\xff\"]", "{\"\xc3\xa9\xc3\": 1}",
                                        "[\"\\n\xed\xa0\x80\"]", "[\"ab\xc0\x80\"]",
                                        "[\"ab\xe2\x82"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        struct tw_error error;
        assert_null(read_text(texts[i], strlen(texts[i]), NULL, &error));
        assert_string_equal(error.text, "invalid UTF-8 at byte 4");
    }
}

static void the_window_may_end_anywhere(void **state)
{
    (void)state;
    json_object *spare = NULL;
    for (size_t before = 0; before < sizeof sample + DEFERRING_BLANKS; before++) {
        struct tw_buffer whole = spell_out(sample, WINDOW_BYTES - before);
        assert_true(reads_as_json_c_does(whole.text, whole.size, &spare));
        assert_non_null(spare);
        whole.text[WINDOW_BYTES - 1] = '\xc3';
        assert_true(reads_as_json_c_does(whole.text, whole.size, &spare));
        free(whole.text);
    }
    json_object_put(spare);
}

static void a_token_or_a_list_may_be_longer_than_the_window(void **state)
{
    (void)state;
    struct tw_buffer text;
    json_object *value = NULL;
    fprintf(tw_buffer_open(&text), "[\"%*s\", [[\"\\t%*s\"]]]", 3 * WINDOW_BYTES, "a",
            3 * WINDOW_BYTES, "b");
    tw_buffer_close(&text);
    assert_true(reads_as_json_c_does(text.text, text.size, &value));
    assert_int_equal(strlen(tw_json_string_at(value, 0)), 3 * WINDOW_BYTES);
    assert_true(reads_as_json_c_does(text.text, text.size - 5, &value));
    free(text.text);
}

static void nesting_has_the_limit_of_json_c_even_for_a_list_that_was_seen_before(void **state)
{
    (void)state;
    static const char opening[] = "[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[",
                      closing[] = "]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]";
    for (int depth = 25; depth < 36; depth++) {
        struct tw_buffer text = spell_out(
            tw_text_phrase("[[~{\"a\":1}],%.*s[~{\"a\":1}]%.*s]", depth, opening, depth, closing)
                .text,
            0);
        json_object *value = NULL;
        assert_true(reads_as_json_c_does(text.text, text.size, &value));
        assert_int_equal(value != NULL, depth < 29);
        json_object_put(value);
        free(text.text);
    }
}

static void a_deferred_list_is_built_for_good_only_when_it_is_indexed(void **state)
{
    (void)state;
    json_object *job = read_whole("{\"sites\": [{\"stack\": [~\"a\", \"b\"]}]}", NULL);
    json_object *stack = tw_json_get(row(job, "sites", 0), "stack");
    json_object *frames = tw_json_open(stack), *first = tw_json_open_first(stack, 1);
    assert_string_equal(tw_json_dump(frames), "[\"a\",\"b\"]");
    assert_string_equal(tw_json_dump(first), "[\"a\"]");
    assert_string_equal(tw_json_dump(job), "{\"sites\":[{\"stack\":[\"a\",\"b\"]}]}");
    assert_non_null(tw_json_source_of(stack));
    tw_json_append(stack, tw_json_new_string("c"));
    assert_null(tw_json_source_of(stack));
    assert_string_equal(tw_json_dump(stack), "[\"a\",\"b\",\"c\"]");
    json_object_put(first);
    json_object_put(frames);
    json_object_put(job);
}

static void a_spare_document_leaves_nothing_behind(void **state)
{
    (void)state;
    json_object *job =
        read_whole("{\"a\": {\"x\": 1}, \"b\": 0, \"c\": [{\"x\": 1, \"y\": 2}]}", NULL);
    json_object *copy = tw_json_clone(job), *reused = row(job, "c", 0);
    tw_json_set(job, "b", json_object_get(tw_json_get(job, "a")));
    tw_json_set_int(job, "added", 1);
    job = read_whole("{\"a\": {\"x\": 3}, \"b\": {\"x\": 4}, \"c\": [{\"y\": 5}, 6]}", job);
    assert_string_equal(tw_json_dump(job), "{\"a\":{\"x\":3},\"b\":{\"x\":4},\"c\":[{\"y\":5},6]}");
    assert_ptr_equal(row(job, "c", 0), reused);
    assert_string_equal(tw_json_dump(copy), "{\"a\":{\"x\":1},\"b\":0,\"c\":[{\"x\":1,\"y\":2}]}");
    json_object_put(copy);
    json_object_put(job);
}

static void keys_stay_apart_when_too_many_look_like_fields(void **state)
{
    (void)state;
    json_object *object = tw_json_object_for(3);
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < 26 * 26; i++) {
            const char key[] = {'k', (char)('a' + i / 26), (char)('a' + i % 26), 'y', '\0'};
            assert_int_equal(tw_json_int(object, key), round * i);
            tw_json_set_int(object, key, i);
        }
    assert_int_equal(json_object_object_length(object), 26 * 26);
    json_object_put(object);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_text_that_is_cut_or_has_a_wrong_byte_reads_as_in_json_c),
        cmocka_unit_test(a_text_must_be_utf_8),
        cmocka_unit_test(the_window_may_end_anywhere),
        cmocka_unit_test(a_token_or_a_list_may_be_longer_than_the_window),
        cmocka_unit_test(nesting_has_the_limit_of_json_c_even_for_a_list_that_was_seen_before),
        cmocka_unit_test(a_deferred_list_is_built_for_good_only_when_it_is_indexed),
        cmocka_unit_test(a_spare_document_leaves_nothing_behind),
        cmocka_unit_test(keys_stay_apart_when_too_many_look_like_fields),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
