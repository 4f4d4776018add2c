"""Drops the file type that Get_view returns."""
from mpi4py import MPI

file = MPI.File.Open(MPI.COMM_SELF, "view.dat", MPI.MODE_CREATE | MPI.MODE_RDWR)
column = MPI.INT.Create_vector(2, 1, 2).Commit()
file.Set_view(0, MPI.INT, column)
column.Free()
file.Get_view()  # DROPPED
file.Close()
