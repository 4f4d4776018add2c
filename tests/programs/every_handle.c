/* every_handle ROUNDS, on 2 ranks: makes and frees a handle with each constructor and getter that
 * its MPI has, but for those of datatypes and of other jobs. Rank 0 prints the name of each call
 * that gave it a handle to free. */
#define OMPI_OMIT_MPI1_COMPAT_DECLS 0
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

#define WORLD MPI_COMM_WORLD
#define NO_INFO MPI_INFO_NULL

static int rank;

static void tell(const char *call)
{
    if (rank == 0)
        puts(call);
}

#define MAKE(call, ...) (call(__VA_ARGS__), tell(#call))

static void combine(void *in, void *out, int *length, MPI_Datatype *type)
{
    (void)in, (void)out, (void)length, (void)type;
}

#define HANDLER(name, type)                                                                        \
    static void name(type *handle, int *code, ...)                                                 \
    {                                                                                              \
        (void)handle, (void)code;                                                                  \
    }
// NOLINTBEGIN(bugprone-macro-parentheses)
HANDLER(on_comm_error, MPI_Comm)
HANDLER(on_win_error, MPI_Win)
HANDLER(on_file_error, MPI_File)

static void communicators(void)
{
    MPI_Comm made[16], *next = made, none;
    MPI_Group all;
    MPI_Request request;
    int two = 2, yes = 1, one = 1, other = 1 - rank;
    MAKE(MPI_Comm_group, WORLD, &all);
    MAKE(MPI_Comm_dup, WORLD, next++);
    MAKE(MPI_Comm_dup_with_info, WORLD, NO_INFO, next++);
    MAKE(MPI_Comm_idup, WORLD, next++, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    MAKE(MPI_Comm_create, WORLD, all, next++);
    MAKE(MPI_Comm_create_group, WORLD, all, 7, next++);
    MAKE(MPI_Comm_split, WORLD, 0, 0, next++);
    MAKE(MPI_Comm_split_type, WORLD, MPI_COMM_TYPE_SHARED, 0, NO_INFO, next++);
    MAKE(MPI_Cart_create, WORLD, 1, &two, &yes, 0, next++);
    MAKE(MPI_Cart_sub, next[-1], &yes, next);
    next++;
    MAKE(MPI_Graph_create, WORLD, 2, (int[]){1, 2}, (int[]){1, 0}, 0, next++);
    /* It has no edges, since MVAPICH 4.1 hangs on one that leads to another rank. */
    MAKE(MPI_Dist_graph_create, WORLD, 0, &rank, &one, &other, &one, NO_INFO, 0, next++);
    MAKE(MPI_Dist_graph_create_adjacent, WORLD, 1, &other, &one, 1, &other, &one, NO_INFO, 0,
         next++);
    MAKE(MPI_Intercomm_create, MPI_COMM_SELF, 0, WORLD, other, 9, next);
    MPI_Group_free(&all);
    MAKE(MPI_Comm_remote_group, *next, &all);
    MPI_Group_free(&all);
    MAKE(MPI_Intercomm_merge, *next, rank, next + 1);
    next += 2;
    MPI_Comm_split(WORLD, MPI_UNDEFINED, 0, &none);
    MPI_Comm_create(WORLD, MPI_GROUP_EMPTY, &none);
    MPI_Comm_get_parent(&none);
    while (--next > made)
        MPI_Comm_free(next);
    MPI_Comm_disconnect(next);
}

static void groups(void)
{
    MPI_Group all, made[8], *next = made, empty;
    int first = 0, range[1][3] = {{0, 0, 1}};
    MAKE(MPI_Comm_group, WORLD, &all);
    MAKE(MPI_Comm_group, WORLD, next++);
    MAKE(MPI_Group_incl, all, 1, &first, next++);
    MAKE(MPI_Group_excl, all, 1, &first, next++);
    MAKE(MPI_Group_range_incl, all, 1, range, next++);
    MAKE(MPI_Group_range_excl, all, 1, range, next++);
    MAKE(MPI_Group_union, all, made[1], next++);
    MAKE(MPI_Group_intersection, all, made[1], next++);
    MAKE(MPI_Group_difference, all, made[1], next++);
    MPI_Group_difference(all, all, &empty);
    MPI_Group_free(&empty);
    MPI_Group_incl(all, 0, &first, &empty);
    MPI_Group_free(&all);
    while (next-- > made)
        MPI_Group_free(next);
}

static void windows(void)
{
    static double memory[8];
    MPI_Win made[4];
    MPI_Group group;
    MPI_Info info;
    MPI_Errhandler own, got;
    void *base;
    int key;
    MAKE(MPI_Win_create, memory, sizeof memory, 1, NO_INFO, WORLD, &made[0]);
    MAKE(MPI_Win_allocate, 8, 1, NO_INFO, WORLD, &base, &made[1]);
    MAKE(MPI_Win_allocate_shared, 8, 1, NO_INFO, WORLD, &base, &made[2]);
    MAKE(MPI_Win_create_dynamic, NO_INFO, WORLD, &made[3]);
    MAKE(MPI_Win_get_group, made[0], &group);
    MAKE(MPI_Win_get_info, made[0], &info);
    MAKE(MPI_Win_create_errhandler, on_win_error, &own);
    MPI_Win_set_errhandler(made[0], own);
    MAKE(MPI_Win_get_errhandler, made[0], &got);
    MAKE(MPI_Win_create_keyval, MPI_WIN_NULL_COPY_FN, MPI_WIN_NULL_DELETE_FN, &key, NULL);
    for (int i = 0; i < 4; i++)
        MPI_Win_free(&made[i]);
    MPI_Group_free(&group);
    MPI_Info_free(&info);
    MPI_Errhandler_free(&own);
    MPI_Errhandler_free(&got);
    MPI_Win_free_keyval(&key);
}

static void files(void)
{
    MPI_File file, missing;
    MPI_Group group;
    MPI_Info info;
    MPI_Errhandler own, got;
    MPI_File_open(WORLD, "no/such/file", MPI_MODE_RDONLY, NO_INFO, &missing);
    MAKE(MPI_File_open, WORLD, "every.out", MPI_MODE_CREATE | MPI_MODE_RDWR, NO_INFO, &file);
    MPI_File_write_at_all(file, rank * sizeof rank, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_write_ordered(file, &rank, 1, MPI_INT, MPI_STATUS_IGNORE);
    MAKE(MPI_File_get_group, file, &group);
    MAKE(MPI_File_get_info, file, &info);
    MAKE(MPI_File_create_errhandler, on_file_error, &own);
    MPI_File_set_errhandler(file, own);
    MAKE(MPI_File_get_errhandler, file, &got);
    MPI_File_close(&file);
    MPI_Group_free(&group);
    MPI_Info_free(&info);
    MPI_Errhandler_free(&own);
    MPI_Errhandler_free(&got);
}

static void small_handles(void)
{
    MPI_Info infos[3];
    MPI_Op op;
    MPI_Errhandler first, own;
    int keys[3];
    MAKE(MPI_Info_create, &infos[0]);
    MAKE(MPI_Info_dup, infos[0], &infos[1]);
    MAKE(MPI_Comm_get_info, WORLD, &infos[2]);
    for (int i = 0; i < 3; i++)
        MPI_Info_free(&infos[i]);
    MAKE(MPI_Op_create, combine, 1, &op);
    MPI_Op_free(&op);

    MPI_Comm_get_errhandler(WORLD, &first);
    MAKE(MPI_Comm_create_errhandler, on_comm_error, &own);
    MPI_Comm_set_errhandler(WORLD, own);
    MPI_Errhandler_free(&own);
    MAKE(MPI_Comm_get_errhandler, WORLD, &own);
    MPI_Errhandler_free(&own);
#ifndef MPI_ABI_VERSION
    MAKE(MPI_Errhandler_get, WORLD, &own);
    MPI_Errhandler_free(&own);
    MAKE(MPI_Errhandler_create, on_comm_error, &own);
    MPI_Errhandler_free(&own);
#endif
    MPI_Comm_set_errhandler(WORLD, first);
    MPI_Errhandler_free(&first);

    MAKE(MPI_Comm_create_keyval, MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keys[0], NULL);
    MAKE(MPI_Type_create_keyval, MPI_TYPE_NULL_COPY_FN, MPI_TYPE_NULL_DELETE_FN, &keys[1], NULL);
    MAKE(MPI_Keyval_create, MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, &keys[2], NULL);
    MPI_Comm_free_keyval(&keys[0]);
    MPI_Type_free_keyval(&keys[1]);
    MPI_Keyval_free(&keys[2]);
}

#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
HANDLER(on_session_error, MPI_Session)

static void sessions(MPI_Session session)
{
    MPI_Comm made[2];
    MPI_Request request;
    MPI_Group group;
    MPI_Info infos[3];
    MPI_Errhandler own, got;
    MAKE(MPI_Comm_idup_with_info, WORLD, NO_INFO, &made[0], &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // NOLINT(clang-analyzer-optin.mpi.MPI-Checker)
    MAKE(MPI_Group_from_session_pset, session, "mpi://WORLD", &group);
    MAKE(MPI_Comm_create_from_group, group, "all", NO_INFO, MPI_ERRORS_RETURN, &made[1]);
    MAKE(MPI_Info_create_env, 0, NULL, &infos[0]);
    MAKE(MPI_Session_get_info, session, &infos[1]);
    MAKE(MPI_Session_get_pset_info, session, "mpi://WORLD", &infos[2]);
    MAKE(MPI_Session_create_errhandler, on_session_error, &own);
    MPI_Session_set_errhandler(session, own);
    MAKE(MPI_Session_get_errhandler, session, &got);
    MPI_Session_set_errhandler(session, MPI_ERRORS_RETURN);
    for (int i = 0; i < 3; i++)
        MPI_Info_free(&infos[i]);
    MPI_Errhandler_free(&own);
    MPI_Errhandler_free(&got);
    MPI_Group_free(&group);
    MPI_Comm_free(&made[0]);
    MPI_Comm_free(&made[1]);
}
#endif
// NOLINTEND(bugprone-macro-parentheses)

#if MPI_VERSION >= 4
static void combine_many(void *in, void *out, MPI_Count *length, MPI_Datatype *type)
{
    (void)in, (void)out, (void)length, (void)type;
}

static void large_counts(void)
{
    static double memory[8];
    MPI_Win made[3];
    MPI_Op op;
    void *base;
    MAKE(MPI_Win_create_c, memory, sizeof memory, 1, NO_INFO, WORLD, &made[0]);
    MAKE(MPI_Win_allocate_c, 8, 1, NO_INFO, WORLD, &base, &made[1]);
    MAKE(MPI_Win_allocate_shared_c, 8, 1, NO_INFO, WORLD, &base, &made[2]);
    for (int i = 0; i < 3; i++)
        MPI_Win_free(&made[i]);
    MAKE(MPI_Op_create_c, combine_many, 1, &op);
    MPI_Op_free(&op);
#if MPI_VERSION >= 5
    MPI_Info info;
    MAKE(MPI_Get_hw_resource_info, &info);
    MPI_Info_free(&info);
#endif
}
#endif

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    long rounds = strtol(argv[1], NULL, 10);
    for (long round = 0; round < rounds; round++) {
        communicators();
        groups();
        small_handles();
    }
    windows();
    files();
#if MPI_VERSION >= 4
    large_counts();
#endif
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
    MPI_Session session;
    MPI_Session_init(NO_INFO, MPI_ERRORS_RETURN, &session);
    sessions(session);
    MPI_Session_finalize(&session);
#endif
    return MPI_Finalize();
}
