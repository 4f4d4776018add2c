/* Makes 300 types and frees 200, and does what its argument says after the first half. It prints
 * what it can notice of a tool, so its output must not depend on whether it is watched. */
#define _GNU_SOURCE
#include <errno.h>
#include <malloc.h>
#include <mpi.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const char *scene;
static volatile sig_atomic_t children_ended;
static atomic_int stop_churning;
static jmp_buf escape;

static int is(const char *name)
{
    return strstr(scene, name) != NULL;
}

static void half(void)
{
    for (int i = 0; i < 150; i++) {
        MPI_Datatype type;
        MPI_Type_vector(4, 1, 8, MPI_INT, &type); /* MADE */
        MPI_Type_commit(&type);
        if (i % 3)
            MPI_Type_free(&type);
    }
}

/* The test answers once it has seen what it was waiting for. */
static void await_test(void)
{
    puts("waiting");
    fflush(stdout);
    getchar();
}

static int die_in_callback(MPI_Datatype type, int key, void *value, void *state)
{
    (void)type, (void)key, (void)value, (void)state;
    if (is("kill"))
        raise(SIGKILL);
    if (is("crash"))
        raise(SIGSEGV);
    if (is("_exit"))
        _exit(5);
    return MPI_Abort(MPI_COMM_WORLD, 7);
}

static void die_in_mid_call(void)
{
    int key;
    MPI_Datatype doomed;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, die_in_callback, &key, NULL);
    MPI_Type_contiguous(2, MPI_INT, &doomed);
    MPI_Type_set_attr(doomed, key, NULL);
    MPI_Type_free(&doomed);
}

static void *recommit(void *type)
{
    while (!stop_churning)
        MPI_Type_commit(type);
    return NULL;
}

/* Another thread is inside the shim at each fork. A child's types are not the rank's. */
static void fork_children(void)
{
    pthread_t thread;
    MPI_Datatype predefined = MPI_INT;
    int status, healthy = 0;
    pthread_create(&thread, NULL, recommit, &predefined);
    for (int i = 0; i < 20; i++) {
        if (fork() == 0)
            exit(0);
        healthy += wait(&status) > 0 && status == 0;
    }
    stop_churning = 1;
    pthread_join(thread, NULL);
    if (fork() == 0) {
        half();
        exit(0);
    }
    healthy += wait(&status) > 0 && status == 0;
    printf("%d healthy children, system gives %d\n", healthy, system("exit 3")); // NOLINT
    fflush(stdout);
}

/* MPI's own descriptors go too, so the program cannot finalize afterwards. */
static void close_and_reuse_descriptors(void)
{
    int pairs[50][2], stray = 0;
    for (int fd = 3; fd < 1024; fd++)
        close(fd);
    for (int i = 0; i < 50; i++)
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, pairs[i]);
    half();
    await_test();
    for (int i = 0; i < 100; i++)
        stray += read(pairs[i / 2][i % 2], &(char){0}, 1) >= 0 || errno != EAGAIN;
    printf("%d descriptors disturbed\n", stray);
    fflush(stdout);
    half();
    raise(SIGKILL);
}

static void wait_for_own_signal(const sigset_t *blocked)
{
    int number = 0;
    kill(getpid(), SIGUSR2);
    sigwait(blocked, &number);
    printf("got signal %d\n", number);
}

static void limit(int resource, rlim_t most)
{
    struct rlimit now;
    getrlimit(resource, &now);
    setrlimit(resource, &(struct rlimit){most, now.rlim_max});
}

/* The heap is left with room for MPI's types, but no new mapping can be had. */
static void use_up_memory(void)
{
    static MPI_Datatype types[3000];
    mallopt(M_MMAP_MAX, 0);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
    void *volatile room = malloc(32 << 20);
    free(room);
    limit(RLIMIT_AS, 0);
    for (int i = 0; i < 3000; i++)
        MPI_Type_contiguous(2, MPI_INT, &types[i]);
    for (int i = 0; i < 3000; i++)
        MPI_Type_free(&types[i]);
    limit(RLIMIT_AS, RLIM_INFINITY);
}

static void leap_out(MPI_Comm *comm, int *code, ...)
{
    (void)comm, (void)code;
    longjmp(escape, 1);
}

static void leave_a_call_by_longjmp(void)
{
    MPI_Errhandler handler;
    MPI_Datatype type;
    MPI_Comm_create_errhandler(leap_out, &handler);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, handler);
    if (!setjmp(escape))
        MPI_Type_vector(-4, 1, 8, MPI_INT, &type);
}

static void count_child(int number)
{
    (void)number;
    children_ended++;
}

static void finalize(void)
{
    half();
    MPI_Finalize();
    puts("finalized");
}

static void *finalize_in_thread(void *unused)
{
    finalize();
    return unused;
}

int main(int argc, char **argv)
{
    int provided;
    pthread_t thread;
    sigset_t signals;
    scene = argc > 1 ? argv[1] : "";
    signal(SIGCHLD, count_child);
    sigfillset(&signals);
    if (is("sigwait"))
        pthread_sigmask(SIG_BLOCK, &signals, NULL);
    MPI_Init_thread(&argc, &argv, is("fork") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED,
                    &provided);
    if (is("no-descriptors"))
        limit(RLIMIT_NOFILE, 0);
    half();
    if (is("mid-call"))
        die_in_mid_call();
    if (is("fork"))
        fork_children();
    if (is("close"))
        close_and_reuse_descriptors();
    if (is("sigwait"))
        wait_for_own_signal(&signals);
    if (is("no-memory"))
        use_up_memory();
    if (is("longjmp"))
        leave_a_call_by_longjmp();
    if (is("pause"))
        await_test();
    if (is("children"))
        printf("%d ended, wait gives %d\n", children_ended, waitpid(-1, NULL, __WALL | WNOHANG));
    if (is("pthread_exit")) {
        pthread_create(&thread, NULL, finalize_in_thread, NULL);
        pthread_exit(NULL);
    }
    if (is("no-descriptors"))
        limit(RLIMIT_NOFILE, 1024);
    finalize();
    return 0;
}
