# The oldest versions are those of RHEL 8; .ci/old-system builds with them.
pkg_check_modules(DAEMON_LIBRARIES REQUIRED IMPORTED_TARGET
  libmicrohttpd>=0.9.59 json-c>=0.13.1 libdw>=0.176 libelf>=0.176 libcurl>=7.61 inih ncursesw>=6.1)

# Everything but main(), so that tests link the same code.
file(GLOB core_sources CONFIGURE_DEPENDS */*.c cli/*/*.c)
add_library(typewatch_core STATIC ${core_sources})
target_include_directories(typewatch_core PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(typewatch_core PUBLIC
  typewatch_common PkgConfig::DAEMON_LIBRARIES Threads::Threads stdc++ m ${CMAKE_DL_LIBS})

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(typewatch_core PRIVATE TW_BIN_TO_LIB="${bin_to_lib}")
# Counts come from clients and files: absurd ones may wrap, but must not be undefined behaviour.
target_compile_options(typewatch_core PRIVATE -fwrapv)

include(${PROJECT_SOURCE_DIR}/web/embed.cmake)

add_executable(typewatch main.c)
target_link_libraries(typewatch PRIVATE typewatch_core)
install(TARGETS typewatch)
