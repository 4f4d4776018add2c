/* Calls every constructor that this MPI has, and prints a digest of each type. */
#include "trace_digest.h"

/* Removed from mpi.h, but still in the libraries. */
int old_hvector(int, int, MPI_Aint, MPI_Datatype, MPI_Datatype *) __asm__("MPI_Type_hvector");
int old_hindexed(int, int *, MPI_Aint *, MPI_Datatype, MPI_Datatype *) __asm__("MPI_Type_hindexed");
int old_struct(int, int *, MPI_Aint *, MPI_Datatype *, MPI_Datatype *) __asm__("MPI_Type_struct");

static int lengths[] = {1, 2, 3}, starts[] = {9, -4, 2};
static MPI_Aint offsets[] = {-64, 8, 200};
static int distributions[] = {MPI_DISTRIBUTE_BLOCK, MPI_DISTRIBUTE_CYCLIC, MPI_DISTRIBUTE_NONE};
static int blocks[] = {MPI_DISTRIBUTE_DFLT_DARG, 2, MPI_DISTRIBUTE_DFLT_DARG}, grid[] = {2, 3, 1};
static MPI_Datatype type, pair;

static void show_and_free(void)
{
    BUILT(type);
    MPI_Type_free(&type);
}

static void classic(MPI_Datatype *members)
{
    MPI_Type_vector(3, 2, -5, MPI_SHORT, &type);
    show_and_free();
    MPI_Type_create_hvector(2, 3, 100, pair, &type);
    show_and_free();
    MPI_Type_indexed(3, lengths, starts, MPI_DOUBLE, &type);
    show_and_free();
    MPI_Type_create_hindexed(3, lengths, offsets, MPI_FLOAT, &type);
    show_and_free();
    MPI_Type_create_indexed_block(3, 2, starts, pair, &type);
    show_and_free();
    MPI_Type_create_hindexed_block(3, 4, offsets, MPI_CHAR, &type);
    show_and_free();
    MPI_Type_create_struct(3, lengths, offsets, members, &type);
    show_and_free();
    MPI_Type_create_subarray(2, (int[]){6, 8}, (int[]){2, 3}, (int[]){1, 4}, MPI_ORDER_FORTRAN,
                             MPI_INT, &type);
    show_and_free();
    MPI_Type_create_darray(6, 4, 3, (int[]){4, 12, 2}, distributions, blocks, grid, MPI_ORDER_C,
                           MPI_SHORT, &type);
    show_and_free();
    MPI_Type_create_resized(pair, -8, 5000000000, &type);
    show_and_free();
    MPI_Type_dup(pair, &type);
    show_and_free();
    old_hvector(2, 1, 24, MPI_LONG, &type);
    show_and_free();
    old_hindexed(3, lengths, offsets, MPI_BYTE, &type);
    show_and_free();
    old_struct(2, lengths, offsets, members, &type);
    show_and_free();
}

static void large_counts(MPI_Datatype *members)
{
#if MPI_VERSION >= 4
    MPI_Count counts[] = {1, 2, 3}, places[] = {9, -4, 2}, bytes[] = {-64, 8, 200}, large[4];
    MPI_Type_contiguous_c(3000000000, MPI_BYTE, &type);
    show_and_free();
    MPI_Type_vector_c(3, 2, 7, MPI_SHORT, &type);
    show_and_free();
    MPI_Type_create_hvector_c(2, 3, 96, pair, &type);
    BUILT(type);
    MPI_Datatype inner;
    MPI_Type_get_contents_c(type, 0, 0, 4, 1, NULL, NULL, large, &inner);
    BUILT(inner);
    MPI_Type_free(&inner);
    MPI_Type_free(&type);
    MPI_Type_indexed_c(3, counts, places, MPI_DOUBLE, &type);
    show_and_free();
    MPI_Type_create_hindexed_c(3, counts, bytes, MPI_FLOAT, &type);
    show_and_free();
    MPI_Type_create_indexed_block_c(3, 2, places, pair, &type);
    show_and_free();
    MPI_Type_create_hindexed_block_c(3, 4, bytes, MPI_CHAR, &type);
    show_and_free();
    MPI_Type_create_struct_c(3, counts, bytes, members, &type);
    show_and_free();
    MPI_Type_create_subarray_c(2, (MPI_Count[]){6, 8}, (MPI_Count[]){2, 3}, (MPI_Count[]){1, 4},
                               MPI_ORDER_C, MPI_INT, &type);
    show_and_free();
    MPI_Type_create_darray_c(6, 1, 3, (MPI_Count[]){4, 12, 2}, distributions, blocks, grid,
                             MPI_ORDER_FORTRAN, MPI_SHORT, &type);
    show_and_free();
    MPI_Type_create_resized_c(pair, 4, 40, &type);
    show_and_free();
#else
    (void)members;
#endif
}

static void oddities(MPI_Datatype *members)
{
    int scattered[300], integers[4];
    MPI_Aint addresses[3];
    MPI_Datatype parts[3], fortran[3];
    for (int i = 0; i < 300; i++)
        scattered[i] = i * 7 % 1009;
    MPI_Type_create_indexed_block(300, 1, scattered, MPI_CHAR, &type);
    MPI_Type_set_name(type, "a \"name\" \\ */ ?\?/ \033[2J\n\303\251");
    show_and_free();
    MPI_Type_indexed(0, lengths, NULL, MPI_INT, &type);
    show_and_free();

    MPI_Type_create_f90_real(6, MPI_UNDEFINED, &fortran[0]);
    MPI_Type_create_f90_complex(12, 30, &fortran[1]);
    MPI_Type_create_f90_integer(4, &fortran[2]);
    MPI_Type_create_struct(3, lengths, offsets, fortran, &type);
    show_and_free();

    MPI_Type_create_struct(3, lengths, offsets, members, &type);
    BUILT(type);
    MPI_Type_get_contents(type, 4, 3, 3, integers, addresses, parts);
    BUILT(parts[1]);
    MPI_Type_free(&type);
    MPI_Type_contiguous(3, parts[1], &type);
    show_and_free();
    MPI_Type_free(&parts[1]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    MPI_Type_contiguous(2, MPI_INT, &pair); /* the pair */
    BUILT(pair);
    MPI_Datatype members[] = {MPI_DOUBLE_INT, pair, MPI_UINT16_T};
    classic(members);
    large_counts(members);
    oddities(members);
    MPI_Type_free(&pair);
    return MPI_Finalize();
}
