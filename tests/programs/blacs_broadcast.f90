! Broadcasts a block through ScaLAPACK's BLACS, which makes and frees a datatype to do it.
program blacs_broadcast
  implicit none
  integer :: me, ranks, grid
  call blacs_pinfo(me, ranks)
  call blacs_get(-1, 0, grid)
  call blacs_gridinit(grid, 'R', 1, ranks)
  call share_block()
  call blacs_exit(0)
contains
  subroutine share_block()
    double precision :: block(8, 8)
    block = 1
    if (me == 0) call dgebs2d(grid, 'A', ' ', 4, 4, block, 8) ! SEND
    if (me /= 0) call dgebr2d(grid, 'A', ' ', 4, 4, block, 8, 0, 0) ! RECEIVE
  end subroutine share_block
end program blacs_broadcast
