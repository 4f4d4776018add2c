# What both ends of the socket must agree on. It links only the C runtime.
file(GLOB common_sources CONFIGURE_DEPENDS common/*.c)
add_library(typewatch_common STATIC EXCLUDE_FROM_ALL ${common_sources})
target_include_directories(typewatch_common PUBLIC ${PROJECT_SOURCE_DIR})
set_target_properties(typewatch_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# The shim is a guest in programs that have no sanitizer runtime, so it never gets one.
foreach(property COMPILE_OPTIONS LINK_OPTIONS)
  get_directory_property(options ${property})
  list(FILTER options EXCLUDE REGEX "sanitize")
  set_directory_properties(PROPERTIES ${property} "${options}")
endforeach()

file(GLOB shim_sources CONFIGURE_DEPENDS *.c core/*.c host/*.c loader/*.c mpi/*.c stack/*.c
  request/*.c send/*.c wrap/*.c trace/*.c stopwatch/*.c)
add_library(typewatch_shim SHARED ${shim_sources} ${common_sources})
target_link_libraries(typewatch_shim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(wrap/optional.c PROPERTIES COMPILE_OPTIONS -fno-lto)
set_target_properties(typewatch_shim PROPERTIES OUTPUT_NAME typewatch)

add_library(typewatch_requests SHARED request/library/wrappers.c)
target_compile_options(typewatch_requests PRIVATE -fno-lto)
set_target_properties(typewatch_requests PROPERTIES OUTPUT_NAME typewatch-requests)
add_dependencies(typewatch_shim typewatch_requests)

foreach(library typewatch_shim typewatch_requests)
  target_include_directories(${library} PRIVATE ${PROJECT_SOURCE_DIR})
  target_compile_options(${library} PRIVATE -ftls-model=initial-exec -fasynchronous-unwind-tables)
  # Loading the system's libgcc_s would shadow a newer one that the job needs.
  target_link_options(${library} PRIVATE -static-libgcc
    LINKER:--exclude-libs,ALL LINKER:-z,now LINKER:-z,nodelete LINKER:-Bsymbolic-functions
    LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
  # The shim writes to the table of versions for a moment. Code on the same page would then be
  # writable, and would lose the guard of Arm's BTI for good.
  target_link_options(${library} PRIVATE LINKER:-z,separate-code)
  set_target_properties(${library} PROPERTIES C_VISIBILITY_PRESET hidden
    LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
  install(TARGETS ${library} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endforeach()

# A watched call takes tens of nanoseconds: calls between files count, and so do the stalls that
# come from copying small structs through vector registers. Unless functions begin at a cache line,
# a change elsewhere moves the cost of a loop by up to a tenth.
include(CheckIPOSupported)
check_ipo_supported(RESULT have_ipo)
if(have_ipo AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set_target_properties(typewatch_shim PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  target_compile_options(typewatch_shim PRIVATE -fno-tree-vectorize -falign-functions=64)
endif()

include(stopwatch/install.cmake)
