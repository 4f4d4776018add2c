// A function template keeps one type per element type in a local static and never frees it.
// Three instantiations share one source line; the live count stays flat after the first pass.
#include <array>
#include <mpi.h>

template <typename T> MPI_Datatype wire_type()
{
    static const MPI_Datatype cached = [] {
        MPI_Datatype made;
        MPI_Type_contiguous(sizeof(T), MPI_BYTE, &made); // LEAK
        MPI_Type_commit(&made);
        return made;
    }();
    return cached;
}

template <typename T> void share()
{
    T value{};
    MPI_Bcast(&value, 1, wire_type<T>(), 0, MPI_COMM_WORLD);
}

struct Probe {
    double where[3];
    int id;
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    for (int step = 0; step < 10; ++step) {
        share<Probe>();
        share<std::array<long, 2>>();
        share<std::array<float, 9>>();
    }
    MPI_Finalize();
}
