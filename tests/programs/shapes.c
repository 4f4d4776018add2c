/* shapes ORDER...: makes handles of given shapes, and prints how much resident memory that took.
 *
 *   COUNT*STEP/STEP...  makes COUNT handles and keeps them. A step is NAME or NAME:NUMBER. It makes
 *                       a datatype from that of the step before, which it then frees, or at first
 *                       from MPI_DOUBLE. The steps before a "//" are taken once, and their type is
 *                       kept and shared. The last type is committed, unless "raw" follows it.
 *                       "keep" and "commit" do that to the type of the step before.
 *   free:NUMBER         frees the oldest NUMBER of the handles that are kept
 *   wait                reads a line
 *   abort               ends without MPI_Finalize, which MPICH would refuse with a live window */
#include <mpi.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_BLOCKS = 1 << 17,
    MOST_HANDLES = 1 << 20,
};

static int lengths[MOST_BLOCKS], ones[MOST_BLOCKS], scattered[MOST_BLOCKS], even[MOST_BLOCKS],
    adjacent[MOST_BLOCKS], face[MOST_BLOCKS], runs[MOST_BLOCKS];
static MPI_Aint offsets[MOST_BLOCKS], packed[MOST_BLOCKS];
static MPI_Count wide_lengths[MOST_BLOCKS], wide_places[MOST_BLOCKS];
static MPI_Datatype members[MOST_BLOCKS];

static struct kept {
    MPI_Datatype type;
    MPI_Win window;
} kept[MOST_HANDLES];
static int kept_count, freed_count;

static void prepare(void)
{
    for (int i = 0, at = 0; i < MOST_BLOCKS; i++) {
        wide_lengths[i] = lengths[i] = 1 + rand() % 3;
        wide_places[i] = scattered[i] = at += 4 + rand() % 5;
        offsets[i] = (MPI_Aint)at * 8;
        ones[i] = 1;
        even[i] = 2 * i;
        adjacent[i] = i;
        face[i] = 2 * i + i / 100;
        runs[i] = i + i / 10;
        packed[i] = (MPI_Aint)i * 8;
        members[i] = MPI_DOUBLE;
    }
    memset(kept, 1, sizeof kept);
}

static long resident_bytes(void)
{
    long pages = 0;
    FILE *file = fopen("/proc/self/statm", "r");
    if (!file || fscanf(file, "%*d %ld", &pages) != 1)
        exit(1);
    fclose(file);
    return pages * sysconf(_SC_PAGESIZE);
}

static bool is(const char *step, const char *name)
{
    return strcspn(step, ":/") == strlen(name) && strncmp(step, name, strlen(name)) == 0;
}

static int number_of(const char *step)
{
    step += strcspn(step, ":/");
    return *step == ':' ? atoi(step + 1) : 1;
}

/* Every other member is `other`. */
static MPI_Datatype make_struct(int n, MPI_Datatype old, MPI_Datatype other)
{
    MPI_Datatype type;
    for (int i = 0; i < n; i++)
        members[i] = i % 2 ? other : old;
    MPI_Type_create_struct(n, lengths, offsets, members, &type);
    return type;
}

/* A struct whose members are small types of their own, which only it keeps alive. */
static MPI_Datatype make_fields(int n, MPI_Datatype old)
{
    MPI_Datatype type;
    for (int i = 0; i < n; i++)
        MPI_Type_create_hvector(4, 1, 64, old, &members[i]);
    MPI_Type_create_struct(n, ones, offsets, members, &type);
    for (int i = 0; i < n; i++) {
        MPI_Type_free(&members[i]);
        members[i] = MPI_DOUBLE;
    }
    return type;
}

static MPI_Datatype make_array(const char *step, int n, MPI_Datatype old)
{
    MPI_Datatype type;
    const int sizes[] = {2 * n, 2 * n, 2 * n}, parts[] = {n, n, n}, grid[] = {2, 2, 2};
    const int how = is(step, "cyclic") ? MPI_DISTRIBUTE_CYCLIC : MPI_DISTRIBUTE_BLOCK;
    const int by = is(step, "cyclic") ? 3 : MPI_DISTRIBUTE_DFLT_DARG;
    if (is(step, "subarray"))
        MPI_Type_create_subarray(3, sizes, parts, ones, MPI_ORDER_C, old, &type);
    else
        MPI_Type_create_darray(8, 0, 3, sizes, (int[]){how, how, how}, (int[]){by, by, by}, grid,
                               MPI_ORDER_C, old, &type);
    return type;
}

static MPI_Datatype make_type(const char *step, MPI_Datatype old)
{
    MPI_Datatype type = MPI_DATATYPE_NULL;
    const int n = number_of(step);
    if (is(step, "contiguous"))
        MPI_Type_contiguous(n, old, &type);
    else if (is(step, "vector"))
        MPI_Type_vector(n, 2, 5, old, &type); /* VECTOR */
    else if (is(step, "column"))
        MPI_Type_vector(n, 1, 5, old, &type);
    else if (is(step, "indexed"))
        MPI_Type_indexed(n, lengths, scattered, old, &type); /* INDEXED */
    else if (is(step, "even"))
        MPI_Type_indexed(n, ones, even, old, &type);
    else if (is(step, "adjacent"))
        MPI_Type_indexed(n, ones, adjacent, old, &type);
    else if (is(step, "hindexed"))
        MPI_Type_create_hindexed(n, lengths, offsets, old, &type);
    else if (is(step, "block"))
        MPI_Type_create_indexed_block(n, 2, scattered, old, &type);
    else if (is(step, "points"))
        MPI_Type_create_indexed_block(n, 1, scattered, old, &type);
    else if (is(step, "even_block"))
        MPI_Type_create_indexed_block(n, 1, even, old, &type);
    else if (is(step, "adjacent_block"))
        MPI_Type_create_indexed_block(n, 1, adjacent, old, &type);
    else if (is(step, "face"))
        MPI_Type_create_indexed_block(n, 1, face, old, &type);
    else if (is(step, "runs"))
        MPI_Type_create_indexed_block(n, 1, runs, old, &type);
    else if (is(step, "packed"))
        MPI_Type_create_hindexed(n, ones, packed, old, &type);
    else if (is(step, "fields"))
        type = make_fields(n, old);
    else if (is(step, "hblock"))
        MPI_Type_create_hindexed_block(n, 2, offsets, old, &type);
    else if (is(step, "struct"))
        type = make_struct(n, old, MPI_INT);
    else if (is(step, "alike"))
        type = make_struct(n, old, old);
    else if (is(step, "subarray") || is(step, "darray") || is(step, "cyclic"))
        type = make_array(step, n, old);
    else if (is(step, "resized"))
        MPI_Type_create_resized(old, 0, 8, &type);
    else if (is(step, "dup"))
        MPI_Type_dup(old, &type);
    else if (is(step, "contents")) /* of a dup */
        MPI_Type_get_contents(old, 0, 0, 1, NULL, NULL, &type);
#if MPI_VERSION >= 4
    else if (is(step, "indexed_c"))
        MPI_Type_indexed_c(n, wide_lengths, wide_places, old, &type);
    else if (is(step, "block_c"))
        MPI_Type_create_indexed_block_c(n, 2, wide_places, old, &type);
    else if (is(step, "struct_c"))
        MPI_Type_create_struct_c(n, wide_lengths, wide_places, members, &type);
#endif
    return type;
}

/* Takes the steps up to a "//" or the end, and returns the rest. */
static const char *take_steps(const char *step, MPI_Datatype *type)
{
    MPI_Datatype given = *type;
    bool is_raw = false;
    for (; *step && *step != '/'; step += strcspn(step, "/"), step += *step == '/') {
        MPI_Datatype old = *type;
        if (is(step, "commit")) {
            MPI_Type_commit(type);
        } else if (is(step, "keep")) {
            kept[kept_count++] = (struct kept){given = *type, MPI_WIN_NULL};
        } else if (!(is_raw = is(step, "raw"))) {
            if ((*type = make_type(step, old)) == MPI_DATATYPE_NULL)
                MPI_Abort(MPI_COMM_WORLD, 2);
            if (old != given)
                MPI_Type_free(&old);
        }
    }
    if (!is_raw)
        MPI_Type_commit(type);
    return step + (*step == '/');
}

static void combine(void *in, void *out, int *length, MPI_Datatype *type)
{
    (void)in, (void)out, (void)length, (void)type;
}

static void on_error(MPI_Comm *communicator, int *code, ...)
{
    (void)communicator, (void)code;
}

/* Returns whether the step is for another kind than datatypes. */
static bool make_other(const char *step, MPI_Win *window)
{
    static union {
        MPI_Comm communicator;
        MPI_File file;
        MPI_Group group;
        MPI_Info info;
        MPI_Op op;
        MPI_Errhandler errhandler;
        int keyval;
        MPI_Request request;
    } made;
    const int n = number_of(step);
    char *buffer = NULL;
    if (is(step, "communicator")) {
        MPI_Comm_dup(MPI_COMM_WORLD, &made.communicator);
    } else if (is(step, "window")) {
        MPI_Win_create(ones, sizeof ones, 1, MPI_INFO_NULL, MPI_COMM_WORLD, window);
    } else if (is(step, "allocate")) {
        MPI_Win_allocate(n, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &buffer, window);
    } else if (is(step, "allocate_shared")) {
        MPI_Win_allocate_shared(n, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &buffer, window);
    } else if (is(step, "file")) {
        MPI_File_open(MPI_COMM_WORLD, "shapes.data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                      &made.file);
    } else if (is(step, "reference") || is(step, "group")) {
        MPI_Comm_group(MPI_COMM_WORLD, &made.group);
        MPI_Group world = made.group;
        if (is(step, "group")) {
            MPI_Group_incl(world, 1, adjacent, &made.group);
            MPI_Group_free(&world);
        }
    } else if (is(step, "info")) {
        MPI_Info_create(&made.info);
        for (char key[] = "key_a"; key[4] < 'a' + n; key[4]++)
            MPI_Info_set(made.info, key, "true");
    } else if (is(step, "hints")) {
        MPI_Comm_get_info(MPI_COMM_WORLD, &made.info);
    } else if (is(step, "op")) {
        MPI_Op_create(combine, 1, &made.op);
    } else if (is(step, "errhandler")) {
        MPI_Comm_create_errhandler(on_error, &made.errhandler);
    } else if (is(step, "keyval")) {
        MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &made.keyval, NULL);
    } else if (is(step, "request")) {
        MPI_Recv_init(NULL, 0, MPI_INT, 0, 0, MPI_COMM_SELF, &made.request);
    } else {
        return false;
    }
    if (buffer)
        memset(buffer, 1, n);
    return true;
}

static void make(int count, const char *steps)
{
    MPI_Datatype shared = MPI_DOUBLE;
    if (strstr(steps, "//")) {
        steps = take_steps(steps, &shared);
        kept[kept_count++] = (struct kept){shared, MPI_WIN_NULL};
    }
    while (count-- > 0) {
        struct kept own = {shared, MPI_WIN_NULL};
        if (!make_other(steps, &own.window))
            take_steps(steps, &own.type);
        kept[kept_count++] = own;
    }
}

static void free_oldest(int count)
{
    for (; count > 0 && freed_count < kept_count; count--, freed_count++)
        if (kept[freed_count].window != MPI_WIN_NULL)
            MPI_Win_free(&kept[freed_count].window);
        else
            MPI_Type_free(&kept[freed_count].type);
}

int main(int argc, char **argv)
{
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    prepare();
    long before = resident_bytes();
    for (int i = 1; i < argc; i++)
        if (strchr(argv[i], '*'))
            make(atoi(argv[i]), strchr(argv[i], '*') + 1);
        else if (is(argv[i], "free"))
            free_oldest(number_of(argv[i]));
        else if (is(argv[i], "wait"))
            getchar();
    if (rank == 0)
        printf("created %d resident %ld\n", kept_count, resident_bytes() - before);
    fflush(stdout);
    if (is(argv[argc - 1], "abort")) {
        MPI_Barrier(MPI_COMM_WORLD);
        _exit(0);
    }
    return MPI_Finalize();
}
