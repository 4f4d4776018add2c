/* Who gives way when connections, turns or reply memory run short. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/socket.h>
#include <unistd.h>

#include "http/admission.h"

enum {
    MODEST = 1,
    GREEDY = 2,
    THIRD = 3,
    CLIENTS_MAX = 8
};

static struct tw_admission *admission;
static struct peer {
    int ends[2];
    struct tw_http_connection *connection;
} peers[CLIENTS_MAX];
static size_t client_count;

static int set_up(void **state)
{
    (void)state;
    client_count = 0;
    admission = tw_admission_create(&(struct tw_admission_limits){.connections = 5,
                                                                  .handlers = 2,
                                                                  .handlers_per_client = 1,
                                                                  .unsent_bytes = 1 << 20,
                                                                  .wait_seconds = 0.01});
    return admission ? 0 : -1;
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < client_count; i++) {
        tw_admission_leave(admission, peers[i].connection);
        close(peers[i].ends[0]);
        close(peers[i].ends[1]);
    }
    tw_admission_destroy(admission);
    return 0;
}

static struct peer *arrive(uint64_t client)
{
    struct peer *peer = &peers[client_count++];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, peer->ends), 0);
    tw_admission_make_room(admission);
    peer->connection = tw_admission_arrive(admission, peer->ends[0], client);
    return peer;
}

static bool is_cut_off(const struct peer *peer)
{
    char byte;
    return recv(peer->ends[1], &byte, 1, MSG_DONTWAIT) == 0;
}

static bool begin(const struct peer *peer, enum tw_lane lane)
{
    return tw_admission_begin_turn(admission, peer->connection, lane);
}

static struct peer *leave_unread(uint64_t client, size_t bytes)
{
    struct peer *peer = arrive(client);
    assert_true(begin(peer, TW_LANE_ORDINARY));
    tw_admission_end_turn(admission, peer->connection, bytes);
    return peer;
}

static void the_largest_client_loses_its_quietest_connection(void **state)
{
    (void)state;
    struct peer *modest = arrive(MODEST), *working = arrive(GREEDY);
    assert_true(begin(working, TW_LANE_ORDINARY));
    struct peer *quietest = arrive(GREEDY), *next = arrive(GREEDY);
    arrive(GREEDY);
    assert_false(is_cut_off(quietest));
    arrive(THIRD);
    assert_true(is_cut_off(quietest));
    assert_false(is_cut_off(modest) || is_cut_off(working) || is_cut_off(next));
}

static void a_busy_client_holds_up_neither_others_nor_scrapes(void **state)
{
    (void)state;
    struct peer *first = arrive(GREEDY), *second = arrive(GREEDY), *third = arrive(THIRD);
    assert_true(begin(first, TW_LANE_ORDINARY));
    assert_false(begin(second, TW_LANE_ORDINARY));
    assert_true(begin(arrive(MODEST), TW_LANE_ORDINARY));
    assert_false(begin(third, TW_LANE_ORDINARY));
    assert_true(begin(second, TW_LANE_MONITORING));
    tw_admission_end_turn(admission, first->connection, 0);
    assert_true(begin(third, TW_LANE_ORDINARY));
}

static void unread_replies_are_bounded(void **state)
{
    (void)state;
    struct peer *modest = leave_unread(MODEST, 300000), *older = leave_unread(GREEDY, 300000);
    struct peer *newer = leave_unread(GREEDY, 300000);
    assert_false(is_cut_off(older));
    leave_unread(THIRD, 300000);
    assert_true(is_cut_off(older));
    assert_false(is_cut_off(modest) || is_cut_off(newer));
}

static void one_huge_reply_passes_and_small_ones_leave_it_alone(void **state)
{
    (void)state;
    struct peer *huge = leave_unread(GREEDY, 5 << 20);
    leave_unread(MODEST, 100);
    assert_false(is_cut_off(huge));
    tw_admission_reply_sent(admission, huge->connection);
    leave_unread(MODEST, 300000);
    assert_false(is_cut_off(huge));
}

#define WITH_ADMISSION(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_ADMISSION(the_largest_client_loses_its_quietest_connection),
        WITH_ADMISSION(a_busy_client_holds_up_neither_others_nor_scrapes),
        WITH_ADMISSION(unread_replies_are_bounded),
        WITH_ADMISSION(one_huge_reply_passes_and_small_ones_leave_it_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
