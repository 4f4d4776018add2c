/* Clean. Types pile up in a cache and are freed in one sweep whenever it fills, as a garbage
 * collector would do. The live count climbs to 64 and drops to 0 ten times; no alert is due. */
#include <mpi.h>

enum {
    CAPACITY = 64,
    SWEEPS = 10
};
static MPI_Datatype cache[CAPACITY];
static int held;

static void sweep(void)
{
    while (held > 0)
        MPI_Type_free(&cache[--held]);
}

static MPI_Datatype layout_for(int step)
{
    int picks[2] = {0, 1 + step % 15};
    if (held == CAPACITY)
        sweep();
    MPI_Type_create_indexed_block(2, 1, picks, MPI_INT, &cache[held]);
    MPI_Type_commit(&cache[held]);
    return cache[held++];
}

int main(int argc, char **argv)
{
    int values[16] = {0};
    char out[64];
    MPI_Init(&argc, &argv);
    for (int step = 0; step < CAPACITY * SWEEPS; step++) {
        int used = 0;
        MPI_Pack(values, 1, layout_for(step), out, sizeof out, &used, MPI_COMM_SELF);
    }
    sweep();
    MPI_Finalize();
    return 0;
}
