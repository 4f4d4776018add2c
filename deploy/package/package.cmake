# `cpack` in the build directory makes a .deb and a tarball that works wherever it is unpacked.

# Whoever unpacks a tarball may be unable to install packages, so it carries the libraries that
# compute nodes tend to lack. Nothing else installs this component.
set(bundle_dir ${CMAKE_INSTALL_LIBDIR}/typewatch)
file(RELATIVE_PATH bin_to_bundle ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/typewatch)
set_property(TARGET typewatch APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${bin_to_bundle}")
configure_file(package/bundle.cmake.in bundle.cmake @ONLY)
install(CODE "set(program \"$<TARGET_FILE:typewatch>\")" COMPONENT bundle EXCLUDE_FROM_ALL)
install(SCRIPT ${CMAKE_CURRENT_BINARY_DIR}/bundle.cmake COMPONENT bundle EXCLUDE_FROM_ALL)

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
