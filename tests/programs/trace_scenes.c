/* Plays the scene that its first argument names. A second argument is a number for it. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static int number;

static MPI_Datatype make(int count)
{
    MPI_Datatype type;
    MPI_Type_contiguous(count, MPI_INT, &type); /* in make */
    return type;
}

static void cycle(int count)
{
    MPI_Datatype type = make(count);
    MPI_Type_free(&type); /* in cycle */
}

static void churn(void)
{
    for (int i = 1; i <= number; i++)
        cycle(i);
}

static void leak(void)
{
    cycle(1);
    make(2); /* leaked */
    cycle(3);
    MPI_Datatype type;
    MPI_Type_vector(4, 1, 2, make(5), &type);
}

static void wild_pointer(void)
{
    MPI_Datatype type = make(1);
    int *volatile nowhere = (int *)(size_t)8;
    MPI_Type_indexed(2, (int[]){1, 1}, nowhere, type, &type); /* crashes */
}

static int die(MPI_Datatype type, int key, void *value, void *state)
{
    (void)type, (void)key, (void)value, (void)state;
    return raise(SIGKILL);
}

static int free_attribute(MPI_Datatype type, int key, void *value, void *state)
{
    (void)type, (void)key, (void)state;
    return MPI_Type_free(value);
}

static void free_with_callback(MPI_Type_delete_attr_function *callback)
{
    MPI_Datatype outer = make(1), inner = make(2);
    int key;
    MPI_Type_create_keyval(MPI_TYPE_NULL_COPY_FN, callback, &key, NULL);
    MPI_Type_set_attr(outer, key, &inner);
    MPI_Type_free(&outer);
}

static void killed(void)
{
    churn();
    free_with_callback(die);
}

static void nested(void)
{
    free_with_callback(free_attribute);
}

static void double_free(void)
{
    MPI_Datatype type = make(1), copy = type;
    MPI_Type_free(&type);
    MPI_Type_free(&copy);
}

static void failures(void)
{
    MPI_Datatype type = MPI_INT;
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Type_free(&type);
    MPI_Type_indexed(-1, &number, &number, MPI_INT, &type);
    MPI_Type_indexed(2, NULL, NULL, MPI_INT, &type);
    MPI_Type_dup(MPI_DATATYPE_NULL, &type);
    cycle(1);
}

static void pauses(void)
{
    MPI_Datatype type;
    MPI_Pcontrol(0);
    MPI_Datatype unseen = make(1);
    cycle(2);
    MPI_Pcontrol(2);
    MPI_Pcontrol(1);
    MPI_Pcontrol(1);
    cycle(3);
    MPI_Type_dup(unseen, &type);
    MPI_Type_free(&type);
    MPI_Type_free(&unseen);
}

static void *churn_in_thread(void *unused)
{
    churn();
    return unused;
}

static void threads(void)
{
    pthread_t workers[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, churn_in_thread, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
}

static void forks(void)
{
    int status;
    cycle(1);
    if (fork() == 0) {
        MPI_Pcontrol(0);
        MPI_Pcontrol(1);
        cycle(99);
        exit(0);
    }
    if (wait(&status) < 0 || status != 0)
        exit(1);
    cycle(2);
}

static void file_view(void)
{
    MPI_File file;
    MPI_Offset start;
    MPI_Datatype type = make(4), element, layout;
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_Type_commit(&type);
    MPI_File_open(MPI_COMM_SELF, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
    MPI_File_set_view(file, 16, MPI_INT, type, "native", MPI_INFO_NULL);
    MPI_File_get_view(file, &start, &element, &layout, representation);
    MPI_File_close(&file);
    MPI_Type_free(&layout);
    MPI_Type_free(&type);
}

/* MPI itself needs larger files to start. */
static void small_ulimit(void)
{
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
    churn();
}

static void closes_descriptors(void)
{
    char link[32], target[4096];
    cycle(1);
    for (int fd = 3; fd < 256; fd++) {
        snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
        ssize_t length = readlink(link, target, sizeof target);
        if (length > 6 && memcmp(target + length - 6, ".trace", 6) == 0)
            dup2(STDOUT_FILENO, fd);
    }
    churn();
}

/* One type for each line of input. */
static void prompted(void)
{
    char line[16];
    for (int count = 1; fgets(line, sizeof line, stdin); count++) {
        make(count);
        puts("made");
        fflush(stdout);
    }
}

/* clang-format off */
#define SCENE(name) {#name, name}
/* clang-format on */

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(churn),    SCENE(leak),        SCENE(wild_pointer),
                  SCENE(killed),   SCENE(nested),      SCENE(double_free),
                  SCENE(pauses),   SCENE(failures),    SCENE(threads),
                  SCENE(forks),    SCENE(file_view),   SCENE(closes_descriptors),
                  SCENE(prompted), SCENE(small_ulimit)};
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    number = argc > 2 ? atoi(argv[2]) : 0;
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
    return MPI_Finalize();
}
