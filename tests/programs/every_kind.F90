! Makes two handles of each kind but datatypes, and frees one. Define F08 or USE_MPI, or neither for
! mpif.h.
#ifdef F08
#define HANDLE(name) type(name)
#else
#define HANDLE(name) integer
#endif
module callbacks
#if defined(F08)
  use mpi_f08
#elif defined(USE_MPI)
  use mpi
#endif
  use iso_c_binding
  implicit none
#if !defined(F08) && !defined(USE_MPI)
  include 'mpif.h'
#endif
contains
  subroutine combine(from, to, length, datatype)
#ifdef F08
    type(c_ptr), value :: from, to
#else
    integer :: from, to
#endif
    integer :: length
    HANDLE(MPI_Datatype) :: datatype
    if (storage_size(from) + storage_size(to) + storage_size(datatype) < length) stop 1
  end subroutine

  subroutine on_error(comm, code)
    HANDLE(MPI_Comm) :: comm
    integer :: code
    if (storage_size(comm) < code) stop 1
  end subroutine
end module

program every_kind
  use callbacks
  implicit none
  HANDLE(MPI_Comm) :: comm
  HANDLE(MPI_Win) :: window(2)
  HANDLE(MPI_File) :: file
  HANDLE(MPI_Group) :: group
  HANDLE(MPI_Info) :: info
  HANDLE(MPI_Op) :: op
  HANDLE(MPI_Errhandler) :: handler
  integer :: key, i, error
  integer(MPI_ADDRESS_KIND) :: extra = 0
  call MPI_Init(error)
  do i = 1, 2
    call MPI_Comm_dup(MPI_COMM_WORLD, comm, error) ! communicator:
    call MPI_Win_create_dynamic(MPI_INFO_NULL, MPI_COMM_WORLD, window(i), error) ! window:
    call MPI_File_open(comm, 'f.out', MPI_MODE_CREATE + MPI_MODE_RDWR, MPI_INFO_NULL, file, error) ! file:
    call MPI_Comm_group(MPI_COMM_WORLD, group, error) ! group:
    call MPI_Info_create(info, error) ! info:
    call MPI_Op_create(combine, .true., op, error) ! op:
    call MPI_Comm_create_errhandler(on_error, handler, error) ! errhandler:
    call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, MPI_COMM_NULL_DELETE_FN, key, extra, error) ! keyval:
  end do
  call MPI_File_close(file, error)
  call MPI_Comm_free(comm, error)
  ! A window that is left makes MPICH 4.0 abort in MPI_Finalize.
  call MPI_Win_free(window(1), error)
  call MPI_Win_free(window(2), error)
  call MPI_Group_free(group, error)
  call MPI_Info_free(info, error)
  call MPI_Op_free(op, error)
  call MPI_Errhandler_free(handler, error)
  call MPI_Comm_free_keyval(key, error)
  call MPI_Finalize(error)
end program
