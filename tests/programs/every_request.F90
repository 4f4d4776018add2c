! Each step drops a receive and a small send, and makes and ends 22 other requests. Define F08 or
! USE_MPI, or neither for mpif.h.
#ifdef F08
#define HANDLE(name) type(name)
#else
#define HANDLE(name) integer
#endif
program every_request
#if defined(F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  implicit none
#if !defined(F08) && !defined(USE_MPI)
  include 'mpif.h'
#endif
  HANDLE(MPI_Request) :: pair(2), dropped, earlier
  HANDLE(MPI_Comm) :: self, copy
  HANDLE(MPI_File) :: file
  integer :: step, way, error, out(1) = 1, in(1), never(1), which, indices(2)
  logical :: done
  call MPI_Init(error)
  self = MPI_COMM_WORLD
  call MPI_File_open(self, 'f.out', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, error)
  do step = 1, 40
    call MPI_Irecv(never, 1, MPI_INTEGER, 0, 9, self, dropped, error) ! UNMATCHED
    ! MPI gives these two sends the same request.
    call MPI_Isend(out, 1, MPI_INTEGER, MPI_PROC_NULL, 0, self, earlier, error)
    call MPI_Isend(out, 1, MPI_INTEGER, MPI_PROC_NULL, 0, self, dropped, error) ! SMALL
    call MPI_Wait(earlier, MPI_STATUS_IGNORE, error)
    do way = 1, 8
      call MPI_Irecv(in, 1, MPI_INTEGER, 0, 0, self, pair(1), error)
      call MPI_Isend(out, 1, MPI_INTEGER, 0, 0, self, pair(2), error)
      do while (pair(1) /= MPI_REQUEST_NULL .or. pair(2) /= MPI_REQUEST_NULL)
        which = merge(1, 2, pair(1) /= MPI_REQUEST_NULL)
        if (way == 1) call MPI_Wait(pair(which), MPI_STATUS_IGNORE, error)
        if (way == 2) call MPI_Test(pair(which), done, MPI_STATUS_IGNORE, error)
        if (way == 3) call MPI_Waitall(2, pair, MPI_STATUSES_IGNORE, error)
        if (way == 4) call MPI_Testall(2, pair, done, MPI_STATUSES_IGNORE, error)
        if (way == 5) call MPI_Waitany(2, pair, which, MPI_STATUS_IGNORE, error)
        if (way == 6) call MPI_Testany(2, pair, which, done, MPI_STATUS_IGNORE, error)
        if (way == 7) call MPI_Waitsome(2, pair, which, indices, MPI_STATUSES_IGNORE, error)
        if (way == 8) call MPI_Testsome(2, pair, which, indices, MPI_STATUSES_IGNORE, error)
      end do
    end do
    call MPI_Recv_init(in, 1, MPI_INTEGER, 0, 0, self, pair(1), error)
    call MPI_Send_init(out, 1, MPI_INTEGER, 0, 0, self, pair(2), error)
    call MPI_Startall(2, pair, error)
    call MPI_Waitall(2, pair, MPI_STATUSES_IGNORE, error)
    call MPI_Request_free(pair(1), error)
    call MPI_Request_free(pair(2), error)
    call MPI_Iallreduce(out, in, 1, MPI_INTEGER, MPI_SUM, self, pair(1), error)
    call MPI_Comm_idup(self, copy, pair(2), error)
    call MPI_Waitall(2, pair, MPI_STATUSES_IGNORE, error)
    call MPI_Comm_free(copy, error)
    call MPI_File_iwrite(file, out, 1, MPI_INTEGER, pair(1), error)
    call MPI_Wait(pair(1), MPI_STATUS_IGNORE, error)
  end do
  call MPI_File_close(file, error)
  call MPI_Finalize(error)
end program
