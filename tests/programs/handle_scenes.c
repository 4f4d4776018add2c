/* handle_scenes SCENE: the cases of other handles that are too short for a program each. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define SELF MPI_COMM_SELF

static MPI_Comm hoard[70000];

static void fill(int count)
{
    for (int i = 0; i < count; i++)
        MPI_Comm_dup(SELF, &hoard[i]); /* HOARDED */
}

static void window_at_limit(void)
{
    MPI_Win window;
    void *base;
    fill(2046);
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, SELF, &base, &window);
}

/* As a C++ program does, whose destructors run after an exception. */
static void tidy_after_limit(void)
{
    MPI_Comm innocent;
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    fill(2046);
    MPI_Comm_split(SELF, 0, 0, &innocent);
    for (int i = 0; i < 2046; i++)
        MPI_Comm_free(&hoard[i]);
}

static void killed_near_limit(void)
{
    fill(2000);
    raise(SIGKILL);
}

static void to_any_limit(void)
{
    fill(sizeof hoard / sizeof *hoard);
}

static void files_to_limit(void)
{
    MPI_File file;
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, 200});
    const int mode = MPI_MODE_CREATE | MPI_MODE_RDWR;
    for (int error = 0; !error;)
        error = MPI_File_open(SELF, "out", mode, MPI_INFO_NULL, &file); /* OPENED */
    MPI_Abort(SELF, 1);
}

static void predefined(void)
{
    MPI_Comm world = MPI_COMM_WORLD, null = MPI_COMM_NULL;
    MPI_Op sum = MPI_SUM;
    int key = MPI_WTIME_IS_GLOBAL;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(SELF, MPI_ERRORS_RETURN);
    MPI_Comm_free(&world);      /* WORLD_FREED */
    MPI_Op_free(&sum);          /* SUM_FREED */
    MPI_Comm_free_keyval(&key); /* KEY_FREED */
    MPI_Comm_free(&null);       /* NULL_FREED */
}

static void free_after_finalize(void)
{
    MPI_Comm_dup(SELF, hoard);
    MPI_Finalize();
    MPI_Comm_free(hoard); /* LATE */
    exit(0);
}

static void older_reference_freed(void)
{
    for (int i = 0; i < 100; i++) {
        MPI_Group freed, kept;
        MPI_Comm_group(MPI_COMM_WORLD, &freed);
        MPI_Comm_group(MPI_COMM_WORLD, &kept); /* KEPT */
        MPI_Group_free(&freed);
    }
}

static int free_communicator(MPI_Comm owner, int key, void *value, void *extra)
{
    (void)owner, (void)key, (void)extra;
    return MPI_Comm_free(value);
}

static int copy_communicator(MPI_Comm owner, int key, void *extra, void *value, void *copy,
                             int *is_set)
{
    (void)owner, (void)key, (void)extra;
    *is_set = 1;
    *(MPI_Comm **)copy = (MPI_Comm *)value + 1;
    return MPI_Comm_dup(*(MPI_Comm *)value, (MPI_Comm *)value + 1);
}

/* Each callback ends in its MPI call, so that with -O2 the library seems to make that call. */
static void callbacks(void)
{
    MPI_Comm outer;
    int key;
    MPI_Comm_create_keyval(copy_communicator, free_communicator, &key, NULL);
    MPI_Comm_dup(SELF, hoard);
    MPI_Comm_set_attr(SELF, key, hoard);
    MPI_Comm_dup(SELF, &outer);
    MPI_Comm_free(&outer);
    MPI_Comm_free_keyval(&key);
}

static char *own_path;

static void spawn(void)
{
    MPI_Comm other;
    MPI_Comm_get_parent(&other);
    MPI_Comm_get_parent(&other);
    if (other == MPI_COMM_NULL)
        MPI_Comm_spawn(own_path, (char *[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, SELF, &other,
                       MPI_ERRCODES_IGNORE);
    MPI_Comm_disconnect(&other);
}

static void lone_info(void)
{
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_free(&info);
}

static void info_after_finalize(void)
{
    MPI_Finalize();
    lone_info();
    exit(0);
}

#define SCENE(name)                                                                                \
    if (strcmp(argv[1], #name) == 0)                                                               \
    name()

int main(int argc, char **argv)
{
    own_path = argv[0];
    SCENE(lone_info), exit(0);
    MPI_Init(&argc, &argv);
    SCENE(window_at_limit);
    SCENE(tidy_after_limit);
    SCENE(killed_near_limit);
    SCENE(to_any_limit);
    SCENE(files_to_limit);
    SCENE(predefined);
    SCENE(free_after_finalize);
    SCENE(older_reference_freed);
    SCENE(callbacks);
    SCENE(spawn);
    SCENE(info_after_finalize);
    return MPI_Finalize();
}
