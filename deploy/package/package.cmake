# `cpack` in the build directory makes a .deb and a tarball that works wherever it is unpacked.

# Whoever unpacks a tarball may be unable to install packages, so it carries the libraries that
# compute nodes tend to lack, or have under other names. Nothing else installs this component.
set(bundle_dir ${CMAKE_INSTALL_LIBDIR}/typewatch)
file(RELATIVE_PATH bin_to_bundle ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/typewatch)
set_property(TARGET typewatch APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_bundle}")
# CMake would pad the build's own path with empty entries, which mean the current directory.
set_target_properties(typewatch PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
# Unlike a RUNPATH, an RPATH also serves the libraries that those need.
target_link_options(typewatch PRIVATE LINKER:--disable-new-dtags)
configure_file(package/bundle.cmake.in bundle.cmake @ONLY)
install(CODE "set(program \"$<TARGET_FILE:typewatch>\")" COMPONENT bundle EXCLUDE_FROM_ALL)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/bundle.cmake COMPONENT bundle EXCLUDE_FROM_ALL)

# libcurl comes from the system, which knows where its certificates are. Debian gives its symbols a
# version that Red Hat's lack, and the loader would warn of that at every start. So the linker first
# meets a stand-in that has the same names and no versions. It is never installed or loaded.
pkg_get_variable(curl_dir libcurl libdir)
execute_process(COMMAND ${CMAKE_NM} --dynamic --defined-only ${curl_dir}/libcurl.so
  OUTPUT_VARIABLE curl_symbols)
string(REGEX MATCHALL " curl_[a-z_]+" curl_functions "${curl_symbols}")
list(TRANSFORM curl_functions REPLACE ".+" "void\\0() {}\n")
list(JOIN curl_functions "" curl_source)
file(GENERATE OUTPUT curl_names.c CONTENT "${curl_source}")
add_library(curl_names MODULE ${CMAKE_CURRENT_BINARY_DIR}/curl_names.c)
set_target_properties(curl_names PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} EXPORT_COMPILE_COMMANDS OFF)
target_link_options(curl_names PRIVATE LINKER:-soname,libcurl.so.4)
add_dependencies(typewatch curl_names)
# As a flag, so that CMake adds no run path to it.
target_link_libraries(typewatch PRIVATE "-Wl,\"$<TARGET_FILE:curl_names>\"")

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_LIST_DIR}/generator.cmake)
set(CPACK_PACKAGE_FILE_NAME typewatch-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The typewatch project")
set(CPACK_PACKAGE_DESCRIPTION
  "Counts the MPI handles of an unmodified job while it runs, and names the
source line that leaks them. It has a dashboard, alerts and Prometheus metrics.")
set(CPACK_STRIP_FILES ON)
set(CPACK_TYPEWATCH_BUILD ${PROJECT_BINARY_DIR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "mpich, libmpich-dev")
include(CPack)
