/* every_request ROUNDS [SKIPPED]..., on 1 or 2 ranks: makes a request with each call that its MPI
 * has, and ends it with each wait and test in turn. Rank 0 prints the name and the line of each
 * call that makes one. A call whose name starts with a SKIPPED word is left out. */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#define WORLD MPI_COMM_WORLD
#define NO_INFO MPI_INFO_NULL
/* Beyond this many ints, no MPI completes a send at once. */
#define LONG 20000

static int rank, peer, turn, out[LONG], in[LONG];
static char **skipped;
static MPI_Request variables[2], *request = &variables[0], *partner = &variables[1];

static bool is_wanted(const char *call, int line)
{
    for (char **word = skipped; *word; word++)
        if (strncmp(call, *word, strlen(*word)) == 0)
            return false;
    if (rank == 0)
        printf("%s %d\n", call, line);
    return true;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
static void finish(MPI_Request *one)
{
    MPI_Status status;
    int way = turn++ % 8, done = 0, index;
    if (way == 0)
        MPI_Wait(one, &status);
    else if (way == 1)
        MPI_Waitall(1, one, &status);
    else if (way == 2)
        MPI_Waitany(1, one, &index, &status);
    else if (way == 3)
        MPI_Waitsome(1, one, &done, &index, &status);
    while (way == 4 && !done)
        MPI_Test(one, &done, &status);
    while (way == 5 && !done)
        MPI_Testall(1, one, &done, &status);
    while (way == 6 && !done)
        MPI_Testany(1, one, &index, &done, &status);
    while (way == 7 && !done)
        MPI_Testsome(1, one, &done, &index, &status);
}

static void start(MPI_Request *one)
{
    if (turn % 2)
        MPI_Start(one);
    else
        MPI_Startall(1, one);
}

/* MPICH's MPI_Testall fails on a persistent collective and on a partitioned request. */
static void finish_and_free(MPI_Request *one)
{
    turn += turn % 8 == 5;
    finish(one);
    MPI_Request_free(one);
}

static void use_and_free(MPI_Request *one)
{
    start(one);
    finish_and_free(one);
}

/* Each of these evaluates `before`, makes `request`, and evaluates `after`. */
#define MAKE(before, after, call, ...)                                                             \
    (void)(is_wanted(#call, __LINE__) && (before, call(__VA_ARGS__), after, true))
#define NOTHING (void)0
#define ONCE(call, ...) MAKE(NOTHING, finish(request), call, __VA_ARGS__, request)
#define KEPT(call, ...) MAKE(NOTHING, use_and_free(request), call, __VA_ARGS__, NO_INFO, request)

/* Makes a call and its large-count form. These differ in the types of `counts` and `places`. */
#define WITH_ARRAYS(count, place, statement)                                                       \
    do {                                                                                           \
        __attribute__((unused)) const count counts[] = {1, 1};                                     \
        __attribute__((unused)) const place places[] = {0, 4};                                     \
        statement;                                                                                 \
    } while (0)
#if MPI_VERSION >= 4
#define BOTH(HOW, call, ...)                                                                       \
    WITH_ARRAYS(int, int, HOW(call, __VA_ARGS__));                                                 \
    WITH_ARRAYS(MPI_Count, MPI_Aint, HOW(call##_c, __VA_ARGS__))
#else
#define BOTH(HOW, call, ...) WITH_ARRAYS(int, int, HOW(call, __VA_ARGS__))
#endif

#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
#define PERSISTENT(name, ...) BOTH(KEPT, MPIX_##name##_init, __VA_ARGS__)
#else
#define PERSISTENT(name, ...) BOTH(KEPT, MPI_##name##_init, __VA_ARGS__)
#endif
#define COLLECTIVE(call, name, ...)                                                                \
    BOTH(ONCE, call, __VA_ARGS__);                                                                 \
    PERSISTENT(name, __VA_ARGS__)

/* A ready send needs its receive to have been posted. */
static void expect(void)
{
    MAKE(NOTHING, MPI_Barrier(WORLD), MPI_Irecv, in, LONG, MPI_INT, peer, 0, WORLD, partner);
}

static void offer(void)
{
    MAKE(NOTHING, NOTHING, MPI_Isend, out, 1, MPI_INT, peer, 0, WORLD, partner);
}

#define PAIRED(before, after, call, ...)                                                           \
    MAKE(before, (after(request), finish(partner)), call, __VA_ARGS__, request)
#define SEND(...) PAIRED(expect(), finish, __VA_ARGS__)
#define SEND_AND_FREE(...) PAIRED(expect(), MPI_Request_free, __VA_ARGS__)
#define KEPT_SEND(...) PAIRED(expect(), use_and_free, __VA_ARGS__)
#define RECEIVE(...) PAIRED(offer(), finish, __VA_ARGS__)
#define KEPT_RECEIVE(...) PAIRED(offer(), use_and_free, __VA_ARGS__)
#define MATCHED(...)                                                                               \
    PAIRED((offer(), MPI_Mprobe(peer, 0, WORLD, &message, MPI_STATUS_IGNORE)), finish, __VA_ARGS__)

static void point_to_point(int length)
{
    MPI_Message message;
    BOTH(SEND, MPI_Isend, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(SEND_AND_FREE, MPI_Isend, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(SEND, MPI_Ibsend, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(SEND, MPI_Issend, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(SEND, MPI_Irsend, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(KEPT_SEND, MPI_Send_init, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(KEPT_SEND, MPI_Bsend_init, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(KEPT_SEND, MPI_Ssend_init, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(KEPT_SEND, MPI_Rsend_init, out, length, MPI_INT, peer, 0, WORLD);
    BOTH(RECEIVE, MPI_Irecv, in, 1, MPI_INT, peer, 0, WORLD);
    BOTH(KEPT_RECEIVE, MPI_Recv_init, in, 1, MPI_INT, peer, 0, WORLD);
    BOTH(MATCHED, MPI_Imrecv, in, 1, MPI_INT, &message);
    BOTH(ONCE, MPI_Isend, out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    BOTH(ONCE, MPI_Irecv, in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    MAKE(NOTHING, (MPI_Cancel(request), finish(request)), MPI_Irecv, in, 1, MPI_INT, peer, 9, WORLD,
         request);
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    BOTH(ONCE, MPI_Isendrecv, out, length, MPI_INT, peer, 1, in, length, MPI_INT, peer, 1, WORLD);
    BOTH(ONCE, MPI_Isendrecv_replace, in, length, MPI_INT, peer, 1, peer, 1, WORLD);
#endif
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
static void send_partition(void)
{
    start(partner);
    start(request);
    MPI_Pready(0, *request);
    finish_and_free(request);
    finish_and_free(partner);
}

static void partitioned(void)
{
    MAKE(NOTHING, NOTHING, MPI_Precv_init, in, 1, 1, MPI_INT, peer, 2, WORLD, NO_INFO, partner);
    MAKE(NOTHING, send_partition(), MPI_Psend_init, out, 1, 1, MPI_INT, peer, 2, WORLD, NO_INFO,
         request);
}
#endif

static void collectives(MPI_Comm ring)
{
    const MPI_Datatype types[] = {MPI_INT, MPI_INT};
    const MPI_Aint bytes[] = {0, 4};
#define EACH out, 1, MPI_INT, in, 1, MPI_INT
#define GATHERED out, 1, MPI_INT, in, counts, places, MPI_INT
#define VARIED out, counts, places, MPI_INT, in, counts, places, MPI_INT
    COLLECTIVE(MPI_Ibcast, Bcast, in, 1, MPI_INT, 0, WORLD);
    COLLECTIVE(MPI_Igather, Gather, EACH, 0, WORLD);
    COLLECTIVE(MPI_Igatherv, Gatherv, GATHERED, 0, WORLD);
    COLLECTIVE(MPI_Iscatter, Scatter, EACH, 0, WORLD);
    COLLECTIVE(MPI_Iscatterv, Scatterv, out, counts, places, MPI_INT, in, 1, MPI_INT, 0, WORLD);
    COLLECTIVE(MPI_Iallgather, Allgather, EACH, WORLD);
    COLLECTIVE(MPI_Iallgatherv, Allgatherv, GATHERED, WORLD);
    COLLECTIVE(MPI_Ialltoall, Alltoall, EACH, WORLD);
    COLLECTIVE(MPI_Ialltoallv, Alltoallv, VARIED, WORLD);
    COLLECTIVE(MPI_Ialltoallw, Alltoallw, out, counts, places, types, in, counts, places, types,
               WORLD);
    COLLECTIVE(MPI_Ireduce, Reduce, out, in, 1, MPI_INT, MPI_SUM, 0, WORLD);
    COLLECTIVE(MPI_Iallreduce, Allreduce, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(MPI_Ireduce_scatter, Reduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(MPI_Ireduce_scatter_block, Reduce_scatter_block, out, in, 1, MPI_INT, MPI_SUM,
               WORLD);
    COLLECTIVE(MPI_Iscan, Scan, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(MPI_Iexscan, Exscan, out, in, 1, MPI_INT, MPI_SUM, WORLD);
    COLLECTIVE(MPI_Ineighbor_allgather, Neighbor_allgather, EACH, ring);
    COLLECTIVE(MPI_Ineighbor_allgatherv, Neighbor_allgatherv, GATHERED, ring);
    COLLECTIVE(MPI_Ineighbor_alltoall, Neighbor_alltoall, EACH, ring);
    COLLECTIVE(MPI_Ineighbor_alltoallv, Neighbor_alltoallv, VARIED, ring);
    COLLECTIVE(MPI_Ineighbor_alltoallw, Neighbor_alltoallw, out, counts, bytes, types, in, counts,
               bytes, types, ring);
    ONCE(MPI_Ibarrier, WORLD);
#if defined(OPEN_MPI) && OMPI_MAJOR_VERSION < 5
    KEPT(MPIX_Barrier_init, WORLD);
#else
    KEPT(MPI_Barrier_init, WORLD);
#endif
}

#define DUPLICATE(call, ...)                                                                       \
    MAKE(NOTHING, (finish(request), MPI_Comm_free(&copy)), call, __VA_ARGS__, &copy, request)

static void duplicates(void)
{
    MPI_Comm copy;
    DUPLICATE(MPI_Comm_idup, WORLD);
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    DUPLICATE(MPI_Comm_idup_with_info, WORLD, NO_INFO);
#endif
}

static void one_sided(MPI_Win window)
{
    MPI_Win_lock_all(0, window);
    BOTH(ONCE, MPI_Rput, out, 1, MPI_INT, peer, 0, 1, MPI_INT, window);
    BOTH(ONCE, MPI_Rget, in, 1, MPI_INT, peer, 1, 1, MPI_INT, window);
    BOTH(ONCE, MPI_Raccumulate, out, 1, MPI_INT, peer, 2, 1, MPI_INT, MPI_SUM, window);
    BOTH(ONCE, MPI_Rget_accumulate, EACH, peer, 3, 1, MPI_INT, MPI_SUM, window);
    MPI_Win_unlock_all(window);
}

/* The view has holes, so that ROMIO exchanges the data with requests of its own. */
static MPI_File open_file(void)
{
    MPI_File file;
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 8, &spaced);
    MPI_Type_commit(&spaced);
    MPI_File_open(WORLD, "requests.out", MPI_MODE_CREATE | MPI_MODE_RDWR, NO_INFO, &file);
    MPI_File_set_view(file, (MPI_Offset)4 * rank, MPI_INT, spaced, "native", NO_INFO);
    MPI_File_write_at_all(file, 0, out, LONG, MPI_INT, MPI_STATUS_IGNORE);
    MPI_Type_free(&spaced);
    return file;
}

static void files(MPI_File file)
{
    BOTH(ONCE, MPI_File_iwrite, file, out, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iwrite_all, file, out, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iwrite_at, file, 0, out, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iwrite_at_all, file, 0, out, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iwrite_shared, file, out, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iread, file, in, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iread_all, file, in, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iread_at, file, 0, in, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iread_at_all, file, 0, in, 2, MPI_INT);
    BOTH(ONCE, MPI_File_iread_shared, file, in, 2, MPI_INT);
}

static int on_query(void *state, MPI_Status *status)
{
    (void)state;
    status->MPI_ERROR = MPI_SUCCESS;
    return MPI_Status_set_cancelled(status, 0);
}

static int on_free(void *state)
{
    (void)state;
    return MPI_SUCCESS;
}

static int on_cancel(void *state, int is_complete)
{
    (void)is_complete;
    return on_free(state);
}

#define GENERALIZED(call, ...)                                                                     \
    MAKE(NOTHING, (MPI_Grequest_complete(*request), finish(request)), call, __VA_ARGS__, NULL,     \
         request)

#ifdef MPICH
static int on_poll(void *state, MPI_Status *status)
{
    (void)status;
    return on_free(state);
}

static int on_wait(int count, void **states, double timeout, MPI_Status *status)
{
    (void)count, (void)timeout;
    return on_poll(states, status);
}
#endif

static void generalized(void)
{
    GENERALIZED(MPI_Grequest_start, on_query, on_free, on_cancel);
#ifdef MPICH
    static MPIX_Grequest_class class;
    if (!class)
        MPIX_Grequest_class_create(on_query, on_free, on_cancel, on_poll, on_wait, &class);
    GENERALIZED(MPIX_Grequest_start, on_query, on_free, on_cancel, on_poll, on_wait);
    GENERALIZED(MPIX_Grequest_class_allocate, class);
#endif
}

#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
static void flushes(void)
{
    static char buffers[2][1024];
    void *buffer;
    int size;
    MPI_Session session;
    MAKE(NOTHING, finish(request), MPI_Buffer_iflush, request);
    MPI_Comm_attach_buffer(MPI_COMM_SELF, buffers[0], sizeof buffers[0]);
    ONCE(MPI_Comm_iflush_buffer, MPI_COMM_SELF);
    MPI_Comm_detach_buffer(MPI_COMM_SELF, &buffer, &size);
    MPI_Session_init(NO_INFO, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Session_attach_buffer(session, buffers[1], sizeof buffers[1]);
    ONCE(MPI_Session_iflush_buffer, session);
    MPI_Session_detach_buffer(session, &buffer, &size);
    MPI_Session_finalize(&session);
}
#endif

#ifdef MPIX_STREAM_NULL
#define STREAM_SEND(call, ...)                                                                     \
    MAKE(NOTHING,                                                                                  \
         (MPIX_Stream_recv(in, 1, MPI_INT, peer, 0, comm, 0, 0, MPI_STATUS_IGNORE),                \
          finish(request)),                                                                        \
         call, __VA_ARGS__, request)
#define STREAM_RECEIVE(call, ...)                                                                  \
    MAKE(NOTHING, (MPIX_Stream_send(out, 1, MPI_INT, peer, 0, comm, 0, 0), finish(request)), call, \
         __VA_ARGS__, request)

static void streams(void)
{
    MPI_Comm comm;
    MPIX_Stream stream;
    MPIX_Stream_create(NO_INFO, &stream);
    MPIX_Stream_comm_create_multiplex(WORLD, 1, &stream, &comm);
    BOTH(STREAM_SEND, MPIX_Stream_isend, out, 1, MPI_INT, peer, 0, comm, 0, 0);
    BOTH(STREAM_RECEIVE, MPIX_Stream_irecv, in, 1, MPI_INT, peer, 0, comm, 0, 0);
    MPI_Comm_free(&comm);
    MPIX_Stream_free(&stream);
}
#endif

#ifdef INTEL
/* Intel's library is used with MPICH's headers. */
int MPIX_Win_create_notify(MPI_Win, int), MPIX_Win_free_notify(MPI_Win);
int MPIX_Win_get_notify_request(MPI_Win, int, MPI_Count, MPI_Request *);
int MPIX_Put_notify(const void *, int, MPI_Datatype, int, MPI_Aint, int, MPI_Datatype, int,
                    MPI_Win);

static void notified(MPI_Win window)
{
    MPIX_Win_create_notify(window, 1);
    MPI_Win_lock_all(0, window);
    MPI_Barrier(WORLD);
    MPIX_Put_notify(out, 1, MPI_INT, peer, 0, 1, MPI_INT, 0, window);
    MPI_Win_flush_all(window);
    ONCE(MPIX_Win_get_notify_request, window, 0, 1);
    MPI_Win_unlock_all(window);
    MPIX_Win_free_notify(window);
}
#endif

int main(int argc, char **argv)
{
    static char buffer[16 * sizeof out];
    int size, one = 1, *memory;
    MPI_Comm ring;
    MPI_Win window;
    MPI_Init(&argc, &argv);
    setvbuf(stdout, NULL, _IOLBF, 0);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    peer = size - 1 - rank;
    skipped = argv + 2;
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Dist_graph_create_adjacent(WORLD, 1, &peer, &one, 1, &peer, &one, NO_INFO, 0, &ring);
    MPI_Win_allocate(64, sizeof(int), NO_INFO, WORLD, &memory, &window);
    MPI_File file = open_file();
    for (int round = 0, rounds = (int)strtol(argv[1], NULL, 10); round < rounds; round++) {
        turn = round;
        point_to_point(round % 3 ? 1 : LONG);
        collectives(ring);
        duplicates();
        one_sided(window);
        files(file);
        generalized();
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
        partitioned();
#endif
#if MPI_VERSION * 10 + MPI_SUBVERSION >= 41
        flushes();
#endif
#ifdef MPIX_STREAM_NULL
        if (size == 1) /* MPICH 4.3 and 5.0 crash with streams on two ranks */
            streams();
#endif
#ifdef OMPI_HAVE_MPI_EXT_FTMPI
        ONCE(MPIX_Comm_iagree, WORLD, &one);
#endif
#ifdef INTEL
        notified(window);
#endif
    }
    MPI_File_close(&file);
    MPI_Win_free(&window);
    MPI_Comm_free(&ring);
    return MPI_Finalize();
}
// NOLINTEND(bugprone-macro-parentheses)
