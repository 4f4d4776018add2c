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
  send/*.c wrap/*.c trace/*.c stopwatch/*.c)
add_library(typewatch_shim SHARED ${shim_sources} ${common_sources})
target_include_directories(typewatch_shim PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(typewatch_shim PRIVATE -ftls-model=initial-exec -fasynchronous-unwind-tables)
target_link_libraries(typewatch_shim PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# Loading the system's libgcc_s would shadow a newer one that the job needs.
target_link_options(typewatch_shim PRIVATE -static-libgcc
  LINKER:--exclude-libs,ALL LINKER:-z,now LINKER:-z,nodelete LINKER:-Bsymbolic-functions
  LINKER:--version-script,${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
# The shim writes to its table of versions for a moment. Code on the same page would then be
# writable, and would lose the guard of Arm's BTI for good.
target_link_options(typewatch_shim PRIVATE LINKER:-z,separate-code)
set_property(TARGET typewatch_shim PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/versions.map)
set_source_files_properties(wrap/optional.c PROPERTIES COMPILE_OPTIONS -fno-lto)
set_target_properties(typewatch_shim PROPERTIES OUTPUT_NAME typewatch C_VISIBILITY_PRESET hidden)
# A watched call takes tens of nanoseconds: calls between files count, and so do the stalls that
# come from copying small structs through vector registers.
include(CheckIPOSupported)
check_ipo_supported(RESULT have_ipo)
if(have_ipo AND CMAKE_C_COMPILER_ID STREQUAL "GNU")
  set_target_properties(typewatch_shim PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  target_compile_options(typewatch_shim PRIVATE -fno-tree-vectorize)
endif()
install(TARGETS typewatch_shim LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})

include(stopwatch/install.cmake)
