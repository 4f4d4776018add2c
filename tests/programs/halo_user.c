/* Leaks only through halo_library.c. */
#include <mpi.h>

void halo_exchange(void);

static void step(void)
{
    halo_exchange(); /* LEAD */
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int i = 0; i < 5; i++)
        step();
    return MPI_Finalize();
}
