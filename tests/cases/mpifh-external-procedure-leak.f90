! Uses mpif.h. An external procedure makes two types at each step, and frees one.
subroutine exchange_rows(rows)
  implicit none
  include 'mpif.h'
  integer :: rows, packed, strided, error
  call MPI_Type_contiguous(rows, MPI_REAL, packed, error)
  call MPI_Type_vector(rows, 1, 4, packed, strided, error) ! LEAK
  call MPI_Type_commit(strided, error)
  call MPI_Type_free(packed, error)
end subroutine exchange_rows

program rows
  implicit none
  include 'mpif.h'
  integer :: step, error
  call MPI_Init(error)
  do step = 1, 7
    call exchange_rows(step)
  end do
  call MPI_Finalize(error)
end program rows
