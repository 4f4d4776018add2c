cmake_minimum_required(VERSION 3.16)
project(typewatch VERSION 0.2.0 DESCRIPTION "Live monitoring of MPI handles" LANGUAGES C)

include(GNUInstallDirs)
find_package(Threads REQUIRED)

option(BUILD_TESTING "Register the tests with CTest" ON)
option(TYPEWATCH_SHIM_ONLY "Build only the preloaded library, which needs only a C compiler" OFF)
option(TYPEWATCH_WERROR "Treat compiler warnings as errors" OFF)
option(TYPEWATCH_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(TYPEWATCH_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The build tree mirrors an installation, so the program finds the shim the same way in both.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})

add_compile_definitions(_GNU_SOURCE TW_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow $<$<BOOL:${TYPEWATCH_WERROR}>:-Werror>)
if(CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_LESS 12)
  # These may warn of the fields that a designated initializer leaves out.
  add_compile_options(-Wno-missing-field-initializers)
endif()
if(TYPEWATCH_SANITIZE)
  add_compile_options(-fsanitize=${TYPEWATCH_SANITIZE} -fno-sanitize-recover=all)
  add_link_options(-fsanitize=${TYPEWATCH_SANITIZE})
endif()
if(TYPEWATCH_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

add_subdirectory(shim)
if(TYPEWATCH_SHIM_ONLY)
  return()
endif()

find_package(PkgConfig REQUIRED)
add_subdirectory(daemon)
add_subdirectory(deploy)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
