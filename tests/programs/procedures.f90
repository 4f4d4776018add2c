! Makes one type in each kind of modern Fortran procedure.
module halo
  use mpi_f08
  implicit none
  type grid
    type(MPI_Datatype) :: column
  contains
    procedure :: init => init_grid
  end type grid
  interface
    module subroutine make_row(row)
      type(MPI_Datatype), intent(out) :: row
    end subroutine make_row
  end interface
contains
  subroutine init_grid(self, rows)
    class(grid), intent(out) :: self
    integer, intent(in) :: rows
    integer, volatile :: automatic(rows)
    automatic = rows
    call MPI_Type_vector(automatic(1), 1, 4, MPI_REAL, self%column) ! BOUND
    call MPI_Type_commit(self%column)
  end subroutine init_grid
end module halo

submodule (halo) rows
contains
  module procedure make_row
    call MPI_Type_contiguous(3, MPI_INTEGER, row) ! SEPARATE
    call MPI_Type_commit(row)
  end procedure make_row
end submodule rows

program ocean
  use halo
  implicit none
  type(grid) :: sea
  type(MPI_Datatype) :: made
  integer :: provided
  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided)
  call sea%init(3)
  call make_row(made)
  !$omp parallel private(made) num_threads(2)
  call MPI_Type_dup(MPI_REAL, made) ! PARALLEL
  !$omp end parallel
  call MPI_Finalize()
end program ocean
