/* Who gives way when connections, turns or reply memory run short. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <sys/socket.h>
#include <unistd.h>

#include "http/crowd.h"

enum {
    MODEST = 1,
    GREEDY = 2,
    THIRD = 3,
    CLIENTS_MAX = 8
};

static struct tw_crowd *crowd;
static struct client {
    int ends[2];
    struct tw_guest *guest;
} clients[CLIENTS_MAX];
static size_t client_count;

static int set_up(void **state)
{
    (void)state;
    client_count = 0;
    crowd = tw_crowd_create(&(struct tw_crowd_limits){.connections = 5,
                                                      .handlers = 2,
                                                      .handlers_per_party = 1,
                                                      .unsent_bytes = 1 << 20,
                                                      .wait_seconds = 0.01});
    return crowd ? 0 : -1;
}

static int tear_down(void **state)
{
    (void)state;
    for (size_t i = 0; i < client_count; i++) {
        tw_crowd_leave(crowd, clients[i].guest);
        close(clients[i].ends[0]);
        close(clients[i].ends[1]);
    }
    tw_crowd_destroy(crowd);
    return 0;
}

static struct client *arrive(uint64_t party)
{
    struct client *client = &clients[client_count++];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, client->ends), 0);
    tw_crowd_make_room(crowd);
    client->guest = tw_crowd_arrive(crowd, client->ends[0], party);
    return client;
}

static bool is_cut_off(const struct client *client)
{
    char byte;
    return recv(client->ends[1], &byte, 1, MSG_DONTWAIT) == 0;
}

static bool begin(const struct client *client, enum tw_lane lane)
{
    return tw_crowd_begin_turn(crowd, client->guest, lane);
}

static struct client *leave_unread(uint64_t party, size_t bytes)
{
    struct client *client = arrive(party);
    assert_true(begin(client, TW_LANE_ORDINARY));
    tw_crowd_end_turn(crowd, client->guest, bytes);
    return client;
}

static void the_largest_party_loses_its_quietest_connection(void **state)
{
    (void)state;
    struct client *modest = arrive(MODEST), *working = arrive(GREEDY);
    assert_true(begin(working, TW_LANE_ORDINARY));
    struct client *quietest = arrive(GREEDY), *next = arrive(GREEDY);
    arrive(GREEDY);
    assert_false(is_cut_off(quietest));
    arrive(THIRD);
    assert_true(is_cut_off(quietest));
    assert_false(is_cut_off(modest) || is_cut_off(working) || is_cut_off(next));
}

static void a_busy_party_holds_up_neither_others_nor_scrapes(void **state)
{
    (void)state;
    struct client *first = arrive(GREEDY), *second = arrive(GREEDY), *third = arrive(THIRD);
    assert_true(begin(first, TW_LANE_ORDINARY));
    assert_false(begin(second, TW_LANE_ORDINARY));
    assert_true(begin(arrive(MODEST), TW_LANE_ORDINARY));
    assert_false(begin(third, TW_LANE_ORDINARY));
    assert_true(begin(second, TW_LANE_MONITORING));
    tw_crowd_end_turn(crowd, first->guest, 0);
    assert_true(begin(third, TW_LANE_ORDINARY));
}

static void unread_replies_are_bounded(void **state)
{
    (void)state;
    struct client *modest = leave_unread(MODEST, 300000), *older = leave_unread(GREEDY, 300000);
    struct client *newer = leave_unread(GREEDY, 300000);
    assert_false(is_cut_off(older));
    leave_unread(THIRD, 300000);
    assert_true(is_cut_off(older));
    assert_false(is_cut_off(modest) || is_cut_off(newer));
}

static void one_huge_reply_passes_and_small_ones_leave_it_alone(void **state)
{
    (void)state;
    struct client *huge = leave_unread(GREEDY, 5 << 20);
    leave_unread(MODEST, 100);
    assert_false(is_cut_off(huge));
    tw_crowd_reply_sent(crowd, huge->guest);
    leave_unread(MODEST, 300000);
    assert_false(is_cut_off(huge));
}

#define WITH_CROWD(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_CROWD(the_largest_party_loses_its_quietest_connection),
        WITH_CROWD(a_busy_party_holds_up_neither_others_nor_scrapes),
        WITH_CROWD(unread_replies_are_bounded),
        WITH_CROWD(one_huge_reply_passes_and_small_ones_leave_it_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
