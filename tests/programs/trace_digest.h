/* Prints what tells one datatype from another: its size, its extents and the bytes that it packs.
 * A traced program and the one that is written from its trace both call BUILT on each new type. */
#include <mpi.h>
#include <stdio.h>

#define BUILT(type) print_digest(&(type))

static void print_digest(MPI_Datatype *type)
{
    static unsigned char memory[1 << 16], packed[1 << 16];
    MPI_Count size, lower, extent, true_lower, true_extent;
    int length = 0;
    for (unsigned i = 0; i < sizeof memory; i++)
        memory[i] = (unsigned char)(i * 2654435761U >> 13);
    MPI_Type_commit(type);
    MPI_Type_size_x(*type, &size);
    MPI_Type_get_extent_x(*type, &lower, &extent);
    MPI_Type_get_true_extent_x(*type, &true_lower, &true_extent);
    if (true_extent < (MPI_Count)sizeof memory / 2)
        MPI_Pack(memory + sizeof memory / 2, 1, *type, packed, sizeof packed, &length,
                 MPI_COMM_SELF);
    printf("size %lld extent %lld %lld true %lld %lld packed ", (long long)size, (long long)lower,
           (long long)extent, (long long)true_lower, (long long)true_extent);
    for (int i = 0; i < length; i++)
        printf("%02x", packed[i]);
    printf("\n");
}
