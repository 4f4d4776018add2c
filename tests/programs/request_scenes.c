/* request_scenes SCENE: one rank plays a scene with requests, by sending to itself. Small sends are
 * complete at once, and so share one value. It prints how many requests it made and has left. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker)
#define NOINLINE __attribute__((noinline))
#define SELF MPI_COMM_SELF

enum {
    STEPS = 300,
    THREADS = 4,
    NEVER_SENT = 99
};

static atomic_int made, left;
static int word;
static MPI_Status *volatile no_statuses = MPI_STATUSES_IGNORE;

#define MAKE(call) (made++, call)
#define SEND_NOTHING(request) MAKE(MPI_Isend(&word, 1, MPI_INT, MPI_PROC_NULL, 0, SELF, request))
#define RECEIVE(tag, request) MAKE(MPI_Irecv(NULL, 0, MPI_INT, 0, tag, SELF, request))

static void send_empty(int tag)
{
    MPI_Send(NULL, 0, MPI_INT, 0, tag, SELF);
}

static NOINLINE void drop_send(void)
{
    MPI_Request request;
    SEND_NOTHING(&request); /* DROPPED SEND */
    left++;
}

static NOINLINE MPI_Request start_send(void)
{
    MPI_Request request;
    SEND_NOTHING(&request);
    return request;
}

/* Its frame is like drop_send's, so its variable is at the same address. */
static NOINLINE void finish(const MPI_Request *original)
{
    MPI_Request request = *original;
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    left += 0;
}

static void in_place(void)
{
    for (int i = 0; i < STEPS; i++) {
        MPI_Request kept[2];
        SEND_NOTHING(&kept[0]);
        drop_send();
        SEND_NOTHING(&kept[1]);
        MPI_Waitall(2, kept, no_statuses);
    }
}

static void only_copies(void)
{
    for (int i = 0; i < STEPS; i++) {
        MPI_Request copies[2];
        copies[0] = start_send();
        copies[1] = start_send();
        finish(&copies[1]);
        finish(&copies[0]);
    }
}

static void copy_and_drop(void)
{
    for (int i = 0; i < STEPS; i++) {
        MPI_Request copy = start_send();
        drop_send();
        finish(&copy);
    }
}

static void copy_once(void)
{
    in_place();
    MPI_Request copy = start_send();
    finish(&copy);
}

static NOINLINE int send_at(int site, MPI_Request *request)
{
    if (site == 0)
        return SEND_NOTHING(request) + 1; /* SITE 0 */
    if (site == 1)
        return SEND_NOTHING(request) + 2; /* SITE 1 */
    return SEND_NOTHING(request) + 3;     /* SITE 2 */
}

/* Drops, moves and waits for sends by chance. A second line says what each site has left. */
static void by_chance(unsigned seed)
{
    enum {
        SLOTS = 12
    };
    MPI_Request slots[SLOTS];
    int sites[SLOTS], held[3] = {0};
    for (int i = 0; i < SLOTS; i++)
        slots[i] = MPI_REQUEST_NULL;
    for (int step = 0; step < 10 * STEPS; step++) {
        int at = rand_r(&seed) % SLOTS, deed = rand_r(&seed) % 100,
            count = deed < 70 ? 1 : SLOTS - at;
        if (deed < 50) {
            sites[at] = rand_r(&seed) % 3;
            held[sites[at]]++;
            send_at(sites[at], &slots[at]);
            continue;
        }
        for (int i = at; i < at + count; i++)
            if (slots[i] != MPI_REQUEST_NULL)
                held[sites[i]]--;
        MPI_Request copies[SLOTS];
        for (int i = 0; deed % 8 == 0 && i < count; i++) {
            copies[i] = slots[at + i];
            slots[at + i] = MPI_REQUEST_NULL;
        }
        MPI_Waitall(count, deed % 8 == 0 ? copies : slots + at, no_statuses);
    }
    left = held[0] + held[1] + held[2];
    printf("%d %d\n%d %d %d\n", made, left, held[0], held[1], held[2]);
}

static void cancel(void)
{
    for (int i = 0; i < STEPS; i++) {
        MPI_Request request;
        RECEIVE(NEVER_SENT, &request); /* CANCELLED */
        MPI_Cancel(&request);
        left++;
        RECEIVE(NEVER_SENT, &request);
        MPI_Cancel(&request);
        MPI_Request_free(&request);
    }
}

/* MPIs differ in which requests they free after an error. */
static void truncated(void)
{
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    for (int i = 0; i < STEPS; i++) {
        MPI_Request three[3];
        MPI_Status statuses[3];
        for (int tag = 0; tag < 3; tag++) {
            RECEIVE(tag, &three[tag]); /* TRUNCATED */
            MPI_Send(&word, tag == 1, MPI_INT, 0, tag, SELF);
        }
        MPI_Waitall(3, three, statuses);
        for (int tag = 0; tag < 3; tag++)
            left += three[tag] != MPI_REQUEST_NULL;
    }
}

/* Open MPI gives a buffered send that is still under way a new request when it is started again. */
static void restart(void)
{
    static char large[1 << 17], space[8 * sizeof large];
    MPI_Request request;
    MPI_Buffer_attach(space, sizeof space);
    MAKE(MPI_Bsend_init(large, sizeof large, MPI_CHAR, 0, 0, SELF, &request));
    for (int i = 0; i < 4; i++) {
        i % 2 ? MPI_Start(&request) : MPI_Startall(1, &request);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    for (int i = 0; i < 4; i++)
        MPI_Recv(large, sizeof large, MPI_CHAR, 0, 0, SELF, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Buffer_detach(&(void *){NULL}, &(int){0});
}

static int query(void *state, MPI_Status *status)
{
    (void)state;
    MPI_Status_set_elements(status, MPI_BYTE, 0);
    return MPI_Status_set_cancelled(status, 0);
}

static int never_cancel(void *state, int is_complete)
{
    (void)state, (void)is_complete;
    return MPI_SUCCESS;
}

/* It runs inside MPI_Waitall, and may be given the value that this has just freed. */
static int post_when_freed(void *state)
{
    MPI_Request request;
    (void)state;
    RECEIVE(NEVER_SENT, &request); /* IN CALLBACK */
    MPI_Cancel(&request);
    left++;
    return MPI_SUCCESS;
}

static void callback(void)
{
    for (int i = 0; i < STEPS; i++) {
        MPI_Request two[2];
        RECEIVE(0, &two[0]);
        send_empty(0);
        MAKE(MPI_Grequest_start(query, post_when_freed, never_cancel, NULL, &two[1]));
        MPI_Grequest_complete(two[1]);
        MPI_Waitall(2, two, no_statuses);
    }
}

static void *exchange(void *tag)
{
    for (int i = 0; i < 10 * STEPS; i++) {
        MPI_Request two[2];
        RECEIVE(*(int *)tag, &two[0]);
        MAKE(MPI_Isend(NULL, 0, MPI_INT, 0, *(int *)tag, SELF, &two[1]));
        MPI_Waitall(2, two, no_statuses);
        if (i % 100 == 0)
            drop_send();
    }
    return NULL;
}

static void *wait_for_the_others(void *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
    return NULL;
}

/* One thread waits all the while, so a lock that it held would stop the others for good. */
static void threads(void)
{
    pthread_t waiter, workers[THREADS];
    int tags[THREADS];
    MPI_Request last;
    RECEIVE(THREADS, &last);
    pthread_create(&waiter, NULL, wait_for_the_others, &last);
    for (int i = 0; i < THREADS; i++) {
        tags[i] = i;
        pthread_create(&workers[i], NULL, exchange, &tags[i]);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(workers[i], NULL);
    send_empty(THREADS);
    pthread_join(waiter, NULL);
}

/* Receives in a short array and in a long one, singly and with a dropped one among them. */
static void receives(void)
{
    static MPI_Request many[STEPS];
    for (int count = 1; count <= STEPS; count += 13) {
        for (int i = 0; i < count; i++) {
            RECEIVE(0, &many[i]);
            send_empty(0);
        }
        MPI_Wait(many, MPI_STATUS_IGNORE);
        MPI_Waitall(count, many, no_statuses);
        RECEIVE(0, many); /* DROPPED RECEIVE */
        send_empty(0);
        left++;
    }
    in_place();
}

static void deep_plugin(const char *path)
{
    MPI_Request request;
    int (*wait)(MPI_Request *, MPI_Status *) =
        dlsym(dlopen(path, RTLD_LAZY | RTLD_DEEPBIND), "MPI_Wait");
    SEND_NOTHING(&request);
    wait(&request, MPI_STATUS_IGNORE);
}

static void killed(void)
{
    receives();
    printf("%d %d\n", made, left);
    fflush(stdout);
    raise(SIGKILL);
}

static void too_late(void)
{
    MPI_Request request;
    for (int i = 0; i <= STEPS; i++) {
        if (i == STEPS)
            MPI_Finalize();
        SEND_NOTHING(&request); /* TOO LATE */
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
}
// NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker)

#define SCENE(name)                                                                                \
    if (strcmp(scene, #name) == 0)                                                                 \
    name()

/* A host that opens this as a plugin gives no scene. */
int main(int argc, char **argv)
{
    const char *scene = argc > 1 && !strchr(argv[1], '/') ? argv[1] : "receives";
    int level = strcmp(scene, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, level, &level);
    SCENE(in_place);
    SCENE(only_copies);
    SCENE(copy_and_drop);
    SCENE(copy_once);
    if (strcmp(scene, "by_chance") == 0)
        by_chance((unsigned)strtoul(argv[2], NULL, 10));
    SCENE(cancel);
    SCENE(truncated);
    SCENE(restart);
    SCENE(callback);
    SCENE(threads);
    SCENE(receives);
    if (strcmp(scene, "deep_plugin") == 0)
        deep_plugin(argv[2]);
    SCENE(killed);
    SCENE(too_late);
    printf("%d %d\n", made, left);
    return MPI_Finalize();
}
