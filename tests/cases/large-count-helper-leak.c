/* A helper returns a multi-gigabyte type built with the MPI-4 large-count calls, and its caller
 * uses the result inline without freeing it. Only sizes are queried, so no big buffer is needed. */
#include <mpi.h>

static MPI_Datatype huge_blocks(MPI_Count block_bytes)
{
    MPI_Datatype block, blocks;
    MPI_Type_contiguous_c(block_bytes, MPI_BYTE, &block);
    MPI_Type_vector_c(2, 1, 2, block, &blocks); /* LEAK */
    MPI_Type_free(&block);
    MPI_Type_commit(&blocks);
    return blocks;
}

int main(int argc, char **argv)
{
    int bad = 0;
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 8; i++) {
        MPI_Count block_bytes = ((MPI_Count)3 << 30) + i, bytes;
        MPI_Type_size_c(huge_blocks(block_bytes), &bytes);
        bad |= bytes != 2 * block_bytes;
    }
    MPI_Finalize();
    return bad;
}
