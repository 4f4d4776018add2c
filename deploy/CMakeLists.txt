set(data_dir ${CMAKE_INSTALL_DATADIR}/typewatch)

install(DIRECTORY chat example grafana prometheus slurm systemd
  DESTINATION ${data_dir} USE_SOURCE_PERMISSIONS)
install(FILES ${PROJECT_SOURCE_DIR}/python/pyproject.toml DESTINATION ${data_dir}/python)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/python/typewatch DESTINATION ${data_dir}/python
  PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ${PROJECT_SOURCE_DIR}/README.md DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES shell/completion.bash RENAME typewatch
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES shell/modulefile RENAME ${PROJECT_VERSION}
  DESTINATION ${data_dir}/modulefiles/typewatch)

install(FILES man/typewatch.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES man/typewatch.ini.5 DESTINATION ${CMAKE_INSTALL_MANDIR}/man5)
if(NOT CMAKE_CROSSCOMPILING)
  set(pages ${CMAKE_CURRENT_BINARY_DIR}/man1)
  add_custom_command(OUTPUT ${pages}/typewatch-run.1
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/from-help $<TARGET_FILE:typewatch> ${pages}
    DEPENDS typewatch man/from-help man/from-help.awk man/typewatch.1
    COMMENT "Writing each command's manual page from its --help")
  add_custom_target(manual ALL DEPENDS ${pages}/typewatch-run.1)
  install(DIRECTORY ${pages} DESTINATION ${CMAKE_INSTALL_MANDIR})
endif()

# The build tree has the CMake package too, so that find_package finds either by way of PATH.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/typewatch)
set(built_package ${PROJECT_BINARY_DIR}/${package_dir})
file(RELATIVE_PATH package_to_bin
  ${CMAKE_INSTALL_FULL_DATADIR}/cmake/typewatch ${CMAKE_INSTALL_FULL_BINDIR})
configure_file(cmake/typewatch-config.cmake.in ${built_package}/typewatch-config.cmake @ONLY)
configure_file(cmake/run-test ${built_package}/run-test COPYONLY)
write_basic_package_version_file(${built_package}/typewatch-config-version.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES ${built_package}/typewatch-config.cmake ${built_package}/typewatch-config-version.cmake
  DESTINATION ${package_dir})
install(PROGRAMS cmake/run-test DESTINATION ${package_dir})

include(package/package.cmake)
