"""Each step drops a receive and a small send, and makes and ends 16 other requests."""
from mpi4py import MPI

self, out, into, never = MPI.COMM_WORLD, bytearray(4), bytearray(4), bytearray(4)
file = MPI.File.Open(self, "py.out", MPI.MODE_CREATE | MPI.MODE_RDWR)
for step in range(40):
    self.Irecv(never, 0, 9)  # UNMATCHED
    earlier = self.Isend(out, MPI.PROC_NULL)  # MPI gives it the same request as the next
    self.Isend(out, MPI.PROC_NULL)  # SMALL
    earlier.Wait()
    MPI.Request.Waitall([self.Irecv(into, 0, 0), self.Isend(out, 0)])
    pair = [self.Irecv(into, 0, 0), self.Isend(out, 0)]
    while any(pair):
        MPI.Request.Testsome(pair)
    receive, send = self.irecv(source=0, tag=0), self.isend({"step": step}, 0)
    send.wait()
    assert receive.wait() == {"step": step}
    assert MPI.Request.waitall([self.irecv(source=0, tag=0), self.isend(step, 0)])[0] == step
    send = self.issend(step, 0)
    assert self.mprobe(0, 0).irecv().wait() == step
    send.wait()
    kept = [self.Recv_init(into, 0, 0), self.Send_init(out, 0)]
    MPI.Prequest.Startall(kept)
    for request in kept:
        request.Wait()
        request.Free()
    self.Ibarrier().Wait()
    copy, request = self.Idup()
    request.Wait()
    copy.Free()
    file.Iwrite(out).Wait()
file.Close()
