// Makes one type in each kind of C++ function.
#define MPICH_SKIP_MPICXX
#include <mpi.h>

static MPI_Datatype made;
static volatile int calls; // counted after each call, so that none becomes a jump

namespace grid
{
template <typename T, int N> struct Halo {
    void exchange(const T *, long) const
    {
        MPI_Type_contiguous(N, MPI_DOUBLE, &made); // METHOD
        calls = calls + 1;
    }
};

struct Row {
    Row()
    {
        MPI_Type_contiguous(4, MPI_INT, &made); // CONSTRUCTOR
        calls = calls + 1;
    }
    void operator()(int width)
    {
        MPI_Type_contiguous(width, MPI_INT, &made); // OPERATOR
        calls = calls + 1;
    }
};
} // namespace grid

template <typename T> int describe()
{
    return MPI_Type_contiguous(6, MPI_INT, &made) + calls; // LONG
}

namespace
{
void local_helper()
{
    MPI_Type_contiguous(7, MPI_INT, &made); // HIDDEN
    calls = calls + 1;
}
} // namespace

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    grid::Halo<double, 3>().exchange(nullptr, 0);
    grid::Row row;
    row(5);
    describe<grid::Halo<grid::Halo<grid::Halo<unsigned long, 1>, 2>, 3>>();
    local_helper();
    auto closure = [](int width) {
        MPI_Type_contiguous(width, MPI_INT, &made); // LAMBDA
        calls = calls + 1;
    };
    closure(8);
    return MPI_Finalize();
}
