// Through MPI's own C++ bindings, each step drops a receive and a small send, and makes and ends 11
// other requests.
#include <mpi.h>

static int on_query(void *, MPI::Status &)
{
    return MPI::SUCCESS;
}

static int on_free(void *)
{
    return MPI::SUCCESS;
}

static int on_cancel(void *, bool)
{
    return MPI::SUCCESS;
}

int main()
{
    static int out, in, never;
    MPI::Init();
    MPI::Intracomm &self = MPI::COMM_WORLD;
    MPI::File file =
        MPI::File::Open(self, "cxx.out", MPI::MODE_CREATE | MPI::MODE_RDWR, MPI::INFO_NULL);
    for (int step = 0; step < 40; step++) {
        self.Irecv(&never, 1, MPI::INT, 0, 9); // UNMATCHED
        // MPI gives these two sends the same request.
        MPI::Request earlier = self.Isend(&out, 1, MPI::INT, MPI::PROC_NULL, 0);
        self.Isend(&out, 1, MPI::INT, MPI::PROC_NULL, 0); // SMALL
        earlier.Wait();
        for (int way = 0; way < 3; way++) {
            MPI::Request pair[] = {self.Irecv(&in, 1, MPI::INT, 0, 0),
                                   self.Isend(&out, 1, MPI::INT, 0, 0)};
            if (way == 0)
                MPI::Request::Waitall(2, pair);
            while (way == 1 && MPI::Request::Waitany(2, pair) != MPI::UNDEFINED)
                continue;
            while (way == 2 && !(pair[0].Test() && pair[1].Test()))
                continue;
        }
        MPI::Prequest kept[] = {self.Recv_init(&in, 1, MPI::INT, 0, 0),
                                self.Send_init(&out, 1, MPI::INT, 0, 0)};
        MPI::Prequest::Startall(2, kept);
        for (MPI::Prequest &request : kept) {
            request.Wait();
            request.Free();
        }
        file.Iwrite(&out, 1, MPI::INT).Wait();
        MPI::Grequest own;
        own = own.Start(on_query, on_free, on_cancel, nullptr);
        own.Complete();
        own.Wait();
    }
    file.Close();
    MPI::Finalize();
}
