/* Makes 401 types, writes a file through one, and leaves 100. It can be a plugin too. */
#include <mpi.h>

static void write_through_view(void)
{
    MPI_File file;
    MPI_Datatype tile;
    MPI_Type_create_subarray(2, (int[]){4, 4}, (int[]){2, 2}, (int[]){1, 1}, MPI_ORDER_C, MPI_INT,
                             &tile);
    MPI_Type_commit(&tile);
    MPI_File_open(MPI_COMM_SELF, "everyday.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL,
                  &file);
    MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, (int[]){1, 2, 3, 4}, 4, MPI_INT, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&tile);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 200; i++) {
        MPI_Datatype row, column;
        MPI_Type_contiguous(8, MPI_INT, &row); /* ROW */
        MPI_Type_vector(8, 1, 8, MPI_INT, &column);
        MPI_Type_commit(&column);
        MPI_Type_free(&column);
        if (i % 2)
            MPI_Type_free(&row);
    }
    write_through_view();
    return MPI_Finalize();
}
