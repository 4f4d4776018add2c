/* The whole shim under ThreadSanitizer: threads make and free types while the sender serves a
 * daemon that hangs up on it. The last connection must have been told everything. */
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "random.h"
#include "shim/common/environment.h"
#include "shim/common/wire.h"

#include <cmocka.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Finalize(void);
int MPI_Type_contiguous(int count, int old_type, int *type);
int MPI_Type_commit(int *type);
int MPI_Type_set_name(int type, const char *name);
int MPI_Type_free(int *type);

enum {
    THREADS = 4,
    MOST_HELD = 600,
    CONNECTIONS = 3,
    MPI_INT = 0x4c000405,
};

struct worker {
    pthread_t thread;
    uint64_t seed, created, freed, refused;
};

struct heard {
    struct tw_wire_total totals[256];
    uint64_t findings[256];
    bool finalized;
};

static atomic_bool stop;

static void *work(void *data)
{
    struct worker *worker = data;
    int held[MOST_HELD], count = 0, unused;
    while (!stop) {
        unsigned action = random_below(&worker->seed, 1000);
        if (action == 0) {
            worker->refused += MPI_Type_contiguous(-1, MPI_INT, &unused) != 0;
        } else if (action < 520 && count < MOST_HELD) {
            MPI_Type_contiguous(2, MPI_INT, &held[count]);
            MPI_Type_commit(&held[count++]);
            worker->created++;
        } else if (action < 530 && count > 0) {
            MPI_Type_set_name(held[count - 1], action % 2 ? "odd" : "even");
        } else if (count > 0) {
            MPI_Type_free(&held[--count]);
            worker->freed++;
        }
    }
    return NULL;
}

static void hear_batch(int connection, struct heard *heard)
{
    static _Alignas(8) char packet[TW_WIRE_MAX_PACKET];
    for (;;) {
        ssize_t size = recv(connection, packet, sizeof packet, 0);
        assert_true(size > 0);
        for (char *at = packet; at < packet + size; at += ((struct tw_wire_header *)at)->length) {
            uint16_t type = ((struct tw_wire_header *)at)->type;
            if (type == TW_WIRE_TOTAL) {
                heard->totals[((struct tw_wire_total *)at)->site] = *(struct tw_wire_total *)at;
            } else if (type == TW_WIRE_FINDING) {
                const struct tw_wire_finding *finding = (struct tw_wire_finding *)at;
                heard->findings[finding->id] = finding->count;
            } else if (type == TW_WIRE_PROCESS) {
                heard->finalized = ((struct tw_wire_process *)at)->phase == TW_PHASE_FINALIZED;
                return;
            }
        }
    }
}

static void compare(const struct heard *heard, const struct worker *workers)
{
    uint64_t created = 0, committed = 0, freed = 0, findings = 0;
    struct worker all = {0};
    for (size_t i = 0; i < sizeof heard->totals / sizeof *heard->totals; i++) {
        created += heard->totals[i].created;
        committed += heard->totals[i].committed;
        freed += heard->totals[i].freed;
        findings += heard->findings[i];
    }
    for (size_t i = 0; i < THREADS; i++) {
        all.created += workers[i].created;
        all.freed += workers[i].freed;
        all.refused += workers[i].refused;
    }
    assert_true(all.freed > 0);
    assert_int_equal(created, all.created);
    assert_int_equal(committed, all.created);
    assert_int_equal(freed, all.freed);
    assert_int_equal(findings, all.refused);
}

static void totals_are_exact_across_threads_and_connections(void **state)
{
    static struct heard heard;
    static struct worker workers[THREADS];
    const struct sockaddr_un *address = *state;
    int listener = socket(AF_UNIX, SOCK_SEQPACKET, 0), connection = -1;
    assert_int_equal(bind(listener, (const struct sockaddr *)address, sizeof *address), 0);
    assert_int_equal(listen(listener, 1), 0);
    MPI_Init(NULL, NULL);
    for (size_t i = 0; i < THREADS; i++) {
        workers[i].seed = i;
        assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (int round = 0; round < CONNECTIONS; round++) {
        if (connection >= 0)
            close(connection);
        connection = accept(listener, NULL, NULL);
        memset(&heard, 0, sizeof heard);
        for (int batch = 0; batch < 2; batch++)
            hear_batch(connection, &heard);
    }
    stop = true;
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(workers[i].thread, NULL);
    MPI_Finalize();
    while (!heard.finalized)
        hear_batch(connection, &heard);
    compare(&heard, workers);
}

int main(void)
{
    char directory[] = "/tmp/tw-races-XXXXXX";
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!mkdtemp(directory))
        return 1;
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", directory);
    setenv(TW_ENV_SOCKET, address.sun_path, 1);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(totals_are_exact_across_threads_and_connections, &address),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(address.sun_path);
    rmdir(directory);
    return failures;
}
