/* Queries the file view before each collective write and never frees the derived file type it
 * gets back. The returned element type is predefined; the I/O layer also makes its own types. */
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

static MPI_Offset view_start(MPI_File file)
{
    MPI_Offset start;
    MPI_Datatype element, tiling;
    char representation[MPI_MAX_DATAREP_STRING];
    MPI_File_get_view(file, &start, &element, &tiling, representation); /* LEAK */
    return start;
}

int main(int argc, char **argv)
{
    int rank, id = (int)getpid(), values[8] = {0}, bad = 0;
    char path[64];
    MPI_Datatype half;
    MPI_File file;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&id, 1, MPI_INT, 0, MPI_COMM_WORLD);
    snprintf(path, sizeof path, "view-%d.tmp", id);
    if (MPI_File_open(MPI_COMM_WORLD, path,
                      MPI_MODE_CREATE | MPI_MODE_RDWR | MPI_MODE_DELETE_ON_CLOSE, MPI_INFO_NULL,
                      &file) != MPI_SUCCESS)
        MPI_Abort(MPI_COMM_WORLD, 2);

    int whole[2] = {4, 4}, part[2] = {4, 2}, origin[2] = {0, 2 * rank};
    MPI_Type_create_subarray(2, whole, part, origin, MPI_ORDER_C, MPI_INT, &half);
    MPI_Type_commit(&half);
    MPI_File_set_view(file, 0, MPI_INT, half, "native", MPI_INFO_NULL);
    MPI_Type_free(&half);

    for (int frame = 0; frame < 3; frame++) {
        bad |= view_start(file) != 0;
        bad |= MPI_File_write_all(file, values, 8, MPI_INT, MPI_STATUS_IGNORE) != MPI_SUCCESS;
    }
    MPI_File_close(&file);
    MPI_Finalize();
    return bad;
}
