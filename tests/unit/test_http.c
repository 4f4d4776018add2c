/* The HTTP server and the commands' client against each other, around a toy handler. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "http/bind.h"
#include "http/client.h"
#include "http/peer.h"
#include "http/server.h"

enum {
    PATIENCE = 60
};

struct fixture {
    char directory[32], socket[48], api[56];
    struct tw_http_options options;
    struct tw_http_server *server;
    struct tw_error error;
};

static void echo(void *context, const struct tw_http_request *request,
                 struct tw_http_response *response)
{
    (void)context;
    if (strcmp(request->path, "/nothing") == 0)
        return;
    if (strcmp(request->path, "/text") == 0) {
        tw_http_reply_static(response, 200, "text/plain", "words", 5);
        return;
    }
    if (strcmp(request->path, "/echo") != 0) {
        tw_http_reply_error(response, 404, "no %s here", request->path);
        return;
    }
    json_object *value = json_object_new_object();
    tw_json_set_string(value, "method", request->method);
    tw_json_set_string(value, "q", tw_http_query(request, "q"));
    tw_json_set_string(value, "body", request->body);
    tw_json_set_int(value, "uid", request->caller.uid);
    tw_json_set_int(value, "pid", request->caller.pid);
    tw_http_reply_json(response, 200, value);
}

static int set_up(void **state)
{
    struct fixture *it = *state = calloc(1, sizeof *it);
    snprintf(it->directory, sizeof it->directory, "/tmp/tw-http-XXXXXX");
    assert_non_null(mkdtemp(it->directory));
    snprintf(it->socket, sizeof it->socket, "%s/s", it->directory);
    snprintf(it->api, sizeof it->api, "%s.api", it->socket);
    it->options =
        (struct tw_http_options){.listen = "127.0.0.1:0", .socket_path = it->api, .handler = echo};
    it->server = tw_http_server_create(&it->options, &it->error);
    return it->server ? 0 : -1;
}

static int tear_down(void **state)
{
    struct fixture *it = *state;
    tw_http_server_destroy(it->server);
    int result = rmdir(it->directory); /* fails if a socket was left behind */
    free(it);
    return result;
}

static int get(struct fixture *it, const char *route)
{
    return tw_http_get(it->socket, route, PATIENCE, NULL, &it->error);
}

static void a_request_arrives_whole_with_its_caller(void **state)
{
    struct fixture *it = *state;
    const char *route = "/echo?q=a%20b%26c%2Bd%2F%C3%A9%25";
    json_object *body = json_object_new_array(), *reply;
    for (int i = 0; i < 20000; i++)
        tw_json_append(body, json_object_new_int(i));
    assert_int_equal(tw_http_post(it->socket, route, body, PATIENCE, &reply, &it->error), 200);
    assert_string_equal(tw_json_text(reply, "method"), "POST");
    assert_string_equal(tw_json_text(reply, "q"), "a b&c+d/é%");
    assert_string_equal(tw_json_text(reply, "body"), tw_json_dump(body));
    assert_int_equal(tw_json_int(reply, "uid"), geteuid());
    assert_int_equal(tw_json_int(reply, "pid"), getpid());
    json_object_put(reply);
    json_object_put(body);
}

static void a_bare_parameter_differs_from_an_absent_one(void **state)
{
    struct fixture *it = *state;
    const char *cases[][2] = {{"/echo?a&q&b=1", "\"\""},
                              {"/echo?q=", "\"\""},
                              {"/echo?&qq=1&Q=2", "\"2\""},
                              {"/echo?qq=q", "null"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        json_object *reply;
        assert_int_equal(tw_http_get(it->socket, cases[i][0], PATIENCE, &reply, &it->error), 200);
        assert_string_equal(tw_json_dump(tw_json_get(reply, "q")), cases[i][1]);
        json_object_put(reply);
    }
}

static void errors_come_in_the_daemons_words(void **state)
{
    struct fixture *it = *state;
    assert_int_equal(get(it, "/%ff%1b%22"), 404);
    assert_string_equal(it->error.text, "no /??\" here");
    assert_int_equal(get(it, "/nothing"), 503);
    assert_string_equal(it->error.text, "the daemon is out of memory");
    assert_int_equal(get(it, "/text"), TW_HTTP_NO_ANSWER);
}

static void no_daemon_differs_from_no_answer(void **state)
{
    struct fixture *it = *state;
    tw_http_server_destroy(it->server);
    it->server = NULL;
    assert_int_equal(get(it, "/echo"), TW_HTTP_NO_DAEMON);
    int mute = tw_listen_unix(it->api, SOCK_STREAM, false, NULL);
    assert_int_equal(tw_http_get(it->socket, "/echo", 0.05, NULL, &it->error), TW_HTTP_NO_ANSWER);
    assert_non_null(strstr(it->error.text, "did not answer within 0.05 s"));
    close(mute);
    assert_int_equal(get(it, "/echo"), TW_HTTP_NO_DAEMON);
    unlink(it->api);
}

static void a_removed_socket_is_made_again(void **state)
{
    struct fixture *it = *state;
    for (int round = 0; round < 3; round++) {
        unlink(it->api);
        assert_int_equal(get(it, "/echo"), TW_HTTP_NO_DAEMON);
        assert_int_equal(tw_http_server_restore_socket(it->server, &it->error), 0);
        assert_int_equal(get(it, "/echo"), 200);
    }
    assert_int_equal(tw_http_server_counters(it->server).requests, 3);
}

static void a_taken_port_is_named_or_avoided(void **state)
{
    struct fixture *it = *state;
    char other[64];
    snprintf(other, sizeof other, "%s/other", it->directory);
    it->options.socket_path = other;
    it->options.listen = tw_http_server_address(it->server);
    assert_null(tw_http_server_create(&it->options, &it->error));
    assert_non_null(strstr(it->error.text, it->options.listen));
    assert_non_null(strstr(it->error.text, "--listen"));
    it->options.fall_back = true;
    struct tw_http_server *second = tw_http_server_create(&it->options, &it->error);
    assert_non_null(second);
    assert_string_not_equal(tw_http_server_url(second), tw_http_server_url(it->server));
    tw_http_server_destroy(second);
}

static void wrong_addresses_are_refused_by_name(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "HOST:PORT"},           {"24897", "HOST:PORT"},
        {"127.0.0.1:", "HOST:PORT"}, {"127.0.0.1:65536", "HOST:PORT"},
        {"::1:80", "HOST:PORT"},     {"127.0.0.1:-1", "HOST:PORT"},
        {":0", "needs a token"},     {"0.0.0.0:0", "needs a token"},
        {"[::]:0", "needs a token"}, {"[::ffff:0.0.0.0]:0", "needs a token"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        struct tw_error error;
        struct tw_bound_name name;
        struct tw_bind_options wishes = {.address = cases[i][0]};
        assert_int_equal(tw_listen_tcp(&wishes, &name, &error), -1);
        assert_non_null(strstr(error.text, cases[i][1]));
    }
}

/* The kernel lists a closed socket as root's. */
static void a_client_that_has_closed_is_nobody(void **state)
{
    (void)state;
    struct tw_bound_name name;
    int listener = tw_listen_tcp(&(struct tw_bind_options){.address = "127.0.0.1:0"}, &name, NULL);
    struct sockaddr_in address = {AF_INET, htons(name.port), {htonl(INADDR_LOOPBACK)}, {0}};
    int client = socket(AF_INET, SOCK_STREAM, 0);
    assert_int_equal(connect(client, (struct sockaddr *)&address, sizeof address), 0);
    int accepted = accept(listener, NULL, NULL);
    assert_int_equal(tw_peer_identify(accepted).uid, geteuid());
    close(client);
    assert_int_equal(tw_peer_identify(accepted).uid, TW_HTTP_NO_UID);
    close(accepted);
    close(listener);
}

#define WITH_SERVER(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_SERVER(a_request_arrives_whole_with_its_caller),
        WITH_SERVER(a_bare_parameter_differs_from_an_absent_one),
        WITH_SERVER(errors_come_in_the_daemons_words),
        WITH_SERVER(no_daemon_differs_from_no_answer),
        WITH_SERVER(a_removed_socket_is_made_again),
        WITH_SERVER(a_taken_port_is_named_or_avoided),
        cmocka_unit_test(wrong_addresses_are_refused_by_name),
        cmocka_unit_test(a_client_that_has_closed_is_nobody),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
