! Count the MPI datatypes that one part of a program creates and frees.
!
! Compile this file with the program: a .mod file suits only the compiler that made it. There is no
! library to link, but for -ldl with a glibc older than 2.34. Outside `typewatch run` regions do
! nothing and every count is -1. Trailing blanks in a name do not count.
module typewatch
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: typewatch_begin, typewatch_end, typewatch_count

  ! As in typewatch.h.
  integer(c_int), parameter :: operation_begin = 1, operation_end = 2, operation_count = 3

  interface
    function dlsym(handle, name) bind(c, name="dlsym")
      import :: c_char, c_funptr, c_ptr
      type(c_ptr), value :: handle
      character(kind=c_char), intent(in) :: name(*)
      type(c_funptr) :: dlsym
    end function dlsym

    function dlerror() bind(c, name="dlerror")
      import :: c_ptr
      type(c_ptr) :: dlerror
    end function dlerror
  end interface

  abstract interface
    function stopwatch_entry(operation, text, length) bind(c)
      import :: c_char, c_int, c_long_long, c_size_t
      integer(c_int), value :: operation
      character(kind=c_char), intent(in) :: text(*)
      integer(c_size_t), value :: length
      integer(c_long_long) :: stopwatch_entry
    end function stopwatch_entry
  end interface

  ! One word, so that threads which race to set it agree: 0 at first, then an address or `absent`.
  integer(c_intptr_t), parameter :: absent = 1
  integer(c_intptr_t), volatile, save :: address = 0

contains

  recursive function perform(operation, text) result(answer)
    integer(c_int), intent(in) :: operation
    character(len=*), intent(in) :: text
    integer(c_long_long) :: answer
    integer(c_intptr_t) :: found
    type(c_ptr) :: message
    procedure(stopwatch_entry), pointer :: stopwatch

    found = address
    if (found == 0) then
      found = transfer(dlsym(c_null_ptr, "typewatch_stopwatch_v1" // c_null_char), found)
      if (found == 0) then
        message = dlerror()
        found = absent
      end if
      address = found
    end if
    answer = -1
    if (found == absent) return
    call c_f_procpointer(transfer(found, c_null_funptr), stopwatch)
    answer = stopwatch(operation, text, len_trim(text, c_size_t))
  end function perform

  ! Opens a region, inside the one that this thread has open.
  recursive subroutine typewatch_begin(name)
    character(len=*), intent(in) :: name
    integer(c_long_long), volatile :: ignored
    ignored = perform(operation_begin, name)
  end subroutine typewatch_begin

  ! Closes this thread's innermost region of that name, and any still open inside it.
  recursive subroutine typewatch_end(name)
    character(len=*), intent(in) :: name
    integer(c_long_long), volatile :: ignored
    ignored = perform(operation_end, name)
  end subroutine typewatch_end

  ! This process's "live", "created" or "freed" datatypes so far. For another kind of handle, name
  ! it first: "communicator live". -1 for any other text, and for a kind that is not watched.
  recursive function typewatch_count(what) result(answer)
    character(len=*), intent(in) :: what
    integer(c_long_long) :: answer
    answer = perform(operation_count, what)
  end function typewatch_count

end module typewatch
