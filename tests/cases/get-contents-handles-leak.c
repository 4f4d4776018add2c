/* Decodes a struct type repeatedly and never frees the one derived member it gets back. The other
 * members (named, pair, precision-matched) need no free. The member's first handle is freed early.
 */
#include <mpi.h>

static int member_bytes(MPI_Datatype record)
{
    int ints[5], total = 0;
    MPI_Aint offsets[4];
    MPI_Datatype members[4];
    MPI_Type_get_contents(record, 5, 4, 4, ints, offsets, members); /* LEAK */
    for (int i = 0; i < ints[0]; i++) {
        int bytes;
        MPI_Type_size(members[i], &bytes);
        total += bytes * ints[i + 1];
    }
    return total;
}

int main(int argc, char **argv)
{
    int lengths[4] = {1, 1, 1, 1}, bytes, bad = 0;
    MPI_Aint offsets[4] = {0, 16, 32, 48};
    MPI_Datatype members[4] = {MPI_INT, MPI_DOUBLE_INT}, record;
    MPI_Init(&argc, &argv);
    MPI_Type_create_f90_integer(9, &members[2]);
    MPI_Type_vector(3, 1, 2, MPI_DOUBLE, &members[3]);
    MPI_Type_create_struct(4, lengths, offsets, members, &record);
    MPI_Type_free(&members[3]);
    MPI_Type_commit(&record);
    MPI_Type_size(record, &bytes);
    for (int i = 0; i < 12; i++)
        bad |= member_bytes(record) != bytes;
    MPI_Type_free(&record);
    MPI_Finalize();
    return bad;
}
