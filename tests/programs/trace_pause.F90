! Makes three types, the second while the trace is paused. -DF08 picks mpi_f08.
program pausing
#ifdef F08
  use mpi_f08
  implicit none
  type(MPI_Datatype) :: made
#else
  use mpi
  implicit none
  integer :: made
#endif
  integer :: error

  call MPI_Init(error)
  call MPI_Type_vector(1, 2, 3, MPI_REAL, made, error) ! before the pause
  call MPI_Pcontrol(0)
  call MPI_Type_contiguous(2, MPI_REAL, made, error)
  call MPI_Pcontrol(1)
  call MPI_Type_create_subarray(2, [4, 6], [2, 3], [0, 1], MPI_ORDER_FORTRAN, MPI_INTEGER, &
                                made, error)
  call MPI_Type_free(made, error)
  call MPI_Finalize(error)
end program pausing
