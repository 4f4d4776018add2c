/* With -DLIBRARY, a library that keeps a communicator for each solver. Without, a program that
 * makes solvers until MPI has no communicator left. */
#include <mpi.h>

void solver_create(MPI_Comm *own);

#ifdef LIBRARY
void solver_create(MPI_Comm *own)
{
    MPI_Comm_dup(MPI_COMM_SELF, own);
}
#else
static void solve(void)
{
    MPI_Comm own;
    solver_create(&own);
}

int main(int argc, char **argv)
{
    MPI_Comm rows, columns;
    MPI_Init(&argc, &argv);
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &rows);
    MPI_Comm_split(MPI_COMM_WORLD, 0, 0, &columns);
    for (int step = 0; step < 3000; step++)
        solve();
    return MPI_Finalize();
}
#endif
