/* handles SECONDS ORDER...: makes handles of any kind, for SECONDS or until a file "stop" exists.
 *
 * An order is VERB:KIND:NUMBER, with :RANK if it is for one rank alone.
 *   keep   makes NUMBER at the start, and never frees them
 *   leak   makes NUMBER a second, and never frees them
 *   churn  makes and frees NUMBER a second
 *   twice  frees one a second time, at the end (NUMBER is not used) */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    STEPS_A_SECOND = 20
};

union handle {
    MPI_Datatype datatype;
    MPI_Comm communicator;
    MPI_Win window;
    MPI_File file;
    MPI_Group group;
    MPI_Info info;
    MPI_Op op;
    MPI_Errhandler errhandler;
    int keyval;
};

static void combine(void *in, void *out, int *length, MPI_Datatype *type)
{
    (void)in, (void)out, (void)length, (void)type;
}

static void on_error(MPI_Comm *communicator, int *code, ...)
{
    (void)communicator, (void)code;
}

static union handle make(const char *kind)
{
    union handle made;
    void *base;
    if (strcmp(kind, "datatype") == 0)
        MPI_Type_contiguous(2, MPI_INT, &made.datatype);
    else if (strcmp(kind, "communicator") == 0)
        MPI_Comm_dup(MPI_COMM_SELF, &made.communicator);
    else if (strcmp(kind, "window") == 0)
        MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_SELF, &base, &made.window);
    else if (strcmp(kind, "file") == 0)
        MPI_File_open(MPI_COMM_SELF, "handles.out", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                      &made.file);
    else if (strcmp(kind, "group") == 0)
        MPI_Comm_group(MPI_COMM_WORLD, &made.group);
    else if (strcmp(kind, "info") == 0)
        MPI_Info_create(&made.info);
    else if (strcmp(kind, "op") == 0)
        MPI_Op_create(combine, 1, &made.op);
    else if (strcmp(kind, "errhandler") == 0)
        MPI_Comm_create_errhandler(on_error, &made.errhandler);
    else
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &made.keyval, NULL);
    return made;
}

static void release(const char *kind, union handle held)
{
    if (strcmp(kind, "datatype") == 0)
        MPI_Type_free(&held.datatype);
    else if (strcmp(kind, "communicator") == 0)
        MPI_Comm_free(&held.communicator);
    else if (strcmp(kind, "window") == 0)
        MPI_Win_free(&held.window);
    else if (strcmp(kind, "file") == 0)
        MPI_File_close(&held.file);
    else if (strcmp(kind, "group") == 0)
        MPI_Group_free(&held.group);
    else if (strcmp(kind, "info") == 0)
        MPI_Info_free(&held.info);
    else if (strcmp(kind, "op") == 0)
        MPI_Op_free(&held.op);
    else if (strcmp(kind, "errhandler") == 0)
        MPI_Errhandler_free(&held.errhandler);
    else
        MPI_Comm_free_keyval(&held.keyval);
}

static void keep(const char *kind)
{
    make(kind);
}

static void leak(const char *kind)
{
    make(kind);
}

static void churn(const char *kind)
{
    release(kind, make(kind));
}

static void twice(const char *kind)
{
    union handle held = make(kind);
    release(kind, held);
    release(kind, held);
}

/* `step` is -1 at the end. */
static void obey(const char *order, int rank, long step)
{
    char verb[16], kind[16];
    long number;
    int only = rank;
    // NOLINTNEXTLINE(cert-err34-c)
    if (sscanf(order, "%15[a-z]:%15[a-z]:%ld:%d", verb, kind, &number, &only) < 3)
        MPI_Abort(MPI_COMM_WORLD, 2);
    if (only != rank)
        return;
    long due = step < 0 ? 0 : (step + 1) * number / STEPS_A_SECOND - step * number / STEPS_A_SECOND;
    for (long i = 0; step == 0 && strcmp(verb, "keep") == 0 && i < number; i++)
        keep(kind);
    for (long i = 0; strcmp(verb, "leak") == 0 && i < due; i++)
        leak(kind);
    for (long i = 0; strcmp(verb, "churn") == 0 && i < due; i++)
        churn(kind);
    if (step < 0 && strcmp(verb, "twice") == 0)
        twice(kind);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    long steps = (long)(strtod(argv[1], NULL) * STEPS_A_SECOND);
    for (long step = 0; step == 0 || (step < steps && access("stop", F_OK) != 0); step++) {
        for (int i = 2; i < argc; i++)
            obey(argv[i], rank, step);
        usleep(1000000 / STEPS_A_SECOND);
    }
    for (int i = 2; i < argc; i++)
        obey(argv[i], rank, -1);
    MPI_Finalize();
    return 0;
}
