// Collective I/O makes MPI build, decode and free many types of its own. None is the program's.
#include <mpi.h>

int main(int argc, char **argv)
{
    int rank, block[16] = {0};
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int round = 0; round < 5; round++) {
        MPI_Datatype tile;
        MPI_File file;
        MPI_Type_create_subarray(2, (int[]){4, 8}, (int[]){4, 4}, (int[]){0, 4 * rank}, MPI_ORDER_C,
                                 MPI_INT, &tile);
        MPI_Type_commit(&tile);
        MPI_File_open(MPI_COMM_WORLD, "tiles.dat", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                      &file);
        MPI_File_set_view(file, 0, MPI_INT, tile, "native", MPI_INFO_NULL);
        MPI_Type_free(&tile);
        MPI_File_write_at_all(file, 0, block, 16, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_read_at_all(file, 0, block, 16, MPI_INT, MPI_STATUS_IGNORE);
        MPI_File_close(&file);
    }
    return MPI_Finalize();
}
