// Makes two handles of each kind but datatypes through MPI's own C++ bindings, and frees one.
#include <mpi.h>

static void combine(const void *, void *, int, const MPI::Datatype &)
{
}

static void on_error(MPI::Comm &, int *, ...)
{
}

int main()
{
    static double memory[2];
    const int mode = MPI::MODE_CREATE | MPI::MODE_RDWR;
    MPI::Intracomm comm;
    MPI::Win window[2];
    MPI::File file;
    MPI::Group group;
    MPI::Info info;
    MPI::Op op;
    MPI::Errhandler handler;
    int key = 0;
    MPI::Init();
    for (int i = 0; i < 2; i++) {
        comm = MPI::COMM_WORLD.Dup();                                              // communicator:
        window[i] = MPI::Win::Create(&memory[i], 8, 1, MPI::INFO_NULL, comm);      // window:
        file = MPI::File::Open(comm, "cxx.out", mode, MPI::INFO_NULL);             // file:
        group = MPI::COMM_WORLD.Get_group();                                       // group:
        info = MPI::Info::Create();                                                // info:
        op.Init(combine, true);                                                    // op:
        handler = MPI::Comm::Create_errhandler(on_error);                          // errhandler:
        key = comm.Create_keyval(comm.NULL_COPY_FN, comm.NULL_DELETE_FN, nullptr); // keyval:
    }
    file.Close();
    window[0].Free();
    window[1].Free();
    comm.Free();
    group.Free();
    info.Free();
    op.Free();
    handler.Free();
    MPI::Comm::Free_keyval(key);
    MPI::Finalize();
}
