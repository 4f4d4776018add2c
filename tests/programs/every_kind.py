"""Makes two handles of each kind but datatypes and errhandlers, and frees one. With an argument,
another thread runs Python meanwhile."""
import sys
import threading

from mpi4py import MPI

done = threading.Event()
if sys.argv[1:]:
    threading.Thread(target=done.wait).start()
windows = []
for _ in range(2):
    comm = MPI.COMM_WORLD.Dup()  # communicator:
    windows.append(MPI.Win.Allocate(8, comm=comm))  # window:
    file = MPI.File.Open(comm, "py.out", MPI.MODE_CREATE | MPI.MODE_RDWR)  # file:
    group = comm.group  # group:
    info = MPI.Info.Create()  # info:
    op = MPI.Op.Create(lambda *_: None)  # op:
    key = MPI.Comm.Create_keyval()  # keyval:
file.Close()
for handle in (*windows, comm, group, info, op):
    handle.Free()
MPI.Comm.Free_keyval(key)
done.set()
