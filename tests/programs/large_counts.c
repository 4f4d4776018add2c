/* Uses the large-count routines wherever their names exist, as mpi4py does, and checks each type
 * against the older routine's. */
#include <mpi.h>
#include <stdio.h>

#define WEAK(name) extern int wide_##name() __asm__("MPI_Type_" #name "_c") __attribute__((weak))
WEAK(vector);
WEAK(indexed);
WEAK(create_struct);
WEAK(create_subarray);
WEAK(get_contents);

typedef MPI_Count wide;

static void compare_and_free(MPI_Datatype types[2])
{
    MPI_Aint lower[2], extent[2];
    int size[2];
    for (int i = 0; i < 2; i++) {
        MPI_Type_get_true_extent(types[i], &lower[i], &extent[i]);
        MPI_Type_size(types[i], &size[i]);
        MPI_Type_free(&types[i]);
    }
    puts(lower[0] == lower[1] && extent[0] == extent[1] && size[0] == size[1] ? "same" : "other");
}

int main(int argc, char **argv)
{
    MPI_Datatype types[2], members[] = {MPI_INT, MPI_DOUBLE}, outer, inner;
    MPI_Init(&argc, &argv);
    wide_vector((wide)3, (wide)2, (wide)-5, MPI_SHORT, &types[0]);
    MPI_Type_vector(3, 2, -5, MPI_SHORT, &types[1]);
    compare_and_free(types);
    wide_indexed((wide)2, (wide[]){1, 3}, (wide[]){7, -2}, MPI_INT, &types[0]);
    MPI_Type_indexed(2, (int[]){1, 3}, (int[]){7, -2}, MPI_INT, &types[1]);
    compare_and_free(types);
    wide_create_struct((wide)2, (wide[]){1, 3}, (wide[]){0, 5000000000}, members, &types[0]);
    MPI_Type_create_struct(2, (int[]){1, 3}, (MPI_Aint[]){0, 5000000000}, members, &types[1]);
    compare_and_free(types);
    wide_create_subarray(2, (wide[]){6, 8}, (wide[]){2, 3}, (wide[]){1, 4}, MPI_ORDER_C, MPI_INT,
                         &types[0]);
    MPI_Type_create_subarray(2, (int[]){6, 8}, (int[]){2, 3}, (int[]){1, 4}, MPI_ORDER_C, MPI_INT,
                             &types[1]);
    MPI_Type_contiguous(9, types[1], &outer);
    compare_and_free(types);

    int count = 0;
    wide_get_contents(outer, (wide)1, (wide)0, (wide)0, (wide)1, &count, NULL, NULL, &inner);
    printf("%d\n", count);
    printf("%d\n", wide_vector((wide)1 << 32, (wide)1, (wide)1, MPI_INT, types) == MPI_ERR_COUNT);
    MPI_Type_free(&outer);

    /* One line, until it has long had the fast path. Only its last length is too large. */
    int result, size = 0;
    wide length = 0;
    do {
        length = length < 1000 ? length + 1 : (wide)1 << 32;
        result = wide_indexed((wide)2, (wide[]){1, length}, (wide[]){0, 8}, MPI_CHAR, types);
        if (result == MPI_SUCCESS) {
            MPI_Type_size(types[0], &size);
            MPI_Type_free(types);
        }
    } while (result == MPI_SUCCESS && size == 1 + length);
    printf("%d %d\n", size, result == MPI_ERR_COUNT);
    return MPI_Finalize();
}
